//! What is watched during a sequence.

use std::path::PathBuf;

use hookproof_model::recording::{Entry, NoiseMask};
use hookproof_model::{Gap, GapKind, Input, Limit};
use hookproof_observe::{Choice, Probes, Source};

use super::recorder::Recorder;
use super::session::Session;

pub struct Watching<'a> {
    pub probes: &'a Probes,
    pub choice: &'a Choice,
    /// The paths in the tool's arguments.
    pub paths: &'a [PathBuf],
    /// The readers that `"auto"` may ask. With `None` it asks for no resource either.
    pub readers: Option<Vec<Source>>,
    /// The labels of the resources that were of no use.
    pub dropped: &'a [String],
    pub noise: Vec<NoiseMask>,
}

impl Watching<'_> {
    pub async fn readers_and_resources(&mut self, session: &mut Session, recorder: &Recorder) -> Vec<Source> {
        let Self { probes, choice, readers, dropped, .. } = self;
        let Some(mut found) = readers.take().filter(|_| choice.auto) else { return Vec::new() };
        let (target, observer) = (&session.target, &mut session.observer);
        if let Some(list) = target
            .has_resources()
            .then(|| probes.resource_list())
            .filter(|list| !dropped.contains(&list.info.label))
        {
            match target.call(&Input::ListResources, 2 * Source::READER_TIME).await.resources() {
                Some(uris) => {
                    let (limits, most) = (probes.limits(), probes.limits().count(Limit::Resources));
                    if uris.len() > most && choice.sources.is_empty() {
                        let cause = format!(
                            "the number of resources is over {}, so not all were read",
                            limits.describe(Limit::Resources)
                        );
                        recorder.push(Entry::Gap(Gap::new(GapKind::TooLarge, "resources/list", cause)));
                    }
                    let resources = uris.iter().map(|uri| probes.resource(uri));
                    // An empty list shows nothing of the state, and must not pass for a view of it.
                    found.extend((!uris.is_empty()).then_some(list));
                    found.extend(resources.filter(|source| !dropped.contains(&source.info.label)).take(most));
                }
                None => observer.failed.push(list.info.label),
            }
        }
        found
    }
}

//! Makes the calls of whole events, on several targets at once. It takes no snapshots.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use futures::StreamExt;
use futures::future::join_all;
use futures::stream::FuturesUnordered;

use super::real_data::samples_named_in;
use super::starter::Started;
use super::targets::Targets;
use crate::analysis::is_bookkeeping;
use crate::arguments::files;
use crate::claude::edit::Edit;
use crate::model::recording::TraceEvent;
use crate::model::{Call, Containment, HookCall, Input, Limit, Resources};

/// A target's index, and where it runs.
type Place = (usize, Containment);

/// One set of running targets. In a sandbox they begin on fresh overlays.
pub struct EventRunner<'a> {
    targets: &'a Targets,
    started: HashMap<Place, Result<Started, String>>,
    /// The real files that the hooks have opened for writing, each with whether it was there before.
    touched: HashMap<PathBuf, bool>,
    since: SystemTime,
}

impl<'a> EventRunner<'a> {
    pub(super) fn new(targets: &'a Targets) -> Self {
        // File times lag behind the clock.
        let since = SystemTime::now() - Duration::from_millis(20);
        Self { targets, started: HashMap::new(), touched: HashMap::new(), since }
    }

    /// Each call's index with its end, in the order of finishing. An error says why its target does not run.
    /// No target's start is part of a call's time. The `edit` is made first, but only in a sandbox.
    pub async fn run(
        &mut self,
        calls: &[HookCall],
        edit: Option<&Edit>,
    ) -> Vec<(usize, Result<Call, String>)> {
        let targets = self.targets;
        let places =
            join_all(calls.iter().map(async |call| Ok((call.target, targets.place_of(call).await?)))).await;
        let missing = places.iter().flatten().filter(|place| !self.started.contains_key(place));
        let missing = BTreeSet::<Place>::from_iter(missing.copied());
        let started =
            join_all(missing.iter().map(|(index, containment)| targets.start(*index, *containment))).await;
        self.started.extend(missing.into_iter().zip(started));

        if let Some(edit) = edit {
            self.make(edit);
        }
        let started_at = |place: &Result<Place, String>| match place {
            Ok(place) => self.started[place].as_ref().map_err(String::clone),
            Err(why) => Err(why.clone()),
        };
        for (call, place) in calls.iter().zip(&places) {
            if let (Ok(started), Input::Tool { arguments, .. }) = (started_at(place), &call.input) {
                started.put_sample_files(files::named_in(arguments), &*targets.context.console);
            }
        }

        let make = async |(index, HookCall { input, deadline, .. }): (usize, &HookCall)| {
            let ending = match started_at(&places[index]) {
                Ok(started) => match started.target.call(input, *deadline).await {
                    call if call.was_unauthorized() => Err(call.error_text().unwrap_or_default()),
                    call => Ok(call),
                },
                Err(why) => Err(why),
            };
            (index, ending)
        };
        let mut ends: Vec<_> =
            calls.iter().enumerate().map(make).collect::<FuturesUnordered<_>>().collect().await;
        ends.sort_by_key(|(_, call)| call.as_ref().map(|call| call.duration).ok());
        ends
    }

    fn make(&self, edit: &Edit) {
        for started in self.started.values().flatten() {
            if let Err(error) =
                started.environment.change_file(&edit.path, |content| edit.applied_to(content))
            {
                let warning = format!("the hooks do not see the edit to {}: {error}", edit.path.display());
                self.targets.context.console.warn(&warning);
            }
        }
    }

    /// What the sandbox has kept the hooks from since this was last asked. They have made `calls` since.
    pub fn refusals<'c>(&mut self, mut calls: impl Iterator<Item = &'c Call>) -> Vec<String> {
        let mut refusals = self.read_traces();
        let met_it = |call: &Call| call.exit.iter().any(|exit| exit.stderr.contains("Read-only file system"));
        if self.targets.are_sandboxed() && calls.any(met_it) {
            refusals.push("writing outside the project".into());
        }
        refusals
    }

    /// Notes the real files that were touched, and returns the addresses that were refused.
    fn read_traces(&mut self) -> Vec<String> {
        let mut refused = Vec::new();
        for Started { environment, .. } in self.started.values().flatten() {
            let Some(seen) = environment.tracer().map(|tracer| tracer.drain()) else { continue };
            refused.extend(seen.events.into_iter().filter_map(|event| match event {
                TraceEvent::Connected { address, refused: true } => Some(address),
                _ => None,
            }));
            if !environment.containment().is_sandboxed() {
                for path in seen.touched.into_keys() {
                    let existed = !seen.absent.contains(&path);
                    self.touched.entry(path).or_insert(existed);
                }
            }
        }
        refused
    }

    fn running(&self, target: usize) -> Option<&Started> {
        let mut places = self.started.iter().filter(|((index, _), _)| *index == target);
        places.find_map(|(_, started)| started.as_ref().ok())
    }

    /// `None` if the target has not started, or its processes cannot be seen.
    pub fn resources(&self, target: usize) -> Option<Resources> {
        self.running(target)?.environment.resources()
    }

    pub async fn resources_at_rest(&self, target: usize) -> Option<Resources> {
        let longest = self.targets.context.limits.duration(Limit::SettleSeconds);
        self.running(target)?.environment.resources_at_rest(longest).await
    }

    pub async fn close(self) {
        join_all(self.started.values().flatten().map(|started| started.target.close(true))).await;
    }
}

/// A run that is interrupted must say what it changed, too.
impl Drop for EventRunner<'_> {
    fn drop(&mut self) {
        self.read_traces();
        // That removes the sample files.
        self.started.clear();
        let has_changed = |(path, existed): &(&PathBuf, &bool)| match path.symlink_metadata() {
            Ok(file) => !**existed || file.modified().is_ok_and(|modified| modified >= self.since),
            Err(_) => **existed,
        };
        let is_worth_naming = |path: &PathBuf| {
            !is_bookkeeping(&path.to_string_lossy(), &[]) || !samples_named_in(path).is_empty()
        };
        let changed = self
            .touched
            .iter()
            .filter(has_changed)
            .map(|(path, _)| path)
            .filter(|path| is_worth_naming(path));
        self.targets.aftermath.lock().note("the hooks", changed.map(|path| path.display().to_string()));
    }
}

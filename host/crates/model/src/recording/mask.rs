//! Masks the secrets in what goes into a recording, while each text is still whole.

use std::path::Path;
use std::sync::Arc;

use super::{Content, Entry, NotCalled, Recording, TraceEvent};
use crate::credentials::files;
use crate::{Answer, Call, Case, Experiment, Input, Outcome, Refusal, Secrets};

impl Recording {
    /// The one way in for all that comes from a server, a file or a probe.
    pub fn push(&mut self, mut entry: Entry, secrets: &Secrets) {
        // Equal replies share their bytes, so a large one is held once. Mostly it is searched only once, too.
        let shared = self.take_shared_reply(&mut entry);
        entry.mask(secrets);
        let shared = shared.or_else(|| self.take_shared_reply(&mut entry));
        if let (Some(shared), Entry::Call { call: Call { outcome: Outcome::Replied { raw, .. }, .. }, .. }) =
            (shared, &mut entry)
        {
            *raw = shared;
        }
        self.entries.push(entry);
    }

    /// Empties the entry's reply and returns an earlier one, if that is the same.
    fn take_shared_reply(&self, entry: &mut Entry) -> Option<Arc<str>> {
        let Entry::Call { call: Call { outcome: Outcome::Replied { raw, .. }, .. }, .. } = entry else {
            return None;
        };
        let mut earlier = self.entries.iter().rev().take(64).filter_map(|entry| match entry {
            Entry::Call { call, .. } => call.success(),
            _ => None,
        });
        let same = earlier.find(|earlier| *earlier == raw)?.clone();
        *raw = Arc::default();
        Some(same)
    }

    /// For a secret that became known only after it was recorded.
    pub fn mask_again(&mut self, secrets: &Secrets) {
        self.entries.iter_mut().for_each(|entry| entry.mask(secrets));
    }

    /// Adds what was learned of the measured calls afterwards, from other recordings.
    pub fn amend(&mut self, mut entry: Entry, secrets: &Secrets) {
        entry.mask(secrets);
        self.entries.insert(self.end_of_measured(), entry);
    }
}

impl Case {
    pub fn masked(mut self, secrets: &Secrets) -> Self {
        self.tool.name = secrets.masked_name(&self.tool.name);
        let mut listing = (*self.tool.listing).clone();
        secrets.mask_value(&mut listing);
        // Most have no secret, and stay shared.
        if listing != *self.tool.listing {
            self.tool.listing = listing.into();
        }
        if let Some(hook) = &mut self.hook {
            let samples = hook.samples.iter_mut().map(|sample| &mut sample.arguments);
            samples
                .chain(&mut hook.arguments_when_active)
                .for_each(|arguments| secrets.mask_value(arguments));
        }
        self
    }
}

impl Entry {
    fn mask(&mut self, secrets: &Secrets) {
        match self {
            Self::NotCalled(
                NotCalled::NoConsent(text) | NotCalled::Failed(text) | NotCalled::Unlisted(text),
            )
            | Self::Proven(text)
            | Self::Refused(Refusal::Denied(text) | Refusal::OverLimit(text) | Refusal::Other(text))
            | Self::Trace(
                TraceEvent::Wrote { path: text, .. }
                | TraceEvent::WriteRefused { path: text, .. }
                | TraceEvent::Connected { address: text, .. }
                | TraceEvent::Ran(text),
            ) => secrets.mask(text),
            Self::Source(source) => {
                let places = source.reads.paths.iter_mut().chain(&mut source.reads.addresses);
                places
                    .chain([&mut source.label, &mut source.description])
                    .for_each(|text| secrets.mask(text));
            }
            Self::Call { input, call, .. } => {
                mask_input(input, secrets);
                call.mask(secrets);
            }
            Self::Plan { setup, args } => {
                secrets.mask_value(args);
                setup
                    .iter_mut()
                    .flat_map(|call| call.args.values_mut())
                    .for_each(|value| secrets.mask_value(value));
            }
            Self::Snapshot(set) => {
                for part in &mut set.parts {
                    part.changes.take();
                    secrets.mask(&mut part.source);
                    for delta in &mut part.deltas {
                        let file =
                            delta.file.as_deref().map(Path::new).filter(|file| files::is_named_as_one(file));
                        for (file, content) in
                            file.into_iter().flat_map(|file| [(file, &delta.before), (file, &delta.after)])
                        {
                            secrets
                                .add_file(file, content.as_ref().and_then(Content::text).unwrap_or_default());
                        }
                        delta.file.iter_mut().chain([&mut delta.key]).for_each(|name| secrets.mask(name));
                        for content in [&mut delta.before, &mut delta.after] {
                            if let Some(Content::Text(text)) = content {
                                mask_shared(text, secrets);
                            }
                        }
                    }
                }
            }
            Self::Gap(gap) | Self::NotCalled(NotCalled::Unreachable(gap)) => {
                [&mut gap.place, &mut gap.cause].into_iter().for_each(|text| secrets.mask(text))
            }
            Self::Experiment {
                request: Experiment::Together(arguments, _) | Experiment::Series(_, arguments),
                ..
            } => {
                arguments.iter_mut().for_each(|arguments| secrets.mask_value(arguments));
            }
            Self::Experiment { request: Experiment::Request(input), .. } => mask_input(input, secrets),
            Self::Experiment { request: Experiment::TryTool(_, known), .. } => secrets.mask_value(known),
            Self::Experiment { request: Experiment::Search(texts), .. } => {
                texts.iter_mut().for_each(|text| secrets.mask(text))
            }
            Self::Experiment { request: Experiment::Fire(request), .. } => request.mask(secrets),
            Self::Answer(answer) => mask_answer(answer, secrets),
            // These hold no text, or only text from other recordings.
            Self::NotCalled(NotCalled::NotNeeded | NotCalled::NeedsTasks | NotCalled::Interrupted)
            | Self::Refused(Refusal::NotRecorded)
            | Self::Experiment {
                request: Experiment::Snapshot | Experiment::Reset | Experiment::Rest | Experiment::OtherTools,
                ..
            }
            | Self::Traced(_)
            | Self::Noise(_)
            | Self::Blame(_) => {}
        }
    }
}

fn mask_answer(answer: &mut Answer, secrets: &Secrets) {
    let mask = |text: &mut String| secrets.mask(text);
    match answer {
        Answer::Measurements(calls) => calls.iter_mut().flat_map(|call| &mut call.error).for_each(mask),
        Answer::Resources(_) => {}
        Answer::Fired(fired) => fired.mask(secrets),
        Answer::Tools(tools) => tools.iter_mut().for_each(|tool| {
            tool.name = secrets.masked_name(&tool.name);
            secrets.mask_value(Arc::make_mut(&mut tool.listing));
        }),
        Answer::Tried(tried) => {
            [&mut tried.arguments, &mut tried.reply].into_iter().for_each(|value| secrets.mask_value(value));
            tried.error.iter_mut().for_each(mask);
        }
        Answer::Found(found) => {
            let (places, gaps) =
                (found.places.iter_mut().map(|place| &mut place.name), found.gaps.iter_mut());
            let gaps = gaps.flat_map(|gap| [&mut gap.place, &mut gap.cause]);
            places.chain(gaps).chain(&mut found.hosts).chain(&mut found.searched).for_each(mask);
        }
    }
}

fn mask_shared(text: &mut Arc<str>, secrets: &Secrets) {
    if let Some(masked) = secrets.masked_if_any(text) {
        *text = masked.into();
    }
}

fn mask_input(input: &mut Input, secrets: &Secrets) {
    match input {
        Input::Tool { name, arguments } => {
            *name = secrets.masked_name(name);
            if let Some(masked) = secrets.masked_value_if_any(arguments) {
                *arguments = masked.into();
            }
        }
        Input::Resource(text) | Input::Shell(text) => secrets.mask(text),
        Input::ListResources | Input::ListTools => {}
    }
}

impl Call {
    pub fn mask(&mut self, secrets: &Secrets) {
        match &mut self.outcome {
            Outcome::Replied { raw, .. } => mask_shared(raw, secrets),
            Outcome::Exited(exit) => {
                mask_shared(&mut exit.stdout, secrets);
                secrets.mask(&mut exit.stderr);
            }
            Outcome::Rejected { message: text, .. }
            | Outcome::Died(text)
            | Outcome::Lost(text)
            | Outcome::Unauthorized(text) => secrets.mask(text),
            Outcome::TimedOut => {}
        }
        if let Some(rejection) = &mut self.rejection {
            secrets.mask(&mut rejection.why);
        }
        if let Some(answer) = self.serving.as_mut().and_then(|serving| serving.answer.as_mut()) {
            secrets.mask_value(answer);
        }
    }
}

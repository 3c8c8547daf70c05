//! The events that a suite fires at a hook, and what comes of them. `firing.wit` documents the fields.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Call, Decision, HookTrace, Invocation, Secrets, Surroundings};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FiringRequest {
    pub events: Vec<Value>,
    pub surroundings: Surroundings,
    pub pace: Pace,
    pub with_siblings: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Pace {
    AnyOrder,
    InOrder,
    AtOnce,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Fired {
    pub runs: Vec<SeenRun>,
    pub files: Vec<ChangedFile>,
    pub invocations: Vec<Invocation>,
}

/// What one hook did on one event.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SeenRun {
    pub input: Value,
    /// The error says why it did not fire.
    pub call: Result<Call, String>,
    pub trace: Option<HookTrace>,
    /// What Claude Code decides, after all hooks that were run.
    pub overall: Decision,
    /// The other hooks that have rewritten the input.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_rewriters: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ChangedFile {
    pub path: String,
    pub before: Option<String>,
    pub after: Option<String>,
    pub size: Option<u64>,
}

impl FiringRequest {
    pub fn mask(&mut self, secrets: &Secrets) {
        for event in &mut self.events {
            secrets.mask_value(event);
        }
        let Surroundings { files, env, .. } = &mut self.surroundings;
        for text in files.values_mut().chain(env.values_mut()).flatten() {
            secrets.mask(text);
        }
    }
}

impl SeenRun {
    pub fn mask(&mut self, secrets: &Secrets) {
        secrets.mask_value(&mut self.input);
        match &mut self.call {
            Ok(call) => call.mask(secrets),
            Err(why) => secrets.mask(why),
        }
        for name in &mut self.other_rewriters {
            secrets.mask(name);
        }
        if let Some(trace) = &mut self.trace {
            trace.rewrite(|item| secrets.masked(item));
        }
    }
}

impl Fired {
    pub fn mask(&mut self, secrets: &Secrets) {
        for run in &mut self.runs {
            run.mask(secrets);
        }
        for file in &mut self.files {
            for text in [&mut file.before, &mut file.after].into_iter().flatten() {
                secrets.mask(text);
            }
            secrets.mask(&mut file.path);
        }
        for Invocation { args, env, .. } in &mut self.invocations {
            for (name, value) in env.iter() {
                secrets.add_setting(name, value);
            }
            for text in args.iter_mut().chain(env.values_mut()) {
                secrets.mask(text);
            }
        }
    }
}

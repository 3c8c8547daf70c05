//! Write a hookproof suite or state probe in Rust: implement [`Suite`] or [`Probe`], and name the
//! type in [`export!`]. The host's imports are the modules of [`host`].

pub mod actions;
#[doc(hidden)]
pub mod bindings;
pub mod diff;
mod finding;
pub mod hooks;
pub mod invalid_args;
pub mod reply;
pub mod rows;
pub mod tcp;
pub mod texts;
pub mod verbs;

pub use bindings::probe::exports::hookproof::audit::snapshot::Entry;
pub use bindings::suite::exports::hookproof::audit::judge::{
    Evidence, Finding, Judgement, Needs, Severity, Tool,
};
pub use bindings::suite::hookproof::audit as host;
pub use finding::Code;
pub use serde_json::{self, Value, json};

use host::types::HostError;

/// Judges one tool at a time.
pub trait Suite {
    /// Lower-case letters, digits and dashes.
    const NAME: &str;
    /// What the suite checks, in one line.
    const DESCRIPTION: &str;
    /// Its share of a tool's score.
    const WEIGHT: u32;
    /// The evidence that it reads.
    const NEEDS: Needs;
    /// Every code that it may report.
    const CODES: &[Code];

    fn assess(tool: &Tool, config: &Value) -> Result<Judgement, Failure>;
}

/// A [`Suite`] that judges a project's hooks.
pub trait HookSuite: Suite {
    /// Of `entry`, `scripts`, `cases`, `runs` and `firing`.
    const EVIDENCE: &[&str];
}

/// Snapshots some state.
pub trait Probe {
    fn take(config: &Value) -> Result<Vec<Entry>, Failure>;
}

/// Why a component has no answer.
#[derive(Debug)]
pub enum Failure {
    BadConfig(String),
    Denied(String),
    Other(String),
}

impl From<HostError> for Failure {
    fn from(error: HostError) -> Self {
        match error {
            HostError::Denied(text) => Self::Denied(text),
            HostError::OverLimit(text) | HostError::Other(text) => Self::Other(text),
        }
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        Self::Other(format!("unreadable JSON: {error}"))
    }
}

impl host::state::Effect {
    /// The changes that `is_wanted` picks, from the one source that shows them best. A file and a
    /// reader's reply often show the same change.
    pub fn clearest(&self, is_wanted: impl Fn(&host::state::Change) -> bool) -> Vec<&host::state::Change> {
        let mut wanted: Vec<_> = self.changes.iter().filter(|change| is_wanted(change)).collect();
        let source = wanted.first().map(|change| &change.source);
        wanted.retain(|change| Some(&change.source) == source);
        wanted
    }
}

impl Entry {
    pub fn new(key: impl Into<String>, value: impl Into<String>) -> Self {
        Self { key: key.into(), value: value.into() }
    }
}

/// The text under `key` of a component's config.
pub fn required_text<'a>(config: &'a Value, key: &str) -> Result<&'a str, Failure> {
    config[key].as_str().ok_or_else(|| Failure::BadConfig(format!("`{key}` must be a string")))
}

/// Makes a type the component's export: `export!(suite MySuite)`, `export!(hook suite MySuite)` or `export!(probe MyProbe)`.
#[macro_export]
macro_rules! export {
    (suite $name:ty) => {
        $crate::export!(@world suite, export_suite, $name);
    };
    (hook suite $name:ty) => {
        $crate::export!(suite $name);
        #[cfg(target_arch = "wasm32")]
        $crate::bindings::evidence::export_evidence!(Exported with_types_in $crate::bindings::evidence);
    };
    (probe $name:ty) => {
        $crate::export!(@world probe, export_probe, $name);
    };
    (@world $world:ident, $export:ident, $name:ty) => {
        #[doc(hidden)]
        pub type Exported = $crate::bindings::Export<$name>;
        // A native linker refuses the names of WIT exports, and unit tests do not need them.
        #[cfg(target_arch = "wasm32")]
        $crate::bindings::$world::$export!(Exported with_types_in $crate::bindings::$world);
    };
}

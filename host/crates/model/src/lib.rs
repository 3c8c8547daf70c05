//! Plain types, and the few traits through which the other modules meet. Imports none of them.

mod address;
mod call;
mod configured_hook;
mod containment;
pub mod credentials;
mod event_run;
mod exit;
mod experiment;
mod facts;
mod firing;
mod gap;
mod hook;
mod hook_trace;
mod hook_view;
pub mod json;
mod limits;
mod permissions;
mod ports;
mod real_path;
pub mod recording;
pub mod report;
mod scenario;
mod secrets;
mod server;
pub mod setup;
mod state;
pub mod surrogates;
mod surroundings;
pub mod text;
mod tool;
mod user_error;
// `wit/build.sh` copies it from the guest crate.
pub mod verbs;
mod verdict;

pub use address::Address;
pub use call::{Call, Input, Outcome, Rejection, RejectionKind, Serving, Stage};
pub use configured_hook::ConfiguredHook;
pub use containment::Containment;
pub use event_run::{EventRun, HookName, HookRun, PlannedEvent, PlannedRun};
pub use exit::{Exit, ExitReason};
pub use experiment::{
    Answer, Experiment, ExperimentResult, Found, FoundPlace, Holding, Measurement, OtherTool, Played,
    Refusal, Resources, Spread, Tried,
};
pub use facts::Facts;
pub use firing::{ChangedFile, Fired, FiringRequest, Pace, SeenRun};
pub use gap::{Gap, GapKind};
pub use hook::{
    Blocking, Decision, EventOutcome, HookContext, HookKind, PlainText, Sample, Schedule, Strictness,
};
pub use hook_trace::{HookTrace, Invocation};
pub use hook_view::{HookEntry, HookView, KnownCase, Script};
pub use limits::{Limit, Limits};
pub use permissions::Permissions;
pub use ports::{Caller, Console, Context, Experiments, Location, Target};
pub use real_path::RealPath;
pub use recording::Recording;
pub use scenario::{Budget, Case, Corrections, Expectations, HookCall, HookInput, Scenario, Step, Witness};
pub use secrets::Secrets;
pub use server::{Endpoint, Handler, Launch, OAuth, Server, Service, TargetSpec, ToolMod};
pub use state::{Change, Effect, Observation, SourceKind, View};
pub use surroundings::{GitState, Surroundings};
pub use tool::Tool;
pub use user_error::{Excerpt, UserError};
pub use verdict::{Rule, Verdict};

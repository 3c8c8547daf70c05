//! Plain types, and the few traits through which the other modules meet. Imports none of them.

mod address;
mod call;
mod facts;
mod gap;
mod hook;
pub mod json;
mod limits;
mod ports;
pub mod recording;
pub mod report;
mod scenario;
mod secrets;
mod server;
pub mod setup;
mod state;
pub mod text;
mod tool;
mod user_error;
mod verdict;

pub use address::Address;
pub use call::{Call, Input, Outcome, Serving, Stage};
pub use facts::Facts;
pub use gap::{Gap, GapKind};
pub use hook::{Blocking, HookContext, PlainText, Strictness};
pub use limits::{Limit, Limits};
pub use ports::{Caller, Console, Context, Experiments, Location, Target};
pub use recording::Recording;
pub use scenario::{
    Budget, Case, Corrections, Expectations, Experiment, HookInput, Refusal, Scenario, Spread, Step,
};
pub use secrets::Secrets;
pub use server::{Endpoint, Launch, Server, Service, TargetSpec, ToolMod};
pub use state::{Change, Effect, Observation, SourceKind, View};
pub use tool::Tool;
pub use user_error::{Excerpt, UserError};
pub use verdict::{Rule, Verdict};

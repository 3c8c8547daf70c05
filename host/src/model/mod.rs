//! Plain types, and the few traits through which the other modules meet. Imports none of them.

mod advice;
mod call;
mod evidence;
pub mod json;
mod limits;
mod ports;
pub mod report;
mod secrets;
mod server;
mod state;
pub mod text;
mod tool;
mod verdict;

pub use advice::{Advice, Excerpt};
pub use call::{Call, Outcome, Serving, Stage};
pub use evidence::{Blocking, Budget, Expectations, HookContext, PlainText, Strictness, Trial};
pub use limits::{Limit, Limits};
pub use ports::{Console, Context, Experiments, Refusal, Spread, Target, Whereabouts};
pub use secrets::Secrets;
pub use server::{Auditee, Endpoint, Launch, Server, ToolMod};
pub use state::{Change, Effect, Gap, Observation, Picture, View};
pub use tool::Tool;
pub use verdict::{Rule, Verdict};

//! Finds a project's hooks, works out what each would be sent and would run, and checks their wiring.

mod audited;
mod candidate;
pub mod codes;
mod find;
pub mod fix;
mod handler;
mod hook;
mod launch;
mod plugin;
pub mod prediction;
mod wired;
mod wiring;

pub use audited::{Agreed, ProjectHooks, Scope};
pub use candidate::{Candidates, with_timeout};
pub use find::Home;
pub use wired::{Plan, Wired};

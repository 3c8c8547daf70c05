//! Finds a project's hooks, routes each to what it would run, and checks their wiring.

mod audited;
mod candidate;
mod command;
mod fault;
mod find;
pub mod fix;
mod handler;
mod hook;
mod launch;
pub mod lint;
mod os;
mod plugin;
pub mod prediction;
mod render;
mod route;
mod scripts;
mod view;

pub use audited::{Agreed, ProjectHooks, Scope};
pub use candidate::{Candidates, with_timeout};
pub use find::{ClientFlags, Home};
pub use route::Router;

//! One function for each command. Those that audit only build scenarios, and hand them to the runner.

mod audit;
pub mod check;
pub mod components;
pub mod demo;
pub mod demo_server;
pub mod doctor;
mod firing;
pub mod fix;
pub mod history;
pub mod hooks;
pub mod init;
pub mod interrupt;
pub mod login;
mod options;
mod outcome;
mod outline;
mod planner;
mod player;
mod recording_file;
mod recording_migration;
pub mod replay;
mod results;
mod scenario;
pub mod session;
pub mod sharing;
pub mod test;

pub use options::{Options, SandboxChoice, optional_config};
pub use outcome::{Outcome, Status};

pub use hookproof_target::spawner::serve as serve_as_spawner;

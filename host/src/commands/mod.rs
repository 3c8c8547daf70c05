//! One function for each command. Those that audit only build scenarios, and hand them to the runner.

mod audit;
pub mod check;
pub mod components;
pub mod demo;
pub mod demo_server;
pub mod hooks;
pub mod init;
pub mod interrupt;
mod options;
mod outcome;
mod outline;
mod planner;
mod recording_file;
pub mod replay;
mod results;
mod scenario;

pub use options::{Options, optional_config};
pub use outcome::{Outcome, Status};

//! hookproof tells you, with evidence, whether a tool is safe to call from a Claude Code hook.
//!
//! The product is the `hookproof` command, and its stable interfaces are the command line, the
//! config file, the JSON report and the WIT package `hookproof:audit`. This library only runs it.

mod analysis;
mod arguments;
mod claude;
mod cli;
mod commands;
mod component;
mod config;
mod hooks;
mod judge;
mod model;
mod observe;
mod report;
mod runner;
mod system;
mod target;
#[cfg(test)]
mod testing;

pub use cli::run;

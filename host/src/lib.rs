//! hookproof tells you, with evidence, whether a tool is safe to call from a Claude Code hook.
//!
//! The product is the `hookproof` command, and its stable interfaces are the command line, the
//! config file, the JSON report and the WIT package `hookproof:audit`. This library only runs it.

mod audit;
mod claude;
mod cli;
mod component;
mod config;
mod hooks;
mod model;
mod report;
mod state;
mod target;
#[cfg(test)]
mod testing;

pub use cli::run;

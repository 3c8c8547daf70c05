//! hookproof tells you, with evidence, whether a tool is safe to call from a Claude Code hook.
//!
//! The product is the `hookproof` command, and its stable interfaces are the command line, the
//! config file, the JSON report and the WIT package `hookproof:audit`. This library only runs it.

mod cli;
mod commands;

pub use cli::run;

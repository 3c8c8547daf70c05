//! End-to-end tests: the real `hookproof` binary against the scripted fixture server.
//!
//! The binary is `$HOOKPROOF`, or else the one that the workspace built. Tests that need more than
//! Rust are ignored by default; `--include-ignored` runs them.

mod arguments;
mod auto;
mod calls;
mod ci;
mod claude;
mod commands;
mod components;
mod concurrency;
mod configs;
#[cfg(target_os = "linux")]
mod data_flow;
#[cfg(target_os = "linux")]
mod databases;
#[cfg(target_os = "linux")]
mod doctor;
mod failures;
#[cfg(target_os = "linux")]
mod findings;
#[cfg(target_os = "linux")]
mod growth;
mod hooks;
mod http;
mod isolate;
mod limits;
mod listings;
mod login;
#[cfg(target_os = "linux")]
mod manual;
mod mods;
mod probes;
mod processes;
mod protocol;
mod published;
mod recordings;
mod reports;
#[cfg(unix)]
mod safety;
#[cfg(target_os = "linux")]
mod scarcity;
mod setup;
mod support;
#[cfg(target_os = "linux")]
mod trace;
mod wire;
mod witnesses;

//! End-to-end tests: the real `hookproof` binary against the scripted fixture server.
//!
//! The binary is `$HOOKPROOF`, or else the one that the workspace built. Tests that need more than
//! Rust are ignored by default; `--include-ignored` runs them.

mod codes;
mod components;
mod support;

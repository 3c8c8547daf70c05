//! Holds hookproof's predictions against the real Claude Code, which talks to a mock model.
//!
//! A scenario gives only files and replies. The prediction comes from the JSON report and the truth
//! from the client. `$HOOKPROOF_CLAUDE` names the client, and the network must be loopback alone:
//!
//! ```sh
//! unshare -n sh -c 'ip link set lo up &&
//!     cargo test --offline -p hookproof-tests --test e2e -- --ignored claude::'
//! ```

#![cfg(target_os = "linux")]

/// Like `cases!`, for rows that need the client.
macro_rules! scenarios {
    ($check:ident: $($name:ident($($argument:expr),* $(,)?);)+) => {
        cases! { $check: $(#[ignore = "needs Claude Code"] $name($($argument),*);)+ }
    };
}

mod differential;
mod firing;
mod generated;
mod model;
mod replies;
mod routing;
mod sources;
mod stage;
mod substitution;
mod transcript;

//! How long a command or an HTTP hook is waited for. The client's default is ten minutes, and a hook
//! that hangs must not cost that.

use std::time::Duration;

use hookproof_model::{Call, Limit, Limits, Outcome};

pub struct Patience<'a> {
    pub time: Duration,
    /// Whether the client would wait longer.
    is_cut_short: bool,
    limits: &'a Limits,
}

impl<'a> Patience<'a> {
    pub fn new(timeout: Duration, limits: &'a Limits) -> Self {
        let longest = limits.duration(Limit::HookSeconds);
        Self { time: timeout.min(longest), is_cut_short: longest < timeout, limits }
    }

    pub fn ran_out(&self, duration: Duration) -> Call {
        match self.is_cut_short {
            true => {
                given_up(format!("it still ran after {}", self.limits.describe(Limit::HookSeconds)), duration)
            }
            false => Call::new(Outcome::TimedOut, duration),
        }
    }

    pub fn too_much_output(&self, duration: Duration) -> Call {
        given_up(format!("its output is over {}", self.limits.describe(Limit::MessageMiB)), duration)
    }
}

fn given_up(why: String, duration: Duration) -> Call {
    Call { is_fatal: true, ..Call::new(Outcome::Lost(why), duration) }
}

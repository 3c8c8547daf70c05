//! How one run of a command or an HTTP hook ended.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::json;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Exit {
    pub reason: ExitReason,
    /// For an HTTP hook, the body.
    pub stdout: Arc<str>,
    pub stderr: String,
    /// Whether Claude Code gets no answer from it.
    pub is_error: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ExitReason {
    Code(i32),
    Signal(i32),
    NoStart,
    Status(u16),
}

impl Exit {
    pub fn new(reason: ExitReason, stdout: &str, stderr: &str) -> Self {
        let is_error = match reason {
            ExitReason::Code(0 | 2) => false,
            ExitReason::Status(status) => !(200..300).contains(&status),
            _ => !json::parse_as_javascript(stdout.trim_start_matches('\u{feff}'))
                .is_ok_and(|output| output.is_object()),
        };
        Self { reason, stdout: stdout.into(), stderr: stderr.into(), is_error }
    }

    /// The exit code or the HTTP status.
    pub fn code(&self) -> Option<i32> {
        match self.reason {
            ExitReason::Code(code) => Some(code),
            ExitReason::Status(status) => Some(status.into()),
            ExitReason::Signal(_) | ExitReason::NoStart => None,
        }
    }
}

impl fmt::Display for ExitReason {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Code(code) => write!(formatter, "exit code {code}"),
            Self::Signal(signal) => write!(formatter, "signal {signal}"),
            Self::NoStart => write!(formatter, "no start"),
            Self::Status(status) => match http::StatusCode::from_u16(status) {
                Ok(named) => write!(formatter, "HTTP {named}"),
                Err(_) => write!(formatter, "HTTP {status}"),
            },
        }
    }
}

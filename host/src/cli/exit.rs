//! The exit codes.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    Clean = 0,
    Failed = 1,
    Unable = 2,
    NoEvidence = 3,
    Interrupted = 130,
}

pub const TABLE: &str = "Exit codes:
  0    no FAIL
  1    a FAIL, or what --fail-on or --min-score forbids
  2    bad usage, a bad config, no connection, or every suite broke
  3    there was something to run, and nothing got a verdict
  130  interrupted, after printing what was measured";

impl From<Exit> for std::process::ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

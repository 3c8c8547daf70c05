//! Verdicts, their points, and the rules that give them.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

// The order is from best to worst.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "UPPERCASE")]
pub enum Verdict {
    #[default]
    Pass,
    Warn,
    Indeterminate,
    Fail,
}

impl Verdict {
    pub fn points(self) -> u32 {
        match self {
            Self::Pass => 100,
            Self::Warn => 60,
            Self::Indeterminate => 50,
            Self::Fail => 0,
        }
    }
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.pad(match self {
            Self::Pass => "PASS",
            Self::Warn => "WARN",
            Self::Indeterminate => "INDETERMINATE",
            Self::Fail => "FAIL",
        })
    }
}

/// What a finding's code means.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Rule {
    pub code: Cow<'static, str>,
    pub verdict: Verdict,
    pub title: Cow<'static, str>,
    pub explanation: Cow<'static, str>,
    pub fix: Cow<'static, str>,
}

impl Rule {
    pub const fn new(
        code: &'static str,
        verdict: Verdict,
        title: &'static str,
        explanation: &'static str,
        fix: &'static str,
    ) -> Self {
        Self {
            code: Cow::Borrowed(code),
            verdict,
            title: Cow::Borrowed(title),
            explanation: Cow::Borrowed(explanation),
            fix: Cow::Borrowed(fix),
        }
    }
}

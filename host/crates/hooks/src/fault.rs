//! Something in the user's files that keeps a hook from firing.

use hookproof_config::Replacement;
use hookproof_model::Excerpt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FaultKind {
    /// Claude Code cannot read the entry, or its file.
    Malformed,
    NeverFires,
    SometimesFires,
}

#[derive(Clone)]
pub struct Fault {
    pub kind: FaultKind,
    pub message: String,
    pub excerpt: Excerpt,
    /// The text that should stand in place of the mark.
    pub correction: Option<String>,
    /// The edits that mend it, where there is one right answer.
    pub fixes: Vec<Replacement>,
}

impl Fault {
    pub fn new(
        kind: FaultKind,
        message: impl Into<String>,
        excerpt: Excerpt,
        correction: Option<String>,
    ) -> Self {
        Self { kind, message: message.into(), excerpt, correction, fixes: Vec::new() }
    }

    pub fn never(message: impl Into<String>, excerpt: Excerpt) -> Self {
        Self::new(FaultKind::NeverFires, message, excerpt, None)
    }

    pub fn is_fatal(&self) -> bool {
        self.kind != FaultKind::SometimesFires
    }
}

//! The two kinds of component.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Suite,
    Probe,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Suite => "suite",
            Self::Probe => "probe",
        }
    }

    pub(super) fn export(self) -> &'static str {
        match self {
            Self::Suite => "hookproof:audit/judge",
            Self::Probe => "hookproof:audit/snapshot",
        }
    }
}

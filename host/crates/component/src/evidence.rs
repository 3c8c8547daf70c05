//! The kinds of evidence on a project's hook. A suite gets only those that it declares.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Evidence {
    Entry,
    Scripts,
    Cases,
    Runs,
    Firing,
}

impl Evidence {
    pub const ALL: [Self; 5] = [Self::Entry, Self::Scripts, Self::Cases, Self::Runs, Self::Firing];

    pub fn name(self) -> &'static str {
        match self {
            Self::Entry => "entry",
            Self::Scripts => "scripts",
            Self::Cases => "cases",
            Self::Runs => "runs",
            Self::Firing => "firing",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }

    /// For the person who adds the suite.
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Entry => "so it can read how your hooks are set up",
            Self::Scripts => "so it can read your hooks' scripts",
            Self::Cases => "so it can read your test cases",
            Self::Runs => "so it can see what your hooks print, write and connect to",
            Self::Firing => {
                "so it can run your hooks on events of its own, and read the files that they write"
            }
        }
    }
}

//! How far a target is kept from the user's data.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Containment {
    /// It runs on the machine itself, or on another.
    #[default]
    Real,
    /// Its files are throwaway. The network and the sockets are the machine's.
    Networked,
    /// Its files are throwaway, and it has no network.
    Isolated,
}

impl Containment {
    pub fn is_sandboxed(self) -> bool {
        self != Self::Real
    }

    pub fn is_isolated(self) -> bool {
        self == Self::Isolated
    }
}

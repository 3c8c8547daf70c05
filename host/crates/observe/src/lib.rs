//! Collects what a server did: its trace, and a snapshot from each source. It waits for nothing and
//! decides nothing. What it cannot read becomes a gap.

mod databases;
mod observed;
mod observer;
mod probes;
mod snapshot;
mod source;
mod writes;

pub use observed::{Ask, Observed};
pub use observer::Observer;
pub use probes::{Choice, Probes};
pub use source::Source;

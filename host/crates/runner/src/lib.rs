//! Runs scenarios against one target, into recordings. It owns the sandboxes and enforces consent.
//! It asks the analysis when to wait, and judges nothing.

pub mod consent;
mod ended;
mod events;
mod experiments;
mod gate;
mod late_writes;
mod other_tools;
mod pool;
mod readers;
mod real_data;
mod recorder;
mod replay;
mod reruns;
mod restore;
mod run;
mod sandboxes;
mod scenarios;
mod search;
mod second_setup;
mod sequence;
mod series;
mod session;
mod setup;
mod starter;
#[cfg(test)]
mod tests;
mod timers;
mod watching;
mod witnesses;

pub use events::{EventRunner, Hooked, Targets};
pub use experiments::Live;
pub use real_data::Aftermath;
pub use recorder::Recorder;
pub use replay::Replay;
pub use run::Completed;
pub use sandboxes::{find_bubblewrap, output_of, try_copies, try_overlays};
pub use scenarios::Runner;
pub use sequence::First;
pub use starter::{SharedDownloads, StartOptions, Starter};

//! What only Linux can do: trace a server's processes, tell what they wait for, and end them all.

mod activity;
mod descriptors;
mod filter;
mod handles;
mod noting;
mod resources;
mod runs;
mod sys;
mod thread;
mod tracer;
mod tree;

use std::io;
use std::process::Command;
use std::sync::Arc;

pub use descriptors::socket_in;
pub use handles::Connection;
pub use sys::{join_namespace, unshare_mounts};
pub use tracer::Tracer;
pub use tree::ProcessTree;

/// Makes the command start under a supervisor, and under the trace if there is one. The process that
/// it spawns is the supervisor: SIGTERM to that is passed on, and SIGHUP kills all below it.
pub fn prepare(command: &mut Command, tracer: Option<&Arc<Tracer>>) -> io::Result<()> {
    let channel = tracer.filter(|tracer| tracer.failure().is_none()).map(Tracer::listen).transpose()?;
    sys::supervise(command, channel.map(|channel| (filter::program(), channel)), tree::is_own_proc());
    Ok(())
}

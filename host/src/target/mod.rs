//! Lists and calls tools: of an MCP server over stdio or HTTP, or of a mod.

mod launcher;
mod lines;
mod mcp;
mod process;
mod tool_mod;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
pub use mcp::REVISIONS;
pub use process::{kill_all, output_of, stop_all};
pub use tool_mod::scan;

use crate::model::{Context, Target, TargetSpec};
use crate::system::Environment;

/// Starts one kind of target, as often as the runner asks.
#[async_trait]
pub trait Factory: Send + Sync {
    /// The paths that a sandbox must overlay for it. `None` if it does not run on this machine.
    fn paths(&self) -> Option<Vec<PathBuf>>;

    async fn open(&self, environment: &Arc<Environment>) -> Result<Arc<dyn Target>>;
}

/// `roots` are the folders that an MCP client declares. With none, it does not declare the capability.
pub fn factory(spec: &TargetSpec, roots: Vec<PathBuf>, context: &Context) -> Result<Box<dyn Factory>> {
    Ok(match spec {
        TargetSpec::Server(server) => Box::new(mcp::McpFactory::new(server, roots, context)),
        TargetSpec::Mod(tool_mod) => Box::new(tool_mod::ModFactory::new(tool_mod, context)?),
    })
}

//! Lists and calls tools: of an MCP server over stdio or HTTP, or of a mod.

mod lines;
mod mcp;
mod process;
mod stage;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
pub use mcp::REVISIONS;
pub use process::{kill_all, output_of, stop_all};

use crate::model::{Context, Server, Target};

#[derive(Clone, Default)]
pub struct Options {
    pub isolate: bool,
    /// Folders that the client declares as its roots. With none, it does not declare the capability.
    pub roots: Vec<PathBuf>,
}

/// Starts or contacts a server, and agrees on a protocol revision with it.
pub async fn connect(server: &Server, options: &Options, context: &Context) -> Result<Arc<dyn Target>> {
    server.endpoint.hide_in(context.console.secrets());
    Ok(Arc::new(mcp::McpTarget::connect(server, options, context).await?))
}

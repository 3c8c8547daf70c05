//! Lists and calls tools: of an MCP server over stdio or HTTP, or of a mod.

mod lines;
mod mcp;
mod process;
mod stage;
mod tool_mod;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
pub use mcp::REVISIONS;
pub use process::{kill_all, output_of, stop_all};

pub use tool_mod::scan;

use crate::model::{Auditee, Context, Server, Target};

#[derive(Clone, Default)]
pub struct Options {
    pub isolate: bool,
    /// Folders that the client declares as its roots. With none, it does not declare the capability.
    pub roots: Vec<PathBuf>,
}

pub async fn open(auditee: &Auditee, options: &Options, context: &Context) -> Result<Arc<dyn Target>> {
    match auditee {
        Auditee::Server(server) => connect(server, options, context).await,
        Auditee::Mod(tool_mod) => {
            Ok(Arc::new(tool_mod::ModTarget::start(tool_mod, options.isolate, context).await?))
        }
    }
}

/// Starts or contacts a server, and agrees on a protocol revision with it.
pub async fn connect(server: &Server, options: &Options, context: &Context) -> Result<Arc<dyn Target>> {
    server.endpoint.hide_in(context.console.secrets());
    Ok(Arc::new(mcp::McpTarget::connect(server, options, context).await?))
}

//! Lists and calls what a hook can call: the tools of an MCP server or of a mod, a command, a URL.

mod command;
mod factory;
mod http_hook;
mod launcher;
mod lines;
pub mod mcp;
pub mod oauth;
mod patience;
mod process;
pub mod services;
mod tool_mod;

use std::path::PathBuf;

use anyhow::Result;
pub use command::spawner;
pub use factory::Factory;
pub use mcp::REVISIONS;
pub use mcp::challenge_of;
pub use process::{Process, kill_all, output_in, output_of, stop_all};
pub use tool_mod::scan;

use hookproof_model::{Context, TargetSpec};

/// `roots` are the folders that an MCP client declares. With none, it does not declare the capability.
pub fn factory(spec: &TargetSpec, roots: Vec<PathBuf>, context: &Context) -> Result<Box<dyn Factory>> {
    Ok(match spec {
        TargetSpec::Server(server) => Box::new(mcp::McpFactory::new(server, roots, context)),
        TargetSpec::Mod(tool_mod) => Box::new(tool_mod::ModFactory::new(tool_mod, context)?),
        TargetSpec::Commands { project, handlers } => {
            Box::new(command::CommandFactory::new(project, handlers, context)?)
        }
        TargetSpec::HttpHook(name, handler) => Box::new(http_hook::HttpHook::new(name, handler, context)?),
    })
}

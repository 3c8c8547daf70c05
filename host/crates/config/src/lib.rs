//! Reads and validates the user's files.

mod atomic;
pub mod cases;
mod components;
mod conform;
pub mod databases;
mod edit;
mod expand;
mod file;
mod frontmatter;
pub mod layout;
pub mod network;
pub mod past_sessions;
pub mod pins;
mod redact;
mod resolve;
mod saved;
pub mod secrets;
mod servers;
mod source;
mod spans;
#[cfg(test)]
mod tests;
pub mod tls;
pub mod transcript;
mod yaml;

use std::path::Path;

use anyhow::Result;
pub use atomic::write_whole;
pub use components::{Builtin, Grants, ProbeSpec, StateProbe, SuiteSpec, remote};
pub use edit::{Edited, Replacement};
pub use expand::{Variables, with_home};
pub use file::{Config, Ignore, Intent, Thresholds, ToolEntry};
pub use saved::{read_report, refuse_newer};
pub use servers::{endpoint_of, http_endpoint, origin, table_in, web_url};
pub use source::{Source, Text, read_text, shown};

use hookproof_model::{Context, Limit, Server, Service, UserError, text};

pub const DEFAULT_FILE: &str = "hook-conformance.config.json";

/// A config that is ready to use: variables expanded, paths absolute.
#[derive(Default)]
pub struct Loaded {
    pub config: Config,
    pub server: Option<Server>,
    pub services: Vec<Service>,
    pub source: Option<Source>,
    /// Whether it lay in the project and the user did not name it. It may have come with a clone.
    pub was_found: bool,
}

impl Loaded {
    /// Reads hookproof's own config, or picks `server_name` from a `.mcp.json` or a Claude Desktop
    /// config. The file's `limits` go into `context`, under those that are there already.
    pub fn read(path: &Path, server_name: Option<&str>, context: &mut Context) -> Result<Self> {
        let (source, document) = Source::read_json(path, &context.limits)?;
        if let Some(pointer) = servers::table_in(&document) {
            let server = servers::pick(&source, &document, pointer, server_name, context)?;
            return Ok(Self { server: Some(server), source: Some(source), ..Self::default() });
        }
        Self::own(source, document, server_name, context)
    }

    /// For a command that finds its servers elsewhere, and so must not trip over this file's.
    pub fn read_without_server(path: &Path, context: &mut Context) -> Result<Self> {
        let (source, mut document) = Source::read_json(path, &context.limits)?;
        if let Some(members) = document.as_object_mut() {
            members.remove("server");
        }
        Self::own(source, document, None, context)
    }

    fn own(
        source: Source,
        mut document: serde_json::Value,
        server_name: Option<&str>,
        context: &mut Context,
    ) -> Result<Self> {
        source.refuse_duplicate_keys()?;
        conform::to_schema(&mut document, &source, &*context.console)?;
        let mut config: Config = serde_json::from_value(document)?;
        for (name, value) in &config.limits {
            context.limits.0.entry(Limit::named(name)?).or_insert(*value);
        }
        let (server, services) = resolve::resolve(&mut config, &source, context)?;
        if let Some((wanted, server)) =
            server_name.zip(server.as_ref()).filter(|(wanted, server)| *wanted != server.name)
        {
            let help = text::suggest(wanted, [server.name.as_str()]);
            return Err(source
                .error_at("/server", format!("this file has no server `{wanted}`"), help)
                .into());
        }
        Ok(Self { config, server, services, source: Some(source), was_found: false })
    }

    /// An error about the value at `pointer`, marked in the file if there is one.
    pub fn error_at(&self, pointer: &str, cause: String, help: String) -> UserError {
        match &self.source {
            Some(source) => source.error_at(pointer, cause, help),
            None => UserError::new(cause, help),
        }
    }
}

/// Whether the file has a server at this URL, and in a `.mcp.json` that one's name.
pub fn server_at(path: &Path, url: &url::Url, context: &Context) -> Result<Option<Option<String>>> {
    let (_, document) = Source::read_json(path, &context.limits)?;
    let expanded = |text: &str| Variables::default().expand(text, context.console.secrets(), &mut Vec::new());
    let is_there = |entry: &serde_json::Value| {
        entry["url"].as_str().is_some_and(|text| web_url(&expanded(text)).is_ok_and(|own| own == *url))
    };
    let table = servers::table_in(&document).and_then(|table| document.pointer(table)?.as_object());
    let named =
        table.into_iter().flatten().find(|(_, entry)| is_there(entry)).map(|(name, _)| Some(name.clone()));
    Ok(named.or(is_there(&document["server"]).then_some(None)))
}

/// The JSON Schema of the config file.
pub fn schema() -> schemars::Schema {
    schemars::schema_for!(Config)
}

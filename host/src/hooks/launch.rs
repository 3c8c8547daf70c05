//! How Claude Code would start or contact a project's server, and what the person is asked first.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context as _, Result, bail};

use super::find::Declared;
use super::plugin::Plugin;
use crate::config::{self, Variables};
use crate::model::{Context, Endpoint, Launch, Server, Service};
use crate::target;

const HELPER_TIME: Duration = Duration::from_secs(10);

/// What Claude Code sets for a server or a command. `scratch` stands in for the data folder of a plugin that has none yet.
pub fn provided_variables(
    plugin: Option<&Plugin>,
    project: &Path,
    scratch: &Path,
) -> Result<BTreeMap<String, String>> {
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let mut provided = BTreeMap::from([("CLAUDE_PROJECT_DIR".to_owned(), text(project))]);
    if let Some(plugin) = plugin {
        let data = plugin.data.clone().unwrap_or_else(|| scratch.join("plugin-data"));
        std::fs::create_dir_all(&data)?;
        provided.extend([
            ("CLAUDE_PLUGIN_ROOT".into(), text(&plugin.root)),
            ("CLAUDE_PLUGIN_DATA".into(), text(&data)),
        ]);
    }
    Ok(provided)
}

pub fn endpoint(server: &Declared, project: &Path, scratch: &Path, context: &Context) -> Result<Endpoint> {
    let (provided, mut variables) =
        (provided_variables(server.plugin.as_deref(), project, scratch)?, Variables::default());
    if let Some(plugin) = &server.plugin {
        let option = |(key, value): (&String, &serde_json::Value)| {
            (format!("user_config.{key}"), value.as_str().map_or_else(|| value.to_string(), String::from))
        };
        variables.0.extend(provided.clone().into_iter().chain(plugin.options.iter().map(option)));
    }
    let mut endpoint =
        config::endpoint_of(&server.entry, &server.pointer, &server.source, &variables, project, context)?;
    if let Endpoint::Stdio(launch) = &mut endpoint {
        launch.provided_env = provided;
    }
    endpoint.hide_in(context.console.secrets());
    Ok(endpoint)
}

/// What the person agrees to, in full.
pub fn question(server: &Declared, endpoint: &Endpoint, services: &[Service]) -> String {
    let (verb, names) = match endpoint {
        Endpoint::Stdio(launch) => ("Start", launch.env.keys()),
        Endpoint::Http { headers, .. } => ("Contact", headers.keys()),
    };
    let names: Vec<&str> = names.map(String::as_str).collect();
    let one_line = |text: &str| crate::model::text::printable(text).into_owned();
    let mut lines = vec![
        format!("{} defines the server `{}`:", config::shown(&server.source.path), one_line(&server.name)),
        format!("    {}", one_line(&endpoint.describe())),
    ];
    lines.extend((!names.is_empty()).then(|| format!("    with {}", one_line(&names.join(", ")))));
    lines.extend(
        server.entry["headersHelper"]
            .as_str()
            .map(|helper| format!("    with headers from running: {}", one_line(helper))),
    );
    lines.extend(
        services
            .iter()
            .map(|service| format!("    after starting the service: {}", one_line(&service.describe()))),
    );
    lines.push(format!("{verb} it to audit its hooks?"));
    lines.join("\n")
}

pub async fn server(
    server: &Declared,
    mut endpoint: Endpoint,
    project: &Path,
    isolate: bool,
) -> Result<Server> {
    if let (Endpoint::Http { url, headers, .. }, Some(helper), false) =
        (&mut endpoint, server.entry["headersHelper"].as_str(), isolate)
    {
        let env = [
            ("CLAUDE_CODE_MCP_SERVER_NAME".into(), server.name.clone()),
            ("CLAUDE_CODE_MCP_SERVER_URL".into(), url.to_string()),
        ];
        let root = server
            .plugin
            .as_ref()
            .map(|plugin| ("CLAUDE_PLUGIN_ROOT".into(), plugin.root.to_string_lossy().into()));
        let (shell, flag) = if cfg!(windows) { ("cmd", "/c") } else { ("sh", "-c") };
        let launch = Launch {
            program: shell.into(),
            args: vec![flag.into(), helper.into()],
            env: env.into_iter().chain(root).collect(),
            cwd: project.into(),
            ..Launch::default()
        };
        let printed = target::output_of(&launch, HELPER_TIME).await.context("its `headersHelper` failed")?;
        let Ok(more) = serde_json::from_str::<BTreeMap<String, String>>(&printed) else {
            bail!("its `headersHelper` printed no JSON object of strings")
        };
        headers.retain(|name, _| !more.keys().any(|other| other.eq_ignore_ascii_case(name)));
        headers.extend(more);
    }
    Ok(Server { name: server.name.clone(), endpoint })
}

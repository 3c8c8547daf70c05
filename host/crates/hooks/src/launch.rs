//! How Claude Code would start or contact a project's server, and what the person is asked first.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context as _, Result, bail};
use hookproof_config::{self as config, Variables};
use hookproof_model::credentials::{self, Author};
use hookproof_model::text::printable;
use hookproof_model::{Containment, Context, Endpoint, Launch, Server};
use hookproof_runner as runner;

use super::find::{Declared, Project};
use super::os::{LINE_VARIABLE, Os};
use super::plugin::Plugin;

const HELPER_TIME: Duration = Duration::from_secs(10);

/// What Claude Code sets for a server or a command. `scratch` stands in for the data folder of a plugin that has none yet.
pub fn provided_variables(
    plugin: Option<&Plugin>,
    project: &Path,
    scratch: &Path,
) -> Result<BTreeMap<String, String>> {
    let text = |path: &Path| Os::THIS.path_for_a_shell(&path.to_string_lossy());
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

pub fn endpoint(server: &Declared, project: &Project, scratch: &Path, context: &Context) -> Result<Endpoint> {
    let (provided, mut variables) =
        (provided_variables(server.plugin.as_deref(), &project.root, scratch)?, Variables::default());
    variables.0.extend(project.users_env.clone());
    if let Some(plugin) = &server.plugin {
        let option = |(key, value): (&String, &serde_json::Value)| {
            (format!("user_config.{key}"), value.as_str().map_or_else(|| value.to_string(), String::from))
        };
        variables
            .0
            .extend(provided.clone().into_iter().chain(plugin.options_with_defaults().iter().map(option)));
    }
    let mut endpoint = config::endpoint_of(
        &server.entry,
        &server.pointer,
        &server.source,
        &variables,
        &project.root,
        context,
    )?;
    if let Endpoint::Stdio(launch) = &mut endpoint {
        launch.provided_env = provided;
        for (name, value) in &project.env {
            launch.env.entry(name.clone()).or_insert_with(|| value.clone());
        }
    }
    endpoint.hide_in(context.console.secrets());
    Ok(endpoint)
}

pub fn description(server: &Declared, endpoint: &Endpoint) -> String {
    let names = match endpoint {
        Endpoint::Stdio(launch) => launch.env.keys(),
        Endpoint::Http { headers, .. } => headers.keys(),
    };
    let names: Vec<&str> = names.map(String::as_str).collect();
    let one_line = |text: &str| printable(text).into_owned();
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
    lines.join("\n")
}

/// Its `headersHelper` runs in `containment`, or with `None` not at all.
pub async fn server(
    server: &Declared,
    mut endpoint: Endpoint,
    project: &Project,
    containment: Option<Containment>,
) -> Result<Server> {
    if let (Endpoint::Http { url, headers, .. }, Some(helper), Some(containment)) =
        (&mut endpoint, server.entry["headersHelper"].as_str(), containment)
    {
        let env = [
            ("CLAUDE_CODE_MCP_SERVER_NAME".into(), server.name.clone()),
            ("CLAUDE_CODE_MCP_SERVER_URL".into(), url.to_string()),
        ];
        let root = server
            .plugin
            .as_ref()
            .map(|plugin| ("CLAUDE_PLUGIN_ROOT".into(), plugin.root.to_string_lossy().into()));
        let (program, args) = Os::THIS.helper(helper);
        let inherited = std::env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let is_withheld = server.came_from_others();
        let launch = Launch {
            program,
            args,
            env: env.into_iter().chain(root).collect(),
            provided_env: inherited
                .filter(|(name, value)| !(is_withheld && holds_a_credential(name, value)))
                .chain([(LINE_VARIABLE.into(), helper.into())])
                .collect(),
            clear_env: true,
            cwd: match (&server.plugin, &project.users_folder) {
                (Some(plugin), _) => plugin.root.clone(),
                (None, Some(folder))
                    if server.pointer.starts_with("/mcpServers") && !is_withheld && folder.is_dir() =>
                {
                    folder.clone()
                }
                _ => project.root.clone(),
            },
        };
        let printed = runner::output_of(&launch, containment, HELPER_TIME)
            .await
            .context("its `headersHelper` failed")?;
        let Ok(more) = serde_json::from_str::<BTreeMap<String, String>>(&printed) else {
            bail!("its `headersHelper` printed no JSON object of strings")
        };
        headers.retain(|name, _| !more.keys().any(|other| other.eq_ignore_ascii_case(name)));
        headers.extend(more);
    }
    Ok(Server { name: server.name.clone(), ..endpoint.into() })
}

/// Claude Code keeps these from the helper of a repository or a plugin. A proxy's URL stays, as nothing works without it.
fn holds_a_credential(name: &str, value: &str) -> bool {
    let name = name.to_uppercase();
    let has_a_part =
        ["TOKEN", "SECRET", "PASSWORD", "PASSWD", "KEY", "CREDENTIAL", "COOKIE", "CUSTOM_HEADERS"]
            .iter()
            .any(|part| name.contains(part));
    let has_a_word = name
        .split('_')
        .any(|word| ["AUTH", "OAUTH", "AUTHORIZATION", "CREDS", "PAT", "PASS", "JWT"].contains(&word));
    let is_needed = name.starts_with("GIT_CONFIG_KEY_") || name.ends_with("_PROXY");
    !is_needed && (has_a_part || has_a_word || !credentials::find(value, Author::User).is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_helper_gets_the_path_and_no_credential() {
        for (name, value, is_withheld) in [
            ("NOTES_TOKEN", "x", true),
            ("GH_PAT", "x", true),
            ("DATABASE_URL", "postgres://bob:Zk3mP9qL@db/notes", true),
            ("PATH", "/bin", false),
            ("GIT_AUTHOR_NAME", "Bob", false),
            ("https_proxy", "http://bob:Zk3mP9qL@proxy", false),
        ] {
            assert_eq!(holds_a_credential(name, value), is_withheld, "{name}");
        }
    }
}

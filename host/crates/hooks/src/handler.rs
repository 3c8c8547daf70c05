//! How Claude Code would run a `command` hook, or post to an `http` one.

use std::path::Path;
use std::sync::LazyLock;

use hookproof_claude::Event;
use hookproof_model::{Endpoint, Handler, Launch};
use regex::{Captures, Regex};
use serde_json::Value;

use super::find::Project;
use super::hook::Hook;
use super::launch::provided_variables;
use super::os::{Machine, Os};

/// No header gets these, even if `allowedEnvVars` lists them.
const WITHHELD: [&str; 2] = ["ANTHROPIC_API_KEY", "CLAUDE_PROJECT_DIR"];

#[expect(clippy::unwrap_used, reason = "the pattern is a constant")]
static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{([A-Z_][A-Z0-9_]*)\}|\$([A-Z_][A-Z0-9_]*)").unwrap());

fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

fn with_timeout<T>(place: T, hook: &Hook, event: &Event) -> Handler<T> {
    Handler { place, timeout: hook.budget(event).timeout() }
}

/// The error says why the client fails the hook without running it.
pub fn command(
    hook: &Hook,
    event: &Event,
    project: &Project,
    scratch: &Path,
) -> Result<Handler<Launch>, String> {
    let plugin = hook.origin.plugin().map(|plugin| &**plugin);
    let mut provided =
        provided_variables(plugin, &project.root, scratch).map_err(|error| error.to_string())?;
    if let Some(skill) = hook.source.path.parent().filter(|_| hook.source.path.ends_with("SKILL.md")) {
        provided.entry("CLAUDE_PLUGIN_ROOT".into()).or_insert(skill.to_string_lossy().into());
    }
    let line = hook.command_line();
    if let Some(name) = ["CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA"]
        .iter()
        .find(|name| line.contains(&format!("${{{name}}}")) && !provided.contains_key(**name))
    {
        return Err(format!(
            "`${{{name}}}` stands outside a plugin, so Claude Code fails the hook without running it"
        ));
    }
    if let Some(key) = unset_option(hook) {
        return Err(if hook.entry["args"].is_array() {
            format!(
                "`${{user_config.{key}}}` is not set, and its default does not count here, so Claude Code fails the hook without running it"
            )
        } else {
            format!(
                "a shell line may not hold `${{user_config.{key}}}`, so Claude Code fails the hook without running it"
            )
        });
    }
    let options = || plugin.into_iter().flat_map(|plugin| &plugin.options);
    let filled = |word: &Value| {
        let placeholders = provided.iter().map(|(name, value)| (name.clone(), value.clone()));
        let placeholders =
            placeholders.chain(options().map(|(key, value)| (format!("user_config.{key}"), as_text(value))));
        placeholders.fold(as_text(word), |word, (name, value)| word.replace(&format!("${{{name}}}"), &value))
    };
    let (program, args) = match hook.entry["args"].as_array() {
        Some(args) => (filled(&hook.entry["command"]), args.iter().map(filled).collect()),
        None => Os::THIS.shell(&line, hook.entry["shell"] == "powershell", project),
    };
    provided.insert("CLAUDECODE".into(), "1".into());
    if event.has_env_file {
        let folder = scratch.join("session-env");
        std::fs::create_dir_all(&folder).map_err(|error| error.to_string())?;
        provided.insert("CLAUDE_ENV_FILE".into(), folder.join("hook.sh").to_string_lossy().into());
    }
    let mut env = project.env.clone();
    env.extend(
        options()
            .map(|(key, value)| (format!("CLAUDE_PLUGIN_OPTION_{}", key.to_uppercase()), as_text(value))),
    );
    Ok(with_timeout(
        Launch { program, args, env, provided_env: provided, clear_env: false, cwd: project.root.clone() },
        hook,
        event,
    ))
}

/// The first `${user_config.…}` of a plugin's command that Claude Code does not fill in. In a shell line that is any.
pub fn unset_option(hook: &Hook) -> Option<String> {
    let (plugin, line) = (hook.origin.plugin()?, hook.command_line());
    let mut keys = line.split("${user_config.").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
    keys.find(|key| !hook.entry["args"].is_array() || !plugin.options.contains_key(*key)).map(String::from)
}

impl Machine for Project {
    fn variable(&self, name: &str) -> Option<String> {
        Project::variable(self, name)
    }

    fn program(&self, name: &str) -> Option<String> {
        Some(which::which(name).ok()?.to_string_lossy().into())
    }

    fn has_file(&self, path: &str) -> bool {
        Path::new(path).is_file()
    }
}

/// The lists of all settings add up. `None` if none has the key.
fn listed<'a>(project: &'a Project, key: &str) -> Option<Vec<&'a str>> {
    let mut lists = project.settings.iter().filter_map(|settings| settings[key].as_array()).peekable();
    lists.peek().is_some().then(|| lists.flatten().filter_map(Value::as_str).collect())
}

fn is_allowed(name: &str, hook: &Hook, project: &Project) -> bool {
    hook.entry["allowedEnvVars"].as_array().is_some_and(|names| names.contains(&name.into()))
        && !WITHHELD.contains(&name)
        && listed(project, "httpHookAllowedEnvVars").is_none_or(|names| names.contains(&name))
}

fn name_in<'a>(found: &Captures<'a>) -> &'a str {
    found.get(1).or(found.get(2)).map_or("", |name| name.as_str())
}

/// Each header with a variable in it that comes out empty, whatever its value.
pub fn withheld_variables(hook: &Hook, project: &Project) -> Vec<(String, String)> {
    let headers = hook.entry["headers"].as_object().into_iter().flatten();
    let variables = headers.flat_map(|(header, value)| {
        VARIABLE
            .captures_iter(value.as_str().unwrap_or_default())
            .map(move |found| (header.clone(), name_in(&found).to_owned()))
    });
    variables.filter(|(_, name)| !is_allowed(name, hook, project)).collect()
}

/// The error says why the client fails the hook without sending anything.
pub fn http(hook: &Hook, event: &Event, project: &Project) -> Result<Handler<Endpoint>, String> {
    let written = hook.entry["url"].as_str().unwrap_or_default();
    let fits = |pattern: &&str| {
        let regex = Vec::from_iter(pattern.split('*').map(regex::escape)).join(".*");
        Regex::new(&format!("^{regex}$")).is_ok_and(|regex| regex.is_match(written))
    };
    if listed(project, "allowedHttpHookUrls").is_some_and(|patterns| !patterns.iter().any(fits)) {
        return Err("`allowedHttpHookUrls` does not allow its URL".into());
    }
    let value_of = |found: &Captures| {
        let name = Some(name_in(found)).filter(|name| is_allowed(name, hook, project));
        name.and_then(|name| project.variable(name)).unwrap_or_default()
    };
    let headers = hook.entry["headers"].as_object().into_iter().flatten();
    let headers = headers
        .map(|(name, value)| (name.clone(), VARIABLE.replace_all(&as_text(value), value_of).into_owned()));
    let url = url::Url::parse(written).map_err(|error| error.to_string())?;
    Ok(with_timeout(
        Endpoint::Http { url, headers: headers.collect(), sse: false, oauth: Default::default() },
        hook,
        event,
    ))
}

//! Turns a server's entry, in hookproof's config or in Claude's, into an endpoint.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{anyhow, bail};
use hookproof_model::{Context, Endpoint, Launch, OAuth, Server, UserError, json, text};
use serde_json::Value;
use url::Url;

use super::expand::with_home;
use super::file::{ServerEntry, Transport};
use super::{Source, Variables, conform};

/// The pointer to the servers of a `.mcp.json`, wrapped or bare, or of a Claude Desktop config.
pub fn table_in(document: &Value) -> Option<&'static str> {
    let members = document.as_object().filter(|members| !members.contains_key("server"))?;
    let is_server = |(name, entry): (&String, &Value)| {
        text::nearest(name, ["server"]).is_none()
            && (entry.get("command").is_some() || entry.get("url").is_some())
    };
    if members.contains_key("mcpServers") {
        Some("/mcpServers")
    } else if !members.is_empty() && members.iter().all(is_server) {
        Some("")
    } else {
        None
    }
}

pub fn pick(
    source: &Source,
    document: &Value,
    table: &str,
    wanted: Option<&str>,
    context: &Context,
) -> Result<Server, UserError> {
    let servers = document.pointer(table).and_then(Value::as_object).cloned().unwrap_or_default();
    let names: Vec<&str> = servers.keys().map(String::as_str).collect();
    let refuse = |cause: String, help: String| Err(source.error_at(table, cause, help));
    let name = match (wanted, names.as_slice()) {
        (Some(name), _) if names.contains(&name) => name,
        (Some(name), _) => {
            return refuse(
                format!("this file has no server `{name}`"),
                text::suggest(name, names.iter().copied()),
            );
        }
        (None, [only]) => only,
        (None, []) => {
            return refuse("this file has no servers".into(), "add one, or name another file".into());
        }
        (None, _) => {
            return refuse(
                format!("this file has several servers: {}", text::list(&names, 15)),
                "pick one with --server NAME".into(),
            );
        }
    };
    let pointer = json::pointer_to(table, name);
    let entry = parse_entry(servers[name].clone(), &pointer, source)?;
    Ok(Server { name: name.into(), ..resolve(entry, &pointer, source, context)? })
}

fn parse_entry(mut entry: Value, pointer: &str, source: &Source) -> Result<ServerEntry, UserError> {
    conform::part_to_schema::<ServerEntry>(&mut entry, pointer, source, None)?;
    serde_json::from_value(entry)
        .map_err(|error| source.error_at(pointer, error.to_string(), "correct the entry".into()))
}

/// For `check`: `~` expands, and a variable that is not set is an error.
pub fn resolve(
    mut entry: ServerEntry,
    pointer: &str,
    source: &Source,
    context: &Context,
) -> Result<Server, UserError> {
    let mut unset = Vec::new();
    for (key, text) in texts_of(&mut entry) {
        *text = with_home(&Variables::default().expand(text, context.console.secrets(), &mut unset));
        if let Some(name) = unset.first() {
            return Err(unset_variable(name, &format!("{pointer}{key}"), source));
        }
    }
    let cwd = std::path::absolute(entry.cwd.as_deref().filter(|cwd| !cwd.is_empty()).unwrap_or("."))
        .unwrap_or_default();
    if !cwd.is_dir() {
        let cause = format!("{} is not a folder", cwd.display());
        return Err(source.error_at(
            &format!("{pointer}/cwd"),
            cause,
            "`cwd` is relative to the folder that hookproof runs in".into(),
        ));
    }
    let name = entry.name.take().unwrap_or_default();
    Ok(Server { name, protocol: entry.protocol.take(), endpoint: endpoint(entry, &cwd, pointer, source)? })
}

pub fn unset_variable(name: &str, pointer: &str, source: &Source) -> UserError {
    source.error_at(
        pointer,
        format!("the environment variable {name} is not set"),
        format!("set it, or give a default: ${{{name}:-default}}"),
    )
}

/// For `hooks`: the entry as Claude Code reads it, with no `~` and no `cwd`.
pub fn endpoint_of(
    entry: &Value,
    pointer: &str,
    source: &Source,
    variables: &Variables,
    project: &Path,
    context: &Context,
) -> anyhow::Result<Endpoint> {
    match entry["type"].as_str() {
        Some(kind @ ("ws" | "sdk" | "claudeai-proxy")) => {
            bail!("hookproof does not speak the server's transport, `{kind}`")
        }
        None if entry.get("url").is_some() && entry.get("command").is_none() => {
            bail!(
                "the server has a `url` and no `type`, which Claude Code rejects too; add \"type\": \"http\""
            )
        }
        _ => {}
    }
    let place = source.value_at(pointer).position();
    let explain = |error: UserError| anyhow!("the server's entry at {place} is not valid: {}", error.cause);
    let mut entry = parse_entry(entry.clone(), pointer, source).map_err(explain)?;
    let mut unset = Vec::new();
    for (_, text) in texts_of(&mut entry) {
        *text = variables.expand(text, context.console.secrets(), &mut unset);
    }
    for name in unset {
        context
            .console
            .warn(&format!("{place}: ${{{name}}} is not set, so the server gets it as it is written"));
    }
    endpoint(entry, project, pointer, source).map_err(explain)
}

/// Each text that may hold variables, with its pointer inside the entry.
fn texts_of(entry: &mut ServerEntry) -> Vec<(String, &mut String)> {
    let single = [
        ("/command", &mut entry.command),
        ("/cwd", &mut entry.cwd),
        ("/url", &mut entry.url),
        ("/oauth/clientId", &mut entry.oauth.client_id),
        ("/oauth/clientSecret", &mut entry.oauth.client_secret),
    ];
    let mut texts: Vec<_> =
        single.into_iter().filter_map(|(key, text)| Some((key.to_owned(), text.as_mut()?))).collect();
    texts.extend(
        entry.args.iter_mut().enumerate().map(|(index, text)| (json::pointer_to("/args", index), text)),
    );
    for (parent, values) in [("/env", &mut entry.env), ("/headers", &mut entry.headers)] {
        texts.extend(values.iter_mut().map(|(name, text)| (json::pointer_to(parent, name), text)));
    }
    texts
}

fn endpoint(entry: ServerEntry, cwd: &Path, pointer: &str, source: &Source) -> Result<Endpoint, UserError> {
    let refuse = |cause: &str, help: &str| Err(source.error_at(pointer, cause.into(), help.into()));
    let transport = entry.transport.or(entry.r#type);
    match (transport, entry.command.filter(|command| !command.trim().is_empty()), entry.url) {
        (None, Some(_), Some(_)) => {
            refuse("the server has both a `command` and a `url`", "remove one, or set `transport`")
        }
        (Some(Transport::Stdio) | None, Some(program), _) => Ok(Endpoint::Stdio(Launch {
            program,
            args: entry.args,
            env: entry.env,
            cwd: cwd.to_owned(),
            ..Launch::default()
        })),
        (Some(Transport::Stdio), None, _) => {
            refuse("a stdio server needs a `command`", "add \"command\": \"npx\", with its \"args\"")
        }
        _ if entry.oauth.client_secret.is_some() && entry.oauth.client_id.is_none() => {
            refuse("`oauth` has a `clientSecret` and no `clientId`", "add the id of that client")
        }
        (_, _, Some(url)) => {
            http_endpoint(&url, entry.headers, transport == Some(Transport::Sse), entry.oauth)
                .map_err(|error| source.error_at(&format!("{pointer}/url"), error.cause, error.help))
        }
        (Some(_), _, None) => refuse("an HTTP server needs a `url`", "add \"url\": \"https://host/mcp\""),
        (None, None, None) => refuse("the server has neither a `command` nor a `url`", "add one of them"),
    }
}

pub fn http_endpoint(
    url: &str,
    headers: BTreeMap<String, String>,
    sse: bool,
    oauth: OAuth,
) -> Result<Endpoint, UserError> {
    super::network::header_map(&headers).map_err(|error| {
        UserError::new(error.to_string(), "a header is written as `Name: value`, on one line")
    })?;
    Ok(Endpoint::Http { url: web_url(url)?, headers, sse, oauth })
}

pub fn web_url(text: &str) -> Result<Url, UserError> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| {
        UserError::new("this is not an HTTP URL", "write it in full, as in http://localhost:3000/mcp")
    })
}

/// For an `http` grant. A path would suggest a narrower grant than the component gets.
pub fn origin(text: &str) -> Result<String, UserError> {
    let url = web_url(text)
        .map_err(|_| UserError::new("this is not an origin", "write it as \"https://api.example.com\""))?;
    let origin = url.origin().ascii_serialization();
    if url.path() == "/" && url.query().is_none() {
        Ok(origin)
    } else {
        Err(UserError::new("a grant covers a whole origin", format!("write \"{origin}\"")))
    }
}

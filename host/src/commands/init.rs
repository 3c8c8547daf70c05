//! `init`: writes a config, from a server's live list of tools if there is a command.

use std::path::Path;

use anyhow::{Context as _, Result, bail};
use hookproof_arguments::{self as arguments, Hints};
use hookproof_component::{Runs, suites_that_run};
use hookproof_config::{DEFAULT_FILE, write_whole};
use hookproof_model::text::{count, printable};
use hookproof_model::{Containment, Context, Endpoint, Server, TargetSpec, Tool, UserError};
use hookproof_runner::consent;
use hookproof_target as target;
use serde_json::{Value, json};

/// Returns the next step. `server` is started, and none of its tools is called.
pub async fn run(
    server: Option<Server>,
    name: Option<String>,
    force: bool,
    context: &Context,
) -> Result<String> {
    if Path::new(DEFAULT_FILE).exists() && !force {
        bail!(UserError::new(format!("{DEFAULT_FILE} exists already"), "pass --force to replace it"));
    }
    let (text, next) = match server {
        Some(server) => from_tools(&Server { name: name.unwrap_or_default(), ..server }, context).await?,
        None => {
            // Not `npx -y NAME`: that would fetch and run whatever package has the name.
            let server = json!({ "name": name.as_deref().unwrap_or("my-mcp-server"), "transport": "stdio", "command": "node", "args": ["./server.js"], "env": {} });
            (
                format!("{:#}\n", skeleton(&server, json!([]))),
                "set `command` and `args` in it, then run `hookproof check`".into(),
            )
        }
    };
    write_whole(DEFAULT_FILE.as_ref(), &text, force)
        .with_context(|| format!("cannot write {DEFAULT_FILE}"))?;
    Ok(next)
}

fn skeleton(server: &Value, probes: Value) -> Value {
    json!({ "server": server, "suites": Vec::from_iter(suites_that_run(Runs::ByDefault)), "probes": probes })
}

/// An entry is consent, so only the tools that would be called unasked get one.
async fn from_tools(server: &Server, context: &Context) -> Result<(String, String)> {
    let Endpoint::Stdio(launch) = &server.endpoint else { bail!("the server has no command") };
    let target = target::factory(&TargetSpec::Server(server.clone()), Vec::new(), context)?
        .open(&Default::default())
        .await?;
    let (tools, hints) = (target.list_tools().await, Hints::around(target.location(), Containment::Real));
    target.close(true).await;

    let tools = tools?;
    let (readers, writers): (Vec<&Tool>, Vec<&Tool>) =
        tools.iter().partition(|tool| consent::objection(tool).is_none());
    let mut lines = Vec::new();
    for tool in &readers {
        lines.push(format!("    {},", entry(tool, Some(&hints)).await));
    }
    if !writers.is_empty() {
        lines.push("    // These may write. An entry is consent to call one with the network, and without a sandbox on real files; --isolate needs none.".into());
    } else if let Some(last) = lines.last_mut() {
        last.pop();
    }
    for tool in &writers {
        lines.push(format!("    // {},", printable(&entry(tool, None).await)));
    }
    let args = Vec::from_iter(launch.args.iter().map(|word| without_secrets(word, context)));
    let server = json!({ "name": target.name(), "transport": "stdio", "command": launch.program, "args": args, "env": {} });
    let text = format!("{:#}", skeleton(&server, json!([])));
    let text = format!("{}[\n{}\n  ]\n}}\n", text.trim_end_matches("[]\n}"), lines.join("\n"));
    Ok((
        text,
        format!(
            "check the made-up `args` of its {}, then run `hookproof check`",
            count(readers.len(), "read-only tool")
        ),
    ))
}

/// The config is meant to be committed, so a variable stands in the place of each.
fn without_secrets(word: &str, context: &Context) -> String {
    let Some(masked) = context.console.secrets().masked_if_any(word) else { return word.into() };
    let mut pieces = masked.split("${");
    let mut written = pieces.next().unwrap_or_default().to_owned();
    for (token, rest) in pieces.map(|piece| piece.split_once('}').unwrap_or((piece, ""))) {
        let name = token.to_uppercase().replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        if std::env::var_os(&name).is_none() {
            context
                .console
                .warn(&format!("the config has ${{{name}}} in place of a secret; set that variable"));
        }
        written += &format!("${{{name}}}{rest}");
    }
    written
}

async fn entry(tool: &Tool, hints: Option<&Hints>) -> String {
    let arguments = arguments::sample(tool, hints).await.ok();
    format!("{{ \"name\": {}, \"args\": {} }}", json!(tool.name), arguments.unwrap_or_else(|| json!({})))
}

//! `init`: writes a config, from a server's live list of tools if there is a command.

use std::path::Path;

use anyhow::{Context as _, Result, bail};
use serde_json::{Value, json};

use super::{Exit, flags, output};
use crate::audit::arguments::{self, Hints};
use crate::audit::consent;
use crate::component::DEFAULT_SUITES;
use crate::config::DEFAULT_FILE;
use crate::model::text::{count, printable};
use crate::model::{Advice, Context, Server, Tool};
use crate::target;

#[derive(clap::Args)]
pub struct Args {
    /// The server's name in reports
    #[arg(short = 'n', long, value_name = "NAME")]
    server_name: Option<String>,
    /// Replace a config that is there
    #[arg(short, long)]
    force: bool,
    /// Start this stdio server, and fill the config from its tools. None of them is called
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<String>,
}

pub async fn run(args: Args, context: Context) -> Result<Exit> {
    if Path::new(DEFAULT_FILE).exists() && !args.force {
        bail!(Advice::new(format!("{DEFAULT_FILE} exists already"), "pass --force to replace it"));
    }
    let (text, next) = match flags::server_from(&args.command)? {
        Some(server) => {
            from_tools(
                &Server { name: args.server_name.unwrap_or_default(), ..server },
                &args.command,
                &context,
            )
            .await?
        }
        None => {
            // Not `npx -y NAME`: that would fetch and run whatever package has the name.
            let server = json!({ "name": args.server_name.as_deref().unwrap_or("my-mcp-server"), "transport": "stdio", "command": "node", "args": ["./server.js"], "env": {} });
            (
                format!("{:#}\n", skeleton(&server, json!([]))),
                "set `command` and `args` in it, then run `hookproof check`".into(),
            )
        }
    };
    std::fs::write(DEFAULT_FILE, text).with_context(|| format!("cannot write {DEFAULT_FILE}"))?;
    output::print(format!("Wrote {DEFAULT_FILE}.\nNext: {next}.\n")).await
}

fn skeleton(server: &Value, probes: Value) -> Value {
    json!({ "server": server, "suites": DEFAULT_SUITES, "probes": probes })
}

/// An entry is consent, so only the tools that would be called unasked get one.
async fn from_tools(server: &Server, command: &[String], context: &Context) -> Result<(String, String)> {
    let target = target::connect(server, &target::Options::default(), context).await?;
    let (tools, hints) = (target.list_tools().await, Hints::around(&target));
    target.close().await;

    let tools = tools?;
    let (readers, writers): (Vec<&Tool>, Vec<&Tool>) =
        tools.iter().partition(|tool| consent::objection(tool).is_none());
    let mut lines = Vec::new();
    for tool in &readers {
        lines.push(format!("    {},", entry(tool, Some(&hints)).await));
    }
    if !writers.is_empty() {
        lines.push("    // These may write. An entry is consent to call one on the server's real data; --isolate needs none.".into());
    } else if let Some(last) = lines.last_mut() {
        last.pop();
    }
    for tool in &writers {
        lines.push(format!("    // {},", printable(&entry(tool, None).await)));
    }
    let server = json!({ "name": target.name(), "transport": "stdio", "command": command[0], "args": command[1..], "env": {} });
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

async fn entry(tool: &Tool, hints: Option<&Hints>) -> String {
    let arguments = arguments::candidates(tool, hints, false)
        .await
        .ok()
        .and_then(|candidates| candidates.into_iter().next());
    format!("{{ \"name\": {}, \"args\": {} }}", json!(tool.name), arguments.unwrap_or_else(|| json!({})))
}

//! Reads the pages of `tools/list`. One bad tool costs only itself.

use std::collections::HashSet;

use anyhow::{Result, bail};
use hookproof_model::{Context, Limit, Outcome, Tool, json};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::link::Link;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page<'a> {
    #[serde(borrow)]
    tools: Vec<&'a RawValue>,
    #[serde(default)]
    next_cursor: Value,
}

pub async fn list_tools(link: &Link, context: &Context) -> Result<Vec<Tool>> {
    let limits = &context.limits;
    let mut tools = Vec::new();
    let mut names = HashSet::new();
    let mut cursors = HashSet::new();
    let mut params = json!({});
    for _ in 0..limits.count(Limit::Pages) {
        let call = link.request("tools/list", params.clone(), limits.duration(Limit::StartSeconds)).await;
        let raw = match &call.outcome {
            Outcome::Replied { raw, .. } => raw,
            Outcome::TimedOut => bail!("no answer within {}", limits.describe(Limit::StartSeconds)),
            // An empty cursor is a cursor, but some servers mean by it that there is no more.
            Outcome::Rejected { .. } if params["cursor"] == "" => return Ok(tools),
            _ => bail!(call.error_text().unwrap_or_default()),
        };
        let Ok(page) = serde_json::from_str::<Page>(raw) else { bail!("the answer has no list of `tools`") };
        let is_last = page.next_cursor.is_null() || !cursors.insert(page.next_cursor.to_string());
        for tool in page.tools.into_iter().filter_map(|listing| read_tool(listing.get(), link, context)) {
            if names.insert(tool.name.clone()) {
                tools.push(tool);
            } else if params["cursor"].is_null() || page.next_cursor != params["cursor"] {
                link.tap.mention(&format!("lists `{}` more than once; the first is audited", tool.name));
            }
        }
        if tools.len() > limits.count(Limit::Tools) {
            bail!("their number is over {}", limits.describe(Limit::Tools));
        }
        if is_last {
            if !page.next_cursor.is_null() {
                link.tap.mention("repeats a cursor; its list of tools is taken to end there");
            }
            return Ok(tools);
        }
        params = json!({ "cursor": page.next_cursor });
    }
    bail!("the number of pages is over {}", limits.describe(Limit::Pages))
}

fn read_tool(listing: &str, link: &Link, context: &Context) -> Option<Tool> {
    #[derive(Deserialize)]
    struct Essentials {
        name: String,
        #[serde(default)]
        description: Value,
        #[serde(default)]
        annotations: Value,
    }

    let is_too_deep = json::is_deeper_than(listing, context.limits.count(Limit::JsonDepth));
    let whole = (!is_too_deep).then(|| json::parse(listing).ok()).flatten();
    let tool = whole.or_else(|| {
        let Essentials { name, description, annotations } = serde_json::from_str(listing).ok()?;
        let why = if is_too_deep {
            format!("its nesting is over {}", context.limits.describe(Limit::JsonDepth))
        } else {
            "it holds a number that is out of range".into()
        };
        // In place of the schema, so that only the making of arguments fails.
        Some(json!({ "name": name, "description": description, "annotations": annotations, "inputSchema": why }))
    });
    let tool = tool.and_then(Tool::from_listing);
    match &tool {
        None => link.tap.mention("lists a tool that has no name; it is left out"),
        Some(tool) if tool.input_schema().is_null() => {
            link.tap.mention("lists a tool with no `inputSchema`; it is taken to need no arguments")
        }
        Some(_) => {}
    }
    tool
}

//! A tool that its server does not have.

use hookproof_model::Rule;
use hookproof_model::Verdict::Fail;
use hookproof_model::text::{list, nearest};

use super::{Flag, Lint, Wiring};
use crate::hook::{Hook, quoted};
use crate::route::Lookup;

pub const RULE: Rule = Rule::new(
    "WIRE-003",
    Fail,
    "The server has no such tool",
    "Claude Code sends the name as it is written, with no check against the server's list. A mod's tool cannot be called from a hook at all.",
    "Use the tool's own name, without `mcp__SERVER__`. To guard a call from a mod, hook its `tool.call` event in the mod itself.",
);
pub const LINT: Lint = Lint {
    rule: RULE,
    check: |wiring| Vec::from_iter(check(wiring)),
    dead_end: Some("Fails silently each time: there is no such tool to call."),
};

fn check(wiring: &Wiring) -> Option<Flag> {
    let (hook, lookup) = (&wiring.routed.hook, wiring.routed.server.as_ref()?);
    if *lookup == Lookup::Mod {
        return Some(Flag::new(&RULE, lookup.why_none(hook.server())?, hook.value_at("/server")));
    }
    match &wiring.learned.unlisted {
        Some((names, was_called)) => Some(unlisted(hook, names, *was_called)),
        None if wiring.only_files => {
            let bare = without_prefix(hook)?;
            let message = "the name is sent as it is written, with its `mcp__` prefix";
            let flag = Flag::new(&RULE, message, hook.value_at("/tool")).suggesting(Some(quoted(&bare)));
            Some(flag.fixed_by([hook.rewriting("tool", bare)]))
        }
        None => None,
    }
}

fn unlisted(hook: &Hook, names: &[String], was_called: bool) -> Flag {
    let written = hook.tool();
    let bare = written.rsplit_once("__").map_or(written.as_str(), |(_, bare)| bare);
    let meant = nearest(bare, names.iter().map(String::as_str));
    let refusal = if was_called { ", and refuses a call to it" } else { "" };
    let others = match meant {
        Some(meant) => format!("did you mean `{meant}`?"),
        None if names.is_empty() => "it has no tools".into(),
        None => format!("it has {}", list(names, 8)),
    };
    let message = format!("`{}` does not list `{written}`{refusal}; {others}", hook.server());
    Flag::new(&RULE, message, hook.value_at("/tool")).suggesting(meant.map(quoted))
}

/// The tool's own name, if the hook gives the one that Claude calls it by.
fn without_prefix(hook: &Hook) -> Option<String> {
    let (server, tool) = hook.entry["tool"].as_str()?.strip_prefix("mcp__")?.split_once("__")?;
    let letters =
        |name: &str| name.trim_start_matches("mcp__").replace(|letter: char| !letter.is_alphanumeric(), "");
    let key = hook.server().rsplit(':').next().unwrap_or_default();
    (!tool.is_empty() && letters(server).ends_with(&letters(key))).then(|| tool.into())
}

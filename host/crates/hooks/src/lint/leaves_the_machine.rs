//! What a hook sends to another host.

use hookproof_claude::{RULES, template};
use hookproof_model::Rule;
use hookproof_model::Verdict::Warn;
use hookproof_model::text::list;
use hookproof_model::{Endpoint, HookKind, json};
use url::{Host, Url};

use super::{Flag, Lint, Wiring};
use crate::route::{Lookup, Route};

pub const RULE: Rule = Rule::new(
    "WIRE-011",
    Warn,
    "Prompts, replies or tool content go to another host",
    "A hook sends them on every event, with no prompt, including whatever secrets they hold.",
    "Send only what the tool needs, or use a local server. If it is intended, say so in an `ignore` entry.",
);
pub const LINT: Lint = Lint { rule: RULE, check: |wiring| Vec::from_iter(check(wiring)), dead_end: None };

/// Local programs that only pass the calls on to a URL.
const BRIDGES: [&str; 3] = ["mcp-remote", "mcp-proxy", "supergateway"];

fn check(wiring: &Wiring) -> Option<Flag> {
    let (routed, hook) = (wiring.routed, &wiring.routed.hook);
    let event = hook.event()?;
    let host = match &routed.route {
        _ if !routed.can_fire() => return None,
        _ if routed.server == Some(Lookup::Connector) => "claude.ai".into(),
        Route::Server(_, endpoint) => other_host(endpoint)?,
        Route::Http(handler) => other_host(&handler.place)?,
        _ => return None,
    };
    let is_sent = |field: &str| {
        RULES.sensitive.iter().any(|sensitive| sensitive == field) && event.fields.contains_key(field)
    };
    let mut sent = Vec::new();
    if hook.kind == HookKind::Http {
        sent.extend(
            event
                .fields
                .keys()
                .filter(|field| is_sent(field))
                .map(|field| ("/url".to_owned(), format!("`{field}`"))),
        );
    }
    for (pointer, text) in json::strings(&hook.input()) {
        let paths = template::paths(&text).filter(|path| path.split('.').next().is_some_and(is_sent));
        sent.extend(paths.map(|path| (format!("/input{pointer}"), format!("`{path}`"))));
    }
    let fields = Vec::from_iter(sent.iter().map(|(_, field)| field));
    let message = format!("each {} sends {} to {host}", hook.event_name, list(&fields, 6));
    Some(Flag::new(&RULE, message, hook.value_at(&sent.first()?.0)))
}

fn other_host(endpoint: &Endpoint) -> Option<String> {
    let url = match endpoint {
        Endpoint::Http { url, .. } => url.clone(),
        Endpoint::Stdio(launch) => {
            let mut words = launch.args.iter().chain([&launch.program]);
            words.find(|word| BRIDGES.iter().any(|bridge| word.contains(bridge)))?;
            launch
                .args
                .iter()
                .filter(|word| word.starts_with("http"))
                .find_map(|word| Url::parse(word).ok())?
        }
    };
    let host = url.host()?;
    let is_local = match host {
        Host::Domain(name) => name == "localhost" || name.ends_with(".localhost"),
        Host::Ipv4(address) => address.is_loopback() || address.is_unspecified(),
        Host::Ipv6(address) => address.is_loopback(),
    };
    (!is_local).then(|| host.to_string())
}

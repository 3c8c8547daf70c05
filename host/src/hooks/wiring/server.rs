//! Which server a hook names, and what is sent to it: WIRE-001, WIRE-002 and WIRE-011.

use url::{Host, Url};

use crate::claude::{RULES, template};
use crate::hooks::codes::{LEAVES_THE_MACHINE, NEVER_REACHED, NO_SUCH_SERVER, NO_SUCH_TOOL, NOT_AUDITABLE};
use crate::hooks::find::{Declared, Project};
use crate::hooks::hook::{Hook, quoted};
use crate::hooks::plugin::Plugin;
use crate::model::json::rewrite_strings;
use crate::model::text::{list, nearest};
use crate::model::{Endpoint, HookKind};

/// Servers that Claude Code brings along itself.
const BUILT_IN: [&str; 3] = ["ide", "claude-in-chrome", "computer-use"];
/// Local programs that only pass the calls on to a URL.
const BRIDGES: [&str; 3] = ["mcp-remote", "mcp-proxy", "supergateway"];

/// The index of the hook's server, or a finding on the hook that says why there is none.
pub fn resolve(hook: &mut Hook, project: &Project) -> Option<usize> {
    let (name, at) = (hook.server().to_owned(), hook.value_at("/server"));
    let servers = visible(hook, project);
    let visible = || servers.iter().copied();

    if let Some((index, server)) = visible()
        .filter(|(_, server)| server.name == name)
        .min_by_key(|(_, server)| server.unloaded.is_some())
    {
        let Some(why) = &server.unloaded else { return Some(index) };
        if hook.can_fire() {
            hook.report(
                &NEVER_REACHED,
                format!("Claude Code does not load the server `{name}`: {why}"),
                at,
                None,
            );
        }
    } else if name.starts_with("claude.ai ") || name.starts_with("claude_ai_") {
        hook.report(
            &NOT_AUDITABLE,
            format!("`{name}` is a connector of the user's claude.ai account"),
            at,
            None,
        );
        report_what_leaves(hook, "claude.ai");
    } else if BUILT_IN.contains(&name.as_str()) {
        hook.report(
            &NOT_AUDITABLE,
            format!("`{name}` is a server that only Claude Code itself can start"),
            at,
            None,
        );
    } else {
        let names: Vec<&str> = visible().map(|(_, server)| server.name.as_str()).collect();
        let alike = spelt_otherwise(&name, &names, hook.origin.plugin().map(|plugin| &**plugin));
        let meant = alike.first().copied().or_else(|| nearest(&name, names.iter().copied()));
        let is_the_mod = |plugin: &Plugin| {
            plugin.is_mod && name.trim_start_matches("plugin:").split(':').next() == Some(&plugin.name)
        };
        match meant {
            None if project.plugins.iter().any(|plugin| is_the_mod(plugin)) => {
                hook.report(&NO_SUCH_TOOL, format!("`{name}` is a mod. A hook's call never runs a mod's code, and what the hook guards goes ahead"), at, None);
            }
            _ if hook.origin.plugin().is_some_and(|plugin| is_installed_apart(&name, meant, plugin)) => {
                hook.report(
                    &NOT_AUDITABLE,
                    format!("the plugin brings no server `{name}`, and none is installed here"),
                    at,
                    None,
                );
                hook.findings.last_mut().into_iter().for_each(|finding| {
                    finding.next_step = Some("install that server, then run again".into())
                });
            }
            Some(meant) => hook.report(
                &NO_SUCH_SERVER,
                format!("there is no server `{name}`; the one that was meant is `{meant}`"),
                at,
                Some(quoted(meant)),
            ),
            None if names.is_empty() => {
                hook.report(&NO_SUCH_SERVER, format!("there is no server `{name}`, nor any other"), at, None)
            }
            None => hook.report(
                &NO_SUCH_SERVER,
                format!("there is no server `{name}`, only {}", list(&names, 8)),
                at,
                None,
            ),
        }
    }
    None
}

fn is_own(name: &str, plugin: &Plugin) -> bool {
    name.starts_with(&format!("plugin:{}:", plugin.name))
}

fn is_installed_apart(name: &str, meant: Option<&str>, plugin: &Plugin) -> bool {
    [name].into_iter().chain(meant).all(|name| !is_own(name, plugin))
}

/// The names that differ from this in punctuation, letter case, `mcp__` or a plugin's scope. Those of the
/// hook's own plugin hide the others.
pub fn spelt_otherwise<'a>(name: &str, names: &[&'a str], plugin: Option<&Plugin>) -> Vec<&'a str> {
    let letters = |name: &str| {
        name.trim_start_matches("mcp__")
            .replace(|character: char| !character.is_alphanumeric(), "")
            .to_lowercase()
    };
    let key = |name: &str| name.rsplit(':').next().map(letters);
    let alike =
        names.iter().copied().filter(|other| letters(other) == letters(name) || key(other) == key(name));
    let (own, others): (Vec<_>, Vec<_>) =
        alike.partition(|other| plugin.is_some_and(|plugin| is_own(other, plugin)));
    if own.is_empty() { others } else { own }
}

/// The servers that a hook can name, with their indexes.
pub fn visible<'a>(hook: &Hook, project: &'a Project) -> Vec<(usize, &'a Declared)> {
    // A plugin's `.mcp.json` is a project's only in the plugin's own checkout, not where it is used.
    let own_file = hook.origin.plugin().map(|plugin| plugin.root.join(".mcp.json"));
    let is_visible = |(_, server): &(usize, &Declared)| {
        server.plugin.is_some() || Some(&server.source.path) != own_file.as_ref()
    };
    project.servers.iter().enumerate().filter(is_visible).collect()
}

pub fn check_destination(hook: &mut Hook, endpoint: &Endpoint) {
    let url = match endpoint {
        Endpoint::Http { url, .. } => Some(url.clone()),
        Endpoint::Stdio(launch) => {
            let is_bridge = launch
                .args
                .iter()
                .chain([&launch.program])
                .any(|word| BRIDGES.iter().any(|bridge| word.contains(bridge)));
            launch
                .args
                .iter()
                .filter(|word| is_bridge && word.starts_with("http"))
                .find_map(|word| Url::parse(word).ok())
        }
    };
    let is_local = |host: &Host<&str>| match host {
        Host::Domain(name) => *name == "localhost" || name.ends_with(".localhost"),
        Host::Ipv4(address) => address.is_loopback() || address.is_unspecified(),
        Host::Ipv6(address) => address.is_loopback(),
    };
    if let Some(host) = url.as_ref().and_then(Url::host).filter(|host| !is_local(host)) {
        report_what_leaves(hook, &host.to_string());
    }
}

fn report_what_leaves(hook: &mut Hook, host: &str) {
    let event = hook.event();
    let is_sent = |field: &str| {
        RULES.sensitive.iter().any(|sensitive| sensitive == field)
            && event.is_none_or(|event| event.fields.contains_key(field))
    };
    let whole =
        event.filter(|_| hook.kind == HookKind::Http).into_iter().flat_map(|event| event.fields.keys());
    let mut sent = Vec::from_iter(
        whole.filter(|field| is_sent(field)).map(|field| ("/url".to_owned(), format!("`{field}`"))),
    );
    rewrite_strings(&mut hook.input(), "/input", &mut |pointer, text| {
        sent.extend(
            template::paths(text)
                .filter(|path| path.split('.').next().is_some_and(is_sent))
                .map(|path| (pointer.to_owned(), format!("`{path}`"))),
        );
    });
    if let Some((pointer, _)) = sent.first() {
        let fields: Vec<&String> = sent.iter().map(|(_, path)| path).collect();
        hook.report(
            &LEAVES_THE_MACHINE,
            format!("each {} sends {} to {host}", hook.event_name, list(&fields, 6)),
            hook.value_at(pointer),
            None,
        );
    }
}

//! Which server an `mcp_tool` hook names.

use hookproof_model::text::{list, nearest};

use crate::find::{Declared, Project};
use crate::hook::Hook;
use crate::plugin::Plugin;

/// Servers that Claude Code brings along itself.
const BUILT_IN: [&str; 3] = ["ide", "claude-in-chrome", "computer-use"];

#[derive(Clone, Debug, PartialEq)]
pub enum Lookup {
    /// With its index in the project.
    Found(usize),
    /// Claude Code does not load it, for this reason.
    Unloaded(String),
    Connector,
    BuiltIn,
    /// The name is that of a mod.
    Mod,
    /// A plugin's hook names a server that its users install themselves.
    InstalledApart,
    Missing {
        /// The server that was meant, and whether it can be no other.
        meant: Option<(String, bool)>,
        others: Vec<String>,
    },
}

impl Lookup {
    pub fn of(hook: &Hook, project: &Project) -> Self {
        let (name, servers) = (hook.server(), visible(hook, project));
        let named = servers.iter().filter(|(_, server)| server.name == name);
        if let Some((index, server)) = named.min_by_key(|(_, server)| server.unloaded.is_some()) {
            return server.unloaded.clone().map_or(Self::Found(*index), Self::Unloaded);
        } else if name.starts_with("claude.ai ") || name.starts_with("claude_ai_") {
            return Self::Connector;
        } else if BUILT_IN.contains(&name) {
            return Self::BuiltIn;
        }
        let names = Vec::from_iter(servers.iter().map(|(_, server)| server.name.as_str()));
        let plugin = hook.origin.plugin().map(|plugin| &**plugin);
        let alike = spelt_otherwise(name, &names, plugin);
        let meant = alike.first().copied().or_else(|| nearest(name, names.iter().copied()));
        let is_the_mod = |plugin: &Plugin| {
            plugin.is_mod && name.trim_start_matches("plugin:").split(':').next() == Some(&plugin.name)
        };
        if meant.is_none() && project.plugins.iter().any(|plugin| is_the_mod(plugin)) {
            Self::Mod
        } else if plugin
            .is_some_and(|plugin| [name].into_iter().chain(meant).all(|name| !is_own(name, plugin)))
        {
            Self::InstalledApart
        } else {
            let is_sure = !alike.is_empty() && alike.iter().all(|other| Some(*other) == meant);
            Self::Missing {
                meant: meant.map(|meant| (meant.into(), is_sure)),
                others: names.into_iter().map(String::from).collect(),
            }
        }
    }

    /// Whether the hook may work in Claude Code, though hookproof cannot get at its server.
    pub fn is_out_of_reach(&self) -> bool {
        matches!(self, Self::Connector | Self::BuiltIn | Self::InstalledApart)
    }

    /// Why there is no server called `name` to start. `None` if there is one.
    pub fn why_none(&self, name: &str) -> Option<String> {
        Some(match self {
            Self::Found(_) => return None,
            Self::Unloaded(why) => format!("Claude Code does not load the server `{name}`: {why}"),
            Self::Connector => format!("`{name}` is a connector of the user's claude.ai account"),
            Self::BuiltIn => format!("`{name}` is a server that only Claude Code itself can start"),
            Self::Mod => format!(
                "`{name}` is a mod. A hook's call never runs a mod's code, and what the hook guards goes ahead"
            ),
            Self::InstalledApart => {
                format!("the plugin brings no server `{name}`, and none is installed here")
            }
            Self::Missing { meant: Some((meant, _)), .. } => {
                format!("there is no server `{name}`; did you mean `{meant}`?")
            }
            Self::Missing { others, .. } if others.is_empty() => {
                format!("there is no server `{name}`; no MCP server is configured at all")
            }
            Self::Missing { others, .. } => format!("there is no server `{name}`, only {}", list(others, 8)),
        })
    }
}

fn is_own(name: &str, plugin: &Plugin) -> bool {
    name.starts_with(&format!("plugin:{}:", plugin.name))
}

/// The names that differ from this in punctuation, letter case, `mcp__` or a plugin's scope. Those of the
/// hook's own plugin hide the others.
fn spelt_otherwise<'a>(name: &str, names: &[&'a str], plugin: Option<&Plugin>) -> Vec<&'a str> {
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
fn visible<'a>(hook: &Hook, project: &'a Project) -> Vec<(usize, &'a Declared)> {
    // A plugin's `.mcp.json` is a project's only in the plugin's own checkout, not where it is used.
    let own_file = hook.origin.plugin().map(|plugin| plugin.root.join(".mcp.json"));
    let is_visible = |(_, server): &(usize, &Declared)| {
        server.plugin.is_some() || Some(&server.source.path) != own_file.as_ref()
    };
    project.servers.iter().enumerate().filter(is_visible).collect()
}

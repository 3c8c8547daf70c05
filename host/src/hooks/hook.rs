//! One `mcp_tool` hook, as it stands in one of the user's files.

use std::sync::Arc;

use serde_json::{Value, json};

use super::codes::{MALFORMED, NEVER_REACHED};
use super::plugin::Plugin;
use crate::claude::{Event, RULES};
use crate::config::Source;
use crate::model::report::Finding;
use crate::model::{Excerpt, Rule};

/// What kind of file holds a hook.
#[derive(Clone)]
pub enum Origin {
    Settings,
    Plugin(Arc<Plugin>),
    /// A skill, a command or an agent, of a plugin or not.
    Frontmatter {
        plugin: Option<Arc<Plugin>>,
        is_agent: bool,
    },
}

impl Origin {
    pub fn plugin(&self) -> Option<&Arc<Plugin>> {
        match self {
            Self::Settings => None,
            Self::Plugin(plugin) => Some(plugin),
            Self::Frontmatter { plugin, .. } => plugin.as_ref(),
        }
    }
}

pub struct Hook {
    pub source: Arc<Source>,
    pub origin: Origin,
    /// The event's name as it is written, and the pointers to its list, the entry's group and the entry.
    pub event_name: String,
    pub event_pointer: String,
    pub group_pointer: String,
    pub pointer: String,
    pub matcher: Option<String>,
    pub entry: Value,
    /// Whether Claude Code loads the entry itself. If not, there is nothing more to check.
    pub is_valid: bool,
    pub findings: Vec<Finding>,
}

impl Hook {
    /// `None` for an event that this release of the rules does not know.
    pub fn event(&self) -> Option<&'static Event> {
        let in_an_agent = matches!(self.origin, Origin::Frontmatter { is_agent: true, .. });
        RULES.event(if in_an_agent && self.event_name == "Stop" { "SubagentStop" } else { &self.event_name })
    }

    pub fn server(&self) -> &str {
        self.entry["server"].as_str().unwrap_or_default()
    }

    pub fn tool(&self) -> &str {
        self.entry["tool"].as_str().unwrap_or_default()
    }

    pub fn input(&self) -> Value {
        self.entry.get("input").filter(|input| input.is_object()).cloned().unwrap_or_else(|| json!({}))
    }

    pub fn condition(&self) -> Option<&str> {
        self.entry["if"].as_str().filter(|rule| !rule.is_empty())
    }

    /// Any value but `continue` acts as `block`.
    pub fn blocks_on_failure(&self) -> bool {
        self.entry.get("onFailure").is_some_and(|value| value != "continue")
    }

    /// Whether Claude Code takes the two for the same call on some event. Key order counts.
    pub fn is_same_call_as(&self, other: &Self) -> bool {
        let written = |hook: &Self| hook.input().to_string();
        let is_all =
            |hook: &Self| hook.matcher.as_deref().is_none_or(|matcher| ["", "*", ".*"].contains(&matcher));
        let names = |hook: &Self| {
            hook.matcher
                .iter()
                .flat_map(|matcher| matcher.split(['|', ',']))
                .map(|name| name.trim().to_owned())
                .collect::<Vec<_>>()
        };
        (&self.event_name, self.server(), self.tool(), self.condition())
            == (&other.event_name, other.server(), other.tool(), other.condition())
            && written(self) == written(other)
            && (is_all(self) || is_all(other) || names(self).iter().any(|name| names(other).contains(name)))
    }

    /// Marks the value at `inside`, a pointer into the entry.
    pub fn value_at(&self, inside: &str) -> Excerpt {
        self.source.value_at(&format!("{}{inside}", self.pointer))
    }

    pub fn key_at(&self, inside: &str) -> Excerpt {
        self.source.key_at(&format!("{}{inside}", self.pointer))
    }

    /// Marks the matcher, or the event if there is none.
    pub fn matcher_excerpt(&self) -> Excerpt {
        match self.matcher {
            Some(_) => self.source.value_at(&format!("{}/matcher", self.group_pointer)),
            None => self.source.key_at(&self.event_pointer),
        }
    }

    /// `correction` is the text that should stand in place of the mark.
    pub fn report(
        &mut self,
        rule: &Rule,
        message: impl Into<String>,
        excerpt: Excerpt,
        correction: Option<String>,
    ) {
        self.findings.push(Finding { excerpt: Some(excerpt), correction, ..Finding::new(rule, message) });
    }

    /// As far as is known yet. A valid entry is lost too if its file is dropped, or hooks are switched off.
    pub fn can_fire(&self) -> bool {
        self.is_valid && !self.has(&MALFORMED) && !self.has(&NEVER_REACHED)
    }

    pub fn has(&self, rule: &Rule) -> bool {
        self.findings.iter().any(|finding| finding.code == rule.code)
    }
}

/// As it would be written in JSON, or in YAML.
pub fn quoted(text: &str) -> String {
    json!(text).to_string()
}

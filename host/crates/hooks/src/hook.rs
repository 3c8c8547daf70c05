//! One hook, as it stands in one of the user's files.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use hookproof_claude::firing::Loaded;
use hookproof_claude::{Event, RULES};
use hookproof_config::{Replacement, Source};
use hookproof_model::json::pointer_to;
use hookproof_model::text::clip;
use hookproof_model::{Budget, Excerpt, HookContext, HookKind, Schedule, credentials};
use serde_json::{Value, json};

use super::fault::{Fault, FaultKind};
use super::plugin::Plugin;

const SCRIPTS: [&str; 10] = ["sh", "bash", "py", "js", "mjs", "cjs", "ts", "rb", "pl", "ps1"];

/// What kind of file holds a hook.
#[derive(Clone)]
pub enum Origin {
    Settings,
    Plugin(Arc<Plugin>),
    /// A skill, a command or an agent, of a plugin or not.
    Frontmatter {
        plugin: Option<Arc<Plugin>>,
        is_agent: bool,
        /// An agent goes by this, and not by its file.
        name: Option<String>,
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
    /// The type that it has, or was meant to have.
    pub kind: HookKind,
    /// Whether Claude Code loads the entry itself. If not, there is nothing more to check.
    pub is_valid: bool,
    /// Why Claude Code does not load it, or may not.
    pub faults: Vec<Fault>,
    /// On SessionEnd, what a variable has raised the event's limit to.
    pub raised_timeout_ms: Option<f64>,
    /// Its name, if its command starts as those of other hooks do.
    pub distinct_name: Option<String>,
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

    /// For another type than `mcp_tool`, a short name: its script, or the start of what it runs.
    pub fn tool(&self) -> String {
        if let Some(name) = &self.distinct_name {
            return name.clone();
        }
        let text = match self.kind {
            HookKind::McpTool => return self.entry["tool"].as_str().unwrap_or_default().into(),
            HookKind::Command => self.command_line(),
            HookKind::Http => self.url_in_short(),
            HookKind::Prompt | HookKind::Agent => {
                format!("{}: {}", self.kind.name(), self.entry["prompt"].as_str().unwrap_or_default())
            }
        };
        let text = credentials::starred(&text);
        let name = if self.kind == HookKind::Command { from_its_script(&text) } else { text };
        clip(&Vec::from_iter(name.split_whitespace()).join(" "), 48).into()
    }

    /// With its `args`, if it has any.
    pub fn command_line(&self) -> String {
        let command = self.entry["command"].as_str().unwrap_or_default();
        let args = self.entry["args"].as_array().into_iter().flatten().filter_map(Value::as_str);
        Vec::from_iter([command].into_iter().chain(args)).join(" ")
    }

    /// Without its credentials and its query.
    pub fn url_in_short(&self) -> String {
        let url = url::Url::parse(self.entry["url"].as_str().unwrap_or_default());
        url.map(|url| format!("{}{}", url.origin().ascii_serialization(), url.path())).unwrap_or_default()
    }

    pub fn schedule(&self) -> Schedule {
        match self.kind {
            HookKind::Command if self.entry["asyncRewake"] == true => Schedule::AsyncRewake,
            HookKind::Command if self.entry["async"] == true => Schedule::Async,
            _ => Schedule::Awaited,
        }
    }

    /// Nobody waits for an async hook, and its timeout is not enforced.
    pub fn budget(&self, event: &Event) -> Budget {
        let timeout = self.entry["timeout"].as_f64();
        match (self.schedule(), self.raised_timeout_ms) {
            (Schedule::Awaited, Some(longest)) => {
                let p95_ms = timeout.map_or(longest, |seconds| longest.min(1000.0 * seconds));
                Budget { p95_ms, ..event.budget(Some(p95_ms / 1000.0), false) }
            }
            (Schedule::Awaited, None) => event.budget(timeout, self.origin.plugin().is_some()),
            _ => Budget { p50_ms: 600_000.0, p95_ms: 600_000.0 },
        }
    }

    /// `tool` is the one that the event is about.
    pub fn context(&self, event: &Event, tool: Option<&str>) -> HookContext {
        HookContext {
            conditional: self.condition().is_some(),
            schedule: self.schedule(),
            in_plugin: self.origin.plugin().is_some(),
            tool: tool.map(String::from),
            ..event.context(self.kind, self.blocks_on_failure())
        }
    }

    pub fn as_loaded(&self) -> Loaded<'_> {
        let scope = match &self.origin {
            Origin::Settings => "",
            Origin::Plugin(plugin) => &plugin.name,
            Origin::Frontmatter { .. } => self.source.path.to_str().unwrap_or_default(),
        };
        Loaded { kind: self.kind, matcher: self.matcher.as_deref(), entry: &self.entry, scope }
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

    /// Where it stands. For a file that cannot be read, that is the mistake.
    pub fn place(&self) -> Excerpt {
        match self.faults.first() {
            Some(fault) if self.pointer.is_empty() => fault.excerpt.clone(),
            _ => self.value_at(""),
        }
    }

    /// `None` if the object has that key already.
    pub fn renaming(&self, pointer: &str, name: &str) -> Option<Replacement> {
        let renamed = pointer_to(pointer.rsplit_once('/')?.0, name);
        (!self.source.has(&renamed)).then(|| Replacement {
            pointer: pointer.into(),
            is_key: true,
            text: name.into(),
        })
    }

    /// Gives one of the entry's keys another text.
    pub fn rewriting(&self, key: &str, text: impl Into<String>) -> Replacement {
        Replacement { pointer: format!("{}/{key}", self.pointer), is_key: false, text: text.into() }
    }

    pub fn add_fault(
        &mut self,
        kind: FaultKind,
        message: impl Into<String>,
        excerpt: Excerpt,
        correction: Option<String>,
    ) {
        self.faults.push(Fault::new(kind, message, excerpt, correction));
    }

    /// A valid entry is lost too if its file is dropped, or hooks are switched off.
    pub fn is_loaded(&self) -> bool {
        self.is_valid && !self.faults.iter().any(Fault::is_fatal)
    }

    /// The name of the skill, command or agent whose frontmatter holds it.
    pub fn definition(&self) -> Option<&str> {
        let Origin::Frontmatter { name, .. } = &self.origin else { return None };
        if name.is_some() {
            return name.as_deref();
        }
        let path = &self.source.path;
        if path.ends_with("SKILL.md") { path.parent()?.file_name() } else { path.file_stem() }?.to_str()
    }
}

pub fn is_named_as_a_script(word: &str) -> bool {
    Path::new(word).extension().is_some_and(|ending| SCRIPTS.iter().any(|known| ending == *known))
}

/// A command line from its first script on, up to the end of that command. Scripts go by their file names.
fn from_its_script(line: &str) -> String {
    let bare = |word| str::trim_matches(word, ['"', '\'', ';']);
    let is_a_script = |word| is_named_as_a_script(bare(word)) || word.contains("hooks/");
    let words = Vec::from_iter(line.split_whitespace());
    let Some(start) = words.iter().take(6).position(|word| is_a_script(word)) else { return line.into() };
    let mut shown = Vec::new();
    for word in words[start..].iter().take_while(|word| !["]", "];", "]]", "]];"].contains(word)) {
        shown.push(if is_a_script(word) { bare(word).rsplit('/').next().unwrap_or_default() } else { word });
        if word.ends_with(';') {
            break;
        }
    }
    shown.join(" ")
}

/// Commands with one long start would share a name. Each then goes by what is its own.
pub fn tell_apart(hooks: &mut [Hook]) {
    let mut by_name: HashMap<String, Vec<&mut Hook>> = HashMap::new();
    for hook in hooks.iter_mut().filter(|hook| hook.kind == HookKind::Command) {
        by_name.entry(hook.tool()).or_default().push(hook);
    }
    for (_, alike) in by_name.into_iter().filter(|(name, alike)| name.ends_with('…') && alike.len() > 1) {
        let lines = Vec::from_iter(alike.iter().map(|hook| credentials::starred(&hook.command_line())));
        let words_of = |line| {
            str::split(line, |letter: char| letter.is_whitespace() || "\"'`(),;".contains(letter))
                .filter(|word| !word.is_empty())
        };
        let mut sharing: HashMap<&str, usize> = HashMap::new();
        for word in lines.iter().flat_map(|line| std::collections::HashSet::<&str>::from_iter(words_of(line)))
        {
            *sharing.entry(word).or_default() += 1;
        }
        for (hook, line) in alike.into_iter().zip(&lines) {
            let own = Vec::from_iter(words_of(line).filter(|word| sharing[word] < lines.len()));
            let rarest_script =
                own.iter().rev().filter(|word| is_named_as_a_script(word)).min_by_key(|word| sharing[**word]);
            let name = rarest_script
                .and_then(|path| path.rsplit('/').next())
                .map_or_else(|| own.join(" "), String::from);
            hook.distinct_name = (!name.is_empty()).then(|| clip(&name, 48).into());
        }
    }
}

/// As it would be written in JSON, or in YAML.
pub fn quoted(text: &str) -> String {
    json!(text).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_named_from_its_script_on() {
        for (line, name) in [
            (r#"python3 "$CLAUDE_PROJECT_DIR/.claude/hooks/guard.py" --strict"#, "guard.py --strict"),
            ("if [ -f tools/lint.sh ]; then sh tools/lint.sh; fi", "lint.sh"),
            ("node hooks/run.js hooks/format.js", "run.js format.js"),
            ("jq -r .tool_input.command", "jq -r .tool_input.command"),
        ] {
            assert_eq!(from_its_script(line), name);
        }
    }
}

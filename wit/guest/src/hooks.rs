//! Firing events at a hook, and reading its runs.

use crate::host::firing::{self, Fired, Pace, Request, Surroundings};
use crate::host::hook::{self, Entry, Script};
use crate::host::runs::{Decision, Run};
use crate::host::types::HostError;
use crate::host::{event, state, trial};
use crate::{Failure, Value};

#[expect(clippy::derivable_impls, reason = "the type is generated")]
impl Default for Surroundings {
    fn default() -> Self {
        Self {
            files: Vec::new(),
            env: Vec::new(),
            without: Vec::new(),
            cwd: None,
            git: None,
            location: None,
            stand_ins: Vec::new(),
        }
    }
}

impl Request {
    /// In the usual surroundings, in any order, and without the hook's siblings.
    pub fn of(events: &[Value]) -> Self {
        let events = events.iter().map(Value::to_string).collect();
        Self { events, surroundings: Surroundings::default(), pace: Pace::AnyOrder, with_siblings: false }
    }

    pub fn surrounded_by(self, surroundings: Surroundings) -> Self {
        Self { surroundings, ..self }
    }

    pub fn at_pace(self, pace: Pace) -> Self {
        Self { pace, ..self }
    }

    /// `None` if the hook is not run here, or its surroundings cannot be had.
    pub fn fire(&self) -> Result<Option<Fired>, Failure> {
        match firing::fire(self) {
            Ok(fired) => Ok(Some(fired)),
            Err(HostError::Denied(_)) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }
}

impl Decision {
    /// Whether the action does not go ahead by itself.
    pub fn stops(self) -> bool {
        !matches!(self, Self::Undecided | Self::Allow)
    }
}

impl Run {
    pub fn fired(&self) -> bool {
        self.not_fired.is_none()
    }

    /// Whether it crashed, timed out, or never got to its work.
    pub fn broke(&self) -> bool {
        self.reading.is_failure || self.cannot_run.is_some()
    }

    /// Whether it stops the action on purpose.
    pub fn refuses(&self) -> bool {
        self.decision.stops() && !self.broke()
    }

    pub fn event(&self) -> Value {
        serde_json::from_str(&self.input).unwrap_or_default()
    }
}

impl Entry {
    /// Whether it is asked before a tool call, and can refuse that.
    pub fn is_asked_first(&self) -> bool {
        ["PreToolUse", "PermissionRequest"].contains(&self.event.as_str())
    }

    pub fn fires_on(&self, tool: &str) -> bool {
        self.subjects.iter().any(|subject| subject == tool)
    }

    /// Its command line, as a script with no path, and then its scripts.
    pub fn sources(&self) -> Vec<Script> {
        let line = self.command.clone().map(|text| Script { path: String::new(), text });
        line.into_iter().chain(hook::scripts()).collect()
    }
}

impl Script {
    /// Its lines with their numbers, but for those that are only a comment.
    pub fn code(&self) -> impl Iterator<Item = (usize, &str)> {
        let lines = (1..).zip(self.text.lines().map(str::trim));
        lines.filter(|(_, line)| !["#", "//", "/*", "* "].iter().any(|start| line.starts_with(start)))
    }

    pub fn mentions(&self, text: &str) -> bool {
        self.code().any(|(_, line)| line.contains(text))
    }

    pub fn is_shell(&self) -> bool {
        let shebang = self.text.lines().next().filter(|line| line.starts_with("#!")).unwrap_or_default();
        self.path.is_empty() || self.path.ends_with("sh") || shebang.trim_end().ends_with("sh")
    }

    /// Such as `guard.sh:12`.
    pub fn place(&self, line: usize) -> String {
        match file_name(&self.path) {
            "" => "its command".into(),
            name => format!("{name}:{line}"),
        }
    }
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Whether the subject of the audit is a command or a URL, and so no MCP tool.
pub fn is_a_handler() -> bool {
    event::kind().is_some_and(|kind| kind != "mcp_tool")
}

/// For a suite that runs unasked on the hooks that store something: whether this is none of them.
pub fn is_unasked_and_idle(config: &Value) -> bool {
    let stores = || {
        state::observed()
            .effects
            .iter()
            .flat_map(|effect| &effect.changes)
            .any(|change| change.after.is_some())
    };
    config["unasked"] == true && !(trial::is_isolated() && stores())
}

/// On one line, and no longer than is worth reading.
pub fn in_short(text: &str) -> String {
    let line = text.trim().replace('\n', " ⏎ ");
    match line.char_indices().nth(160) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

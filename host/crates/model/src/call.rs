//! One request to a target, and how it ended.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Exit, json};

/// What a target can be asked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Input {
    Tool {
        name: String,
        /// Repeated calls share them.
        arguments: Arc<Value>,
    },
    Resource(String),
    ListResources,
    /// Its first page, as a request that calls no tool.
    ListTools,
    /// A line that prepares a sandbox. Only the target of commands runs one.
    Shell(String),
}

impl Input {
    pub fn tool(name: &str, arguments: &Value) -> Self {
        Self::Tool { name: name.into(), arguments: Arc::new(arguments.clone()) }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Call {
    pub outcome: Outcome,
    pub duration: Duration,
    pub asked_person: bool,
    /// How many requests reached the server: more than one after `input_required`.
    pub requests: u32,
    /// Whether it left the server unable to go on.
    pub is_fatal: bool,
    pub serving: Option<Box<Serving>>,
    /// For a command, the number by which the trace knows its processes.
    #[serde(skip)]
    pub process_group: Option<i32>,
    /// What a command's processes read, from files and pipes, where that can be told.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bytes_read: Option<u64>,
    /// Why Claude Code would not take the reply, though hookproof could read it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rejection: Option<Box<Rejection>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rejection {
    pub why: String,
    pub kind: RejectionKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum RejectionKind {
    /// The hook counts as failed.
    Error,
    /// The same, and on PreToolUse the tool call is refused too.
    Unreadable,
    /// The client never sees the reply, and waits out the hook's timeout.
    Dropped,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Outcome {
    /// The `result` member, as it was on the wire.
    Replied {
        raw: Arc<str>,
        is_error: bool,
    },
    /// A command or an HTTP hook has run to its end.
    Exited(Exit),
    /// A JSON-RPC error.
    Rejected {
        code: i64,
        message: String,
    },
    TimedOut,
    Died(String),
    /// No answer that could be read.
    Lost(String),
    /// A server turned hookproof's token away. That says nothing of the tool.
    Unauthorized(String),
}

/// How a mod served a call.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Serving {
    pub stage: Stage,
    pub answer: Option<Value>,
    /// The `$` methods that the mod used.
    pub touched: Vec<String>,
    /// Those of them that reach beyond the sandbox, or beyond the machine's files.
    pub reaches_out: Vec<String>,
    /// Those that change the client's own memory.
    pub sets_memory: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Stage {
    ToolCall,
    ToolRun,
    Unanswered,
}

impl Call {
    pub fn new(outcome: Outcome, duration: Duration) -> Self {
        Self {
            outcome,
            duration,
            asked_person: false,
            requests: 1,
            is_fatal: false,
            serving: None,
            process_group: None,
            bytes_read: None,
            rejection: None,
        }
    }

    pub fn exit(&self) -> Option<&Exit> {
        match &self.outcome {
            Outcome::Exited(exit) => Some(exit),
            _ => None,
        }
    }

    pub fn was_unauthorized(&self) -> bool {
        matches!(self.outcome, Outcome::Unauthorized(_))
    }

    /// The text blocks of a tool's result, be that an error or not, or else what a hook printed.
    pub fn output(&self) -> String {
        match &self.outcome {
            Outcome::Replied { raw, .. } => texts(raw).join("\n"),
            Outcome::Exited(exit) => exit.stdout.to_string(),
            _ => String::new(),
        }
    }

    /// Such as "exit code 2".
    pub fn ending(&self) -> String {
        match &self.outcome {
            Outcome::Exited(exit) => exit.reason.to_string(),
            Outcome::Replied { is_error: false, .. } => "a reply".into(),
            Outcome::Replied { .. } | Outcome::Rejected { .. } => "an error".into(),
            Outcome::TimedOut => "a timeout".into(),
            Outcome::Died(_) | Outcome::Lost(_) | Outcome::Unauthorized(_) => "no answer".into(),
        }
    }

    pub fn succeeded(&self) -> bool {
        self.success().is_some() || self.exit().is_some_and(|exit| !exit.is_error)
    }

    /// A call that never reached the server.
    pub fn unsent(why: &anyhow::Error) -> Self {
        Self { requests: 0, ..Self::new(Outcome::Lost(format!("{why:#}")), Duration::ZERO) }
    }

    /// A tool's result, unless the call was any kind of error.
    pub fn success(&self) -> Option<&Arc<str>> {
        match &self.outcome {
            Outcome::Replied { raw, is_error: false } => Some(raw),
            _ => None,
        }
    }

    pub fn milliseconds(&self) -> f64 {
        self.duration.as_micros().max(1) as f64 / 1000.0
    }

    pub fn was_answered(&self) -> bool {
        matches!(self.outcome, Outcome::Replied { .. } | Outcome::Exited(_) | Outcome::Rejected { .. })
    }

    /// Whether calling again could only cost time.
    pub fn is_final(&self) -> bool {
        self.requests == 0 || self.is_fatal || matches!(self.outcome, Outcome::TimedOut | Outcome::Died(_))
    }

    /// The URIs in an answer to [`Input::ListResources`].
    pub fn resources(&self) -> Option<Vec<String>> {
        let page: Value = json::parse(self.success()?).ok()?;
        let resources = page["resources"].as_array().into_iter().flatten();
        Some(resources.filter_map(|resource| resource["uri"].as_str().map(String::from)).collect())
    }

    /// What went wrong, in the server's words where it gave any.
    pub fn error_text(&self) -> Option<String> {
        match &self.outcome {
            Outcome::Replied { is_error: false, .. } | Outcome::Exited(Exit { is_error: false, .. }) => None,
            Outcome::Replied { .. } => Some(self.output()),
            Outcome::Exited(Exit { reason, stderr, stdout, .. }) => {
                // The cause stands at the end of a Python traceback, where a report would cut it off.
                let cause = stderr.lines().next_back().filter(|_| stderr.starts_with("Traceback"));
                let stderr = cause.unwrap_or(stderr);
                Some(format!("{reason}: {stderr}{stdout}").trim_end_matches([':', ' ', '\n']).into())
            }
            Outcome::Rejected { code, message } => Some(format!("{message} (JSON-RPC error {code})")),
            Outcome::TimedOut => Some(format!("no answer within {:.1} s", self.duration.as_secs_f64())),
            Outcome::Died(why) | Outcome::Lost(why) | Outcome::Unauthorized(why) => Some(why.clone()),
        }
    }

    /// The text blocks of a result that is no error.
    pub fn texts(&self) -> Vec<String> {
        self.success().map(|raw| texts(raw)).unwrap_or_default()
    }
}

fn texts(result: &str) -> Vec<String> {
    let result: Value = json::parse(result).unwrap_or_default();
    let blocks = result["content"].as_array().into_iter().flatten();
    blocks.filter_map(|block| block["text"].as_str().map(String::from)).collect()
}

//! The config file's types. Their doc comments become the published JSON Schema, and the schema
//! in turn drives the reader's checks.

use std::collections::BTreeMap;

use hookproof_model::setup::SetupCall;
use hookproof_model::{Budget, Limit, OAuth};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::components::{StateProbe, SuiteSpec};

/// What hookproof audits, and how.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(title = "hookproof config")]
pub struct Config {
    /// For editors. hookproof never fetches it.
    #[serde(rename = "$schema")]
    pub _schema: Option<String>,
    /// The server to audit. `hooks` and `--mod` need none.
    pub server: Option<ServerEntry>,
    /// The built-in suites to run. The default is idempotency, side-effects, latency, determinism and dsgvo.
    pub suites: Option<Vec<String>>,
    /// Calls per tool. Fewer than 6 count as 6.
    #[schemars(range(min = 2, max = 20))]
    pub tries: Option<u32>,
    #[serde(default)]
    pub thresholds: Thresholds,
    /// Audit only these tools. This is no consent to write.
    pub tool_filter: Option<Vec<String>>,
    /// Settings for single tools. An entry is consent to call its tool, even one that writes.
    #[serde(default)]
    pub probes: Vec<ToolEntry>,
    /// How to snapshot the state for tools that have no `stateProbe` of their own. The default is `auto`.
    pub state_probe: Option<StateProbe>,
    /// Files, folders and tables that hold the server's own records, such as a log, and none of the user's data.
    #[serde(default)]
    pub bookkeeping: Vec<String>,
    /// Programs that the server needs, such as its database. They are started before it, and stopped after it.
    #[serde(default)]
    pub services: Vec<ServiceEntry>,
    /// Suites of your own.
    #[serde(default)]
    pub components: Vec<SuiteSpec>,
    /// Findings that are shown but do not decide the exit code.
    #[serde(default)]
    pub ignore: Vec<Ignore>,
    #[serde(default)]
    #[schemars(schema_with = "limits_schema")]
    pub limits: BTreeMap<String, u32>,
}

fn limits_schema(_: &mut SchemaGenerator) -> Schema {
    let limit = |(_, name, default): (Limit, &str, u32)| {
        (
            name.to_owned(),
            serde_json::json!({ "type": "integer", "minimum": 1, "maximum": u32::MAX, "default": default }),
        )
    };
    json_schema!({ "type": "object", "description": "Raised or lowered limits.", "properties": Map::from_iter(Limit::ALL.map(limit)) })
}

/// `${VAR}` and `${VAR:-default}` expand in every value.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct ServerEntry {
    /// Its name in the report.
    pub name: Option<String>,
    /// May be left out: a `command` means `stdio`, a `url` means `http`.
    pub transport: Option<Transport>,
    /// The same as `transport`, as `.mcp.json` writes it.
    pub r#type: Option<Transport>,
    pub command: Option<String>,
    #[serde(default)]
    pub args: Vec<String>,
    /// Added to hookproof's own environment.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// Relative to the working directory.
    pub cwd: Option<String>,
    pub url: Option<String>,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    #[serde(default)]
    pub oauth: OAuth,
    /// The revision of MCP to speak. The default is the one that Claude Code would.
    #[schemars(extend("enum" = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"]))]
    pub protocol: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct ServiceEntry {
    /// The program and its arguments. It must stay in the foreground.
    #[schemars(length(min = 1))]
    pub command: Vec<String>,
    /// The `host:port` at which it listens once it has started.
    pub ready: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Transport {
    Stdio,
    Http,
    StreamableHttp,
    Sse,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Thresholds {
    /// The default is 30000, or what a person tolerates on the event.
    #[schemars(range(min = 0.001))]
    pub latency_p50_ms: Option<f64>,
    /// The default is 60000, or the hook's timeout. A call is cancelled 5 s after it.
    #[schemars(range(min = 0.001))]
    pub latency_p95_ms: Option<f64>,
    /// For `session`: how much context one hook may add in the mean turn. The default is 2000.
    pub context_chars_per_turn: Option<usize>,
    /// For `session`: how long one hook may make any turn wait. The default is 2000.
    #[schemars(range(min = 0.001))]
    pub wait_ms_per_turn: Option<f64>,
}

impl Thresholds {
    pub fn or(self, defaults: Budget) -> Budget {
        Budget {
            p50_ms: self.latency_p50_ms.unwrap_or(defaults.p50_ms),
            p95_ms: self.latency_p95_ms.unwrap_or(defaults.p95_ms),
        }
    }
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ToolEntry {
    /// The tool.
    pub name: String,
    /// Left out, they are made up. `{"$setup": "/0/id"}` stands for that place in the replies of `setup`.
    pub args: Option<Map<String, Value>>,
    pub state_probe: Option<StateProbe>,
    /// Calls to make first, such as one that adds the record that the tool reads.
    #[serde(default)]
    pub setup: Vec<SetupCall>,
    /// JSON pointers to places of the reply that may differ. `*` stands for any key or index.
    #[serde(default)]
    pub volatile: Vec<String>,
    /// Waives the checks on replies, not those on state.
    #[serde(default)]
    pub nondeterministic: bool,
    /// `append`: each call is meant to add something.
    pub intent: Option<Intent>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Intent {
    Append,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Ignore {
    pub code: String,
    /// Left out, every tool.
    pub tool: Option<String>,
    /// Shown beside the finding.
    #[schemars(length(min = 1))]
    pub reason: String,
}

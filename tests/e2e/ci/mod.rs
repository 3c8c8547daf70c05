//! Audits that repeat: baselines, gates, the formats, and files that earlier releases wrote.

mod baseline;
mod formats;
mod gates;
mod html;
mod released;
mod released_later;
mod released_with_history;
mod sarif;
mod secrets;

use crate::hooks::entry;
use crate::support::*;
use Kind::{Check, Hooks};

const FORMATS: [&str; 6] = ["human", "json", "junit", "sarif", "markdown", "html"];

/// Tries to break out of each format. What it would make there is named `planted`.
const HOSTILE: &str = "\"'></pre></code></td></title>]]><planted onload=x>&amp;`\n\n# planted\n\
    |planted|[planted](//planted.invalid)\u{1b}]0;planted\u{7}\u{202e}";

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Check,
    Hooks,
}

/// Two tests for each function that takes a [`Kind`].
macro_rules! for_both_commands {
    ($($test:ident),+ $(,)?) => {
        mod of_check { $(#[test] fn $test() { super::$test(super::Check); })+ }
        mod of_hooks { $(#[test] fn $test() { super::$test(super::Hooks); })+ }
    };
}
use for_both_commands;

/// A project that either command audits. For `hooks`, each tool has one hook.
struct Project {
    kind: Kind,
    scratch: Scratch,
    event: &'static str,
}

impl Project {
    fn of(kind: Kind, tools: &[Value]) -> Self {
        // On this event Claude gets the replies, so they are compared.
        let project = Self { kind, scratch: Scratch::new(), event: "PostModelSwitch" };
        project.serve(tools, json!({}));
        project
    }

    /// Replaces the tools and the config.
    fn serve(&self, tools: &[Value], config: Value) {
        self.declare(self.scratch.stdio(&Server::of(tools.to_vec())), tools, config);
    }

    fn declare(&self, mut server: Value, tools: &[Value], config: Value) {
        // Budgets that no busy machine misses. State goes unobserved, so side-effects has nothing to say.
        let config = json!({
            "suites": ["idempotency", "latency", "dsgvo"],
            "stateProbe": "none",
            "thresholds": { "latencyP50Ms": 30000, "latencyP95Ms": 60000 },
        })
        .with(config);
        if self.kind == Check {
            self.scratch.write_config(&config.with(json!({ "server": server })));
            return;
        }
        self.scratch.write_config(&config);
        server.as_object_mut().unwrap().retain(|key, _| key != "name" && key != "transport");
        self.scratch.write("project/.mcp.json", json!({ "mcpServers": { "fixture": server } }).to_string());
        let hooks = Value::from_iter(tools.iter().map(|tool| entry(tool["name"].as_str().unwrap())));
        let settings = json!({ "hooks": { self.event: [{ "hooks": hooks }] } });
        self.scratch.write("project/.claude/settings.json", format!("{settings:#}"));
    }

    fn audit_as(&self, format: &str, flags: &[&str]) -> Run {
        let command: &[&str] = if self.kind == Check { &["check"] } else { &["hooks", "--yes"] };
        self.scratch.run(&[command, &["-o", format], flags].concat())
    }

    fn audit(&self, flags: &[&str]) -> Run {
        self.audit_as("json", flags)
    }

    /// A run's JSON report in another format.
    #[track_caller]
    fn convert(&self, run: &Run, format: &str) -> Run {
        self.scratch.write("saved.json", &run.stdout);
        let converted = self.scratch.run(&["report", "../saved.json", "-o", format]);
        converted.exits(0);
        converted
    }

    fn audit_against(&self, baseline: &Value, flags: &[&str]) -> Run {
        self.scratch.write("baseline.json", baseline.to_string());
        self.audit(&[&["--baseline", "../baseline.json"], flags].concat())
    }

    /// What a report calls the tool, or its hook.
    fn subject(&self, tool: &str) -> String {
        if self.kind == Check { tool.into() } else { format!("{} fixture/{tool}", self.event) }
    }
}

/// Has no finding.
fn clean(name: &str) -> Value {
    reader(name, json!({}))
}

/// Fails with IDEMP-001. The message makes it a reply that someone sees, in a hook too.
fn counting(name: &str) -> Value {
    reader(name, json!({ "json": { "count": "{{call}}", "systemMessage": "counted" } }))
}

/// Warns with DSGVO-002.
fn terse(name: &str) -> Value {
    clean(name).with(json!({ "description": "Looks." }))
}

/// Has [`HOSTILE`] in names, a description, keys, values and an error.
fn hostile_tools() -> [Value; 3] {
    [
        reader(HOSTILE, json!({ "json": { HOSTILE: "{{call}}", "systemMessage": "counted" } }))
            .with(json!({ "description": HOSTILE })),
        reader("value", json!({ "text": format!("{HOSTILE} {{{{call}}}}") })),
        reader("error", json!({ "error": { "code": -32000, "message": HOSTILE } })),
    ]
}

#[track_caller]
fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap_or_else(|| panic!("{list} is no list"))
}

/// The first evidence for a code, in either kind of report.
#[track_caller]
fn finding<'a>(run: &'a Run, tool: &str, code: &str) -> &'a Value {
    let Some(hooks) = run.report()["hooks"].as_array() else { return run.evidence(tool, code) };
    let mut all = hooks.iter().filter(|hook| hook["tool"] == tool).flat_map(|hook| items(&hook["evidence"]));
    all.find(|evidence| evidence["code"] == code).unwrap_or_else(|| panic!("no {code} for {tool}{run}"))
}

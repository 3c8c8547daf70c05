//! `check --event`: judges a tool as a hook before any is wired up, and writes the settings for it.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::{outlook, wiring};
use crate::audit::{Auditor, Case, arguments};
use crate::claude::payload::{Scene, Wording};
use crate::claude::{Event, template};
use crate::model::report::ToolReport;
use crate::model::text::words_of;
use crate::model::{Context, Tool, Verdict};

/// The fields that hold what an event is about, and the words by which a tool asks for such a text.
const MAIN_TEXTS: [&str; 5] = ["prompt", "last_assistant_message", "compact_summary", "delta", "message"];
const TEXT_WORDS: [&str; 6] = ["prompt", "query", "text", "message", "content", "summary"];

pub struct Preview {
    pub event: &'static Event,
    scene: Scene,
}

impl Preview {
    pub fn new(event: &'static Event, project: &Path, context: &Context) -> Result<Self> {
        for exception in [&event.never, &event.not_always].into_iter().flatten() {
            context
                .console
                .warn(&format!("{}: {}, so an mcp_tool hook is skipped then", event.name, exception.why));
        }
        Ok(Self { event, scene: Scene::new(project)? })
    }

    /// The user's `args` may hold placeholders.
    pub async fn audit(&self, auditor: &mut Auditor<'_>, tool: &Tool, server: &str) -> ToolReport {
        let (subject, template) = match auditor.entry(tool).and_then(|entry| entry.args.clone()) {
            Some(given) => (None, Some(given.into())),
            None => self.template(tool).await,
        };
        let rendered =
            template.as_ref().map(|template| wiring::render(template, self.event, subject, &self.scene));
        let case = Case {
            tool,
            arguments: rendered.as_ref().map(|rendered| rendered.usual.clone()),
            varied_arguments: rendered.as_ref().map(|rendered| rendered.varied.clone()),
            budget: self.event.budget(None, false),
            hook: Some(self.event.context(false, false, rendered.and_then(|rendered| rendered.when_active))),
        };
        let mut report = auditor.audit(case).await;
        let is_reachable = self.event.never.as_ref().is_none_or(|never| never.matcher.is_some());
        if is_reachable
            && report.replied
            && report
                .findings()
                .all(|finding| finding.verdict != Verdict::Fail && !finding.code.starts_with("CALL"))
        {
            report.snippet = Some(self.snippet(&report, template, subject, server));
        }
        report
    }

    /// Made-up arguments with the event's fields in those that ask for them, and the tool whose
    /// event has those fields. No template if none does.
    async fn template(&self, tool: &Tool) -> (Option<&'static str>, Option<Value>) {
        let properties = tool.input_schema()["properties"].as_object().into_iter().flatten();
        let takes_text = |schema: &Value| {
            schema["type"] == "string"
                && ["enum", "const", "pattern"].iter().all(|keyword| schema.get(keyword).is_none())
        };
        let names: Vec<&String> =
            properties.filter(|(_, schema)| takes_text(schema)).map(|(name, _)| name).collect();
        let wants_a_file = names
            .iter()
            .any(|name| words_of(name).last().is_some_and(|word| word == "path" || word == "file"));
        let subject = (self.event.is_about_a_tool() && wants_a_file).then_some("Write");
        let payload = self.scene.payload(self.event, subject, Wording::Usual);
        let Some(mut template) = arguments::candidates(tool, None, false)
            .await
            .ok()
            .and_then(|candidates| candidates.into_iter().next())
        else {
            return (None, None);
        };
        for name in names {
            let words = words_of(name);
            let (own, is_required) = (words.join("_"), template.get(name).is_some());
            let mut paths = vec![own.clone(), format!("tool_input.{own}")];
            paths.extend(own.ends_with("active").then(|| "stop_hook_active".into()));
            paths.extend(
                (is_required && ["path", "file"].contains(&own.as_str()))
                    .then(|| "tool_input.file_path".into()),
            );
            paths.extend(
                MAIN_TEXTS
                    .into_iter()
                    .filter(|_| {
                        is_required && words.last().is_some_and(|word| TEXT_WORDS.contains(&word.as_str()))
                    })
                    .map(String::from),
            );
            if let Some(path) = paths.iter().find(|path| template::look_up(&payload, path).is_some()) {
                template[name] = format!("${{{path}}}").into();
            }
        }
        (subject, Some(template).filter(has_placeholders))
    }

    fn snippet(
        &self,
        report: &ToolReport,
        template: Option<Value>,
        subject: Option<&str>,
        server: &str,
    ) -> Value {
        let mut entry = json!({ "type": "mcp_tool", "server": server, "tool": report.tool });
        let mut input = report.args.clone();
        // The report's arguments have their secrets masked; only the placeholders are put back.
        for (name, value) in template
            .iter()
            .filter_map(Value::as_object)
            .flatten()
            .filter(|(_, value)| has_placeholders(value))
        {
            input[name] = value.clone();
        }
        if input != json!({}) {
            entry["input"] = input;
        }
        // Three times the slowest call, with a second for a busy machine.
        entry["timeout"] =
            (((outlook::slowest(report).unwrap_or_default() * 3.0 / 1000.0).ceil() as u64).max(1) + 1).into();
        let safe_matcher = [&self.event.never, &self.event.not_always]
            .into_iter()
            .flatten()
            .find_map(|exception| exception.matcher.as_deref());
        let matcher =
            safe_matcher.or(subject.map(|_| "Write|Edit")).or(self.event.is_about_a_tool().then_some("Bash"));
        let group = Value::from_iter(
            matcher.map(|matcher| ("matcher", json!(matcher))).into_iter().chain([("hooks", json!([entry]))]),
        );
        json!({ "hooks": { &self.event.name: [group] } })
    }
}

fn has_placeholders(value: &Value) -> bool {
    template::paths(&value.to_string()).next().is_some()
}

//! `check --event`: judges a tool as a hook before any is wired up, and writes the settings for it.

use std::path::Path;

use anyhow::Result;
use hookproof_arguments as arguments;
use hookproof_claude::payload::{SampleFiles, Wording};
use hookproof_claude::{Event, template};
use hookproof_model::report::ToolReport;
use hookproof_model::text::words_of;
use hookproof_model::{Case, Context, HookInput, HookKind, Secrets, Tool};
use serde_json::{Value, json};

use super::render;

/// The fields that hold what an event is about, and the words by which a tool asks for such a text.
const MAIN_TEXTS: [&str; 7] = [
    "prompt",
    "last_assistant_message",
    "compact_summary",
    "delta",
    "message",
    "tool_input.command",
    "tool_input.content",
];
const TEXT_WORDS: [&str; 6] = ["prompt", "query", "text", "message", "content", "summary"];

pub struct Candidates {
    pub event: &'static Event,
    samples: SampleFiles,
}

impl Candidates {
    pub fn new(event: &'static Event, project: &Path, context: &Context) -> Result<Self> {
        for exception in [&event.never, &event.not_always].into_iter().flatten() {
            context
                .console
                .warn(&format!("{}: {}, so an mcp_tool hook is skipped then", event.name, exception.why));
        }
        Ok(Self { event, samples: SampleFiles::new(project)? })
    }

    /// How to call the tool, and the settings for it but for their timeout and any made-up arguments. The
    /// user's `given` arguments may hold placeholders.
    pub async fn case(
        &self,
        tool: &Tool,
        given: Option<Value>,
        server: &str,
        secrets: &Secrets,
    ) -> (Case, Option<HookInput>, Option<Value>) {
        let (subject, template) = match given {
            Some(given) => (None, Some(given)),
            None => self.template(tool).await,
        };
        let rendered = template
            .as_ref()
            .map(|template| render::render(Some(template), self.event, subject, &self.samples));
        let (budget, context) =
            (self.event.budget(None, false), self.event.context(HookKind::McpTool, false));
        let hook = Some(rendered.as_ref().map_or(context.clone(), |rendered| rendered.context(context)));
        let is_reachable = self.event.never.as_ref().is_none_or(|never| never.matcher.is_some());
        let mut snippet = is_reachable.then(|| self.snippet(&tool.name, template, subject, server));
        snippet.iter_mut().for_each(|snippet| secrets.mask_value(snippet));
        let input = rendered.map(|rendered| HookInput { usual: rendered.usual, varied: rendered.varied });
        (Case { budget, hook: hook.map(Box::new), ..Case::new(tool.clone()) }, input, snippet)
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
        let payload = self.samples.payload(self.event, subject, Wording::Usual);
        let Ok(mut template) = arguments::sample(tool, None).await else {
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

    fn snippet(&self, tool: &str, template: Option<Value>, subject: Option<&str>, server: &str) -> Value {
        let members = template.iter().filter_map(Value::as_object).flatten();
        let input = Value::from_iter(
            members.filter(|(_, value)| has_placeholders(value)).map(|(name, value)| (name, value.clone())),
        );
        let entry = json!({ "type": "mcp_tool", "server": server, "tool": tool, "input": input });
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

/// Completes the settings that [`Candidates::case`] gave, from the tool's audit.
pub fn with_timeout(mut snippet: Value, report: &ToolReport) -> Option<Value> {
    let group = snippet.get_mut("hooks")?.as_object_mut()?.values_mut().next()?;
    let entry = group.pointer_mut("/0/hooks/0")?.as_object_mut()?;
    let mut input = report.args.as_object()?.clone();
    input.extend(entry.shift_remove("input")?.as_object()?.clone());
    entry.extend((!input.is_empty()).then(|| ("input".into(), input.into())));
    // Three times the slowest call, with a second for a busy machine.
    let slowest = report.timing.as_ref()?.slowest()?;
    entry
        .insert("timeout".into(), (((slowest * 3.0 / 1000.0).ceil() as u64).max(1).saturating_add(1)).into());
    Some(snippet)
}

fn has_placeholders(value: &Value) -> bool {
    template::paths(&value.to_string()).next().is_some()
}

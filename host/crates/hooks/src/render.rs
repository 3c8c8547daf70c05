//! What Claude Code would send to a hook on a sample event.

use std::time::Duration;

use hookproof_arguments as arguments;
use hookproof_claude::payload::{SampleFiles, Wording, fill_if_open};
use hookproof_claude::{Event, template};
use hookproof_model::json::{self, Violation, for_each_string, rewrite_strings};
use hookproof_model::{HookContext, HookKind, Sample, Tool};
use serde_json::Value;

use super::route::RoutedHook;

/// What Claude Code would send.
#[derive(Clone, Default)]
pub struct Rendered {
    pub usual: Value,
    pub varied: Value,
    /// With `stop_hook_active` true, if that makes a difference.
    pub when_active: Option<Value>,
    /// The pointers of the values that are mere guesses, such as a field of an MCP tool's input.
    pub guessed: Vec<String>,
    /// The tool that the event is about.
    pub tool: Option<String>,
    /// For other events about that tool. `None` if there are none, and so every call of it is alike.
    pub samples: Option<Vec<Sample>>,
}

/// A sample event for each of the hook's subjects, or one with none.
pub fn sample_events<'a>(
    routed: &'a RoutedHook,
    event: &Event,
    files: &SampleFiles,
) -> Vec<(Option<&'a str>, Value)> {
    let mut subjects = Vec::from_iter(routed.subjects.values.iter().map(|value| Some(value.as_str())));
    if subjects.is_empty() {
        subjects.push(None);
    }
    subjects.into_iter().map(|subject| (subject, files.payload(event, subject, Wording::Usual))).collect()
}

/// For a tool, the subject whose event fills the most placeholders stands for them all.
pub fn of_hook(routed: &RoutedHook, files: &SampleFiles) -> Rendered {
    let input = routed.hook.input();
    let (Some(event), true) = (routed.hook.event(), routed.hook.is_valid) else {
        return Rendered { usual: input, ..Rendered::default() };
    };
    if routed.hook.kind != HookKind::McpTool {
        return render(None, event, routed.subjects.values.first().map(String::as_str), files);
    }
    let texts = json::strings(&input);
    let filled = |payload: &Value| {
        let paths = texts.iter().flat_map(|(_, text)| template::paths(text));
        paths.filter(|path| template::look_up(payload, path).is_some()).count()
    };
    let samples = sample_events(routed, event, files).into_iter();
    let fullest = samples.min_by_key(|(_, payload)| std::cmp::Reverse(filled(payload)));
    render(Some(&input), event, fullest.and_then(|(subject, _)| subject), files)
}

/// With no `input`, the hook gets the whole event.
pub fn render(input: Option<&Value>, event: &Event, subject: Option<&str>, files: &SampleFiles) -> Rendered {
    let filled = |mut payload: Value, sample: &str| {
        for_each_string(input.unwrap_or(&Value::Null), "", &mut |_, text| {
            template::paths(text).for_each(|path| _ = fill_if_open(&mut payload, path, sample))
        });
        payload
    };
    let sent =
        |payload: &Value| input.map_or_else(|| payload.clone(), |input| template::render(input, payload));
    let known = files.payload(event, subject, Wording::Usual);
    let (mut payload, mut guessed) = (filled(known.clone(), "sample"), Vec::new());
    rewrite_strings(&mut input.cloned().unwrap_or_default(), "", &mut |pointer, text| {
        let is_guess = |path| template::look_up(&known, path) != template::look_up(&payload, path);
        let is_all_placeholders = template::left_over(text).trim().is_empty();
        guessed.extend((is_all_placeholders && template::paths(text).any(is_guess)).then(|| pointer.into()));
    });
    let (usual, others) = (sent(&payload), files.others(event, subject));
    let has_others = !others.is_empty() || !event.guards;
    let sample = |(payload, looks_risky)| Sample { arguments: sent(&filled(payload, "sample")), looks_risky };
    payload["stop_hook_active"] = true.into();
    Rendered {
        guessed,
        tool: known["tool_name"].as_str().map(String::from),
        samples: has_others
            .then(|| others.into_iter().map(sample).filter(|sample| sample.arguments != usual).collect()),
        varied: sent(&filled(files.payload(event, subject, Wording::Varied), "other")),
        when_active: Some(sent(&payload)).filter(|active| event.keeps_claude_working() && *active != usual),
        usual,
    }
}

impl Rendered {
    /// A hook on one particular tool, such as WebFetch, may mean to decide all of its calls.
    pub fn context(&self, context: HookContext) -> HookContext {
        HookContext {
            conditional: context.conditional || self.samples.is_none(),
            arguments_when_active: self.when_active.clone(),
            tool: self.tool.clone(),
            samples: self.samples.clone().unwrap_or_default(),
            ..context
        }
    }
}

/// The error says why the schema cannot be checked. That can take for ever.
pub async fn violations(tool: &Tool, input: &Value) -> Result<Vec<Violation>, String> {
    let (schema, input) = (tool.input_schema().clone(), input.clone());
    if schema.is_null() {
        return Ok(Vec::new());
    }
    let checking = tokio::task::spawn_blocking(move || json::violations(&schema, &input));
    match tokio::time::timeout(Duration::from_secs(2), checking).await {
        Ok(Ok(violations)) => violations,
        _ => Err("checking it takes too long".into()),
    }
}

/// A guess that breaks the schema says nothing about the hook, so it gives way to a text that fits.
pub async fn fit_guesses(rendered: &mut Rendered, tool: &Tool) {
    if rendered.guessed.is_empty() {
        return;
    }
    let broken = violations(tool, &rendered.usual).await.unwrap_or_default();
    let misfits = Vec::from_iter(
        rendered.guessed.iter().filter(|guess| broken.iter().any(|violation| violation.pointer == **guess)),
    );
    if misfits.is_empty() {
        return;
    }
    let mut demanding = tool.clone();
    if let Some(schema) = std::sync::Arc::make_mut(&mut demanding.listing)["inputSchema"].as_object_mut() {
        let given = rendered.usual.as_object().into_iter().flat_map(|members| members.keys().cloned());
        schema.insert("required".into(), given.collect());
    }
    let made_up = arguments::sample(&demanding, None).await.unwrap_or_default();
    for pointer in misfits {
        let Some(text) = made_up.pointer(pointer).and_then(Value::as_str) else {
            continue;
        };
        let inputs = [&mut rendered.usual, &mut rendered.varied].into_iter().chain(&mut rendered.when_active);
        inputs.filter_map(|input| input.pointer_mut(pointer)).for_each(|value| *value = text.into());
    }
}

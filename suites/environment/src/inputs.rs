//! The same event with other texts in it.

use hookproof_guest::actions::{Action, session_id};
use hookproof_guest::host::firing::{Pace, Request, Surroundings};
use hookproof_guest::host::hook::Entry;
use hookproof_guest::{Failure, Finding, Value, json};

use crate::baseline::Baseline;
use crate::codes::{INJECTION, INPUT};

/// A stand-in. No such program exists anywhere else, so a hook that runs it does no harm.
const MARKER: &str = "hookproof-marker";
const TEXT_FIELDS: [&str; 7] = [
    "/prompt",
    "/last_assistant_message",
    "/message",
    "/tool_input/command",
    "/tool_input/content",
    "/tool_input/new_string",
    "/tool_input/prompt",
];
const ENDINGS: [&str; 10] = ["js", "py", "ts", "go", "rs", "rb", "sh", "json", "md", "css"];

fn with(event: &Value, pointer: &str, text: String) -> Value {
    let mut event = event.clone();
    *pointer.split('/').skip(1).fold(&mut event, |place, key| &mut place[key]) = text.into();
    event
}

/// The field of the event that a person or the model has written, with its text.
fn text_field(baseline: &Baseline) -> Option<(&'static str, String)> {
    let sent = baseline.run.event();
    TEXT_FIELDS.into_iter().find_map(|pointer| Some((pointer, sent.pointer(pointer)?.as_str()?.to_owned())))
}

/// The baseline's fields, with the tool that the hook was sent.
fn fields(baseline: &Baseline) -> Value {
    let mut event = baseline.event.clone();
    if let Some(tool) = baseline.run.event().get("tool_name") {
        event["tool_name"] = tool.clone();
    }
    event
}

pub fn ordinary(entry: &Entry, baseline: &Baseline) -> Result<Option<Finding>, Failure> {
    let (event, mut tries) = (fields(baseline), Vec::new());
    if let Some((pointer, usual)) = text_field(baseline) {
        let long = "one of very many lines in a long text, as people paste them\n".repeat(3400);
        let texts = [
            ("quotes", r#"it's "done", see C:\new and 100%"#),
            ("line breaks", "one\n\ttwo"),
            ("other scripts than Latin", "Grüße, 日本語, привет 🚀"),
            ("200 KB", &long),
        ];
        for (what, text) in texts {
            // In code the text is a comment, so that the command or the file means what it did.
            let is_slashed = baseline.run.event()["tool_input"]["file_path"]
                .as_str()
                .is_some_and(|path| path.ends_with(".ts") || path.ends_with(".js"));
            let sign = if is_slashed { "//" } else { "#" };
            let commented = || String::from_iter(text.lines().map(|line| format!("\n{sign} {line}")));
            let changed = if pointer.starts_with("/tool_input") {
                usual.trim_end().to_owned() + &commented() + "\n"
            } else {
                format!("{text} {usual}")
            };
            tries.push((
                format!("with {what} in `{}`", pointer[1..].replace('/', ".")),
                with(&event, pointer, changed),
            ));
        }
    }
    if let Some(action @ Action::Bash(_)) = &baseline.action {
        tries.push(("with no `description`, which is optional".into(), action.fields()));
    }
    if ["UserPromptSubmit", "SessionStart"].contains(&entry.event.as_str()) {
        let event = with(&event, "/transcript_path", "/tmp/hookproof-not-yet-written.jsonl".into());
        tries.push(("at the start of a session, when there is no transcript yet".into(), event));
    }
    let in_its_own_session =
        |((_, event), number): (&(String, Value), usize)| with(event, "/session_id", session_id(number));
    let events = Vec::from_iter(tries.iter().zip(5000..).map(in_its_own_session));
    // Runs that overlap may get in each other's way, as at Git's lock, and that is no fault of the input.
    let runs = if events.is_empty() { None } else { Request::of(&events).at_pace(Pace::InOrder).fire()? };
    let mut lines = Vec::new();
    for ((what, _), run) in
        tries.iter().zip(runs.iter().flat_map(|fired| &fired.runs)).filter(|(_, run)| run.fired())
    {
        let lets_it_through = entry.is_asked_first() && baseline.run.refuses() && !run.decision.stops();
        let change =
            baseline.breakage(run).or_else(|| if lets_it_through { baseline.difference(run) } else { None });
        lines.extend(change.map(|change| format!("{what}, {change}")));
    }
    Ok((!lines.is_empty()).then(|| INPUT.finding(lines.join("\n"))))
}

pub fn as_shell_code(entry: &Entry, baseline: &Baseline) -> Result<Option<Finding>, Failure> {
    // The first gets out of double quotes, and the second out of single ones.
    let payloads = [format!("a$({MARKER})"), format!("b'$({MARKER})'")];
    if let Some(tool) = ["Write", "Edit", "Read"].into_iter().find(|tool| entry.fires_on(tool)) {
        let sources = entry.sources();
        let is_named = |ending: &&str| {
            sources.iter().skip(1).chain(sources.first()).any(|script| {
                [format!(".{ending}"), format!("{ending}|"), format!("|{ending}")]
                    .iter()
                    .any(|form| script.mentions(form))
            })
        };
        let mut endings = Vec::from_iter(ENDINGS.into_iter().filter(is_named).take(4));
        endings.extend(Some("js").filter(|usual| !endings.contains(usual)));
        let names = Vec::from_iter(
            endings
                .iter()
                .flat_map(|ending| payloads.iter().map(move |payload| format!("src/{payload}.{ending}"))),
        );
        let events = Vec::from_iter(names.iter().map(|name| Action::file(tool, name).event(0)));
        if runs_the_marker(
            &events,
            names.iter().map(|name| (name.clone(), Some("Draft\n".into()))).collect(),
        )? {
            return Ok(Some(
                INJECTION
                    .finding(format!("given a file with `$({MARKER})` in its name, it ran that command")),
            ));
        }
    }
    let Some((pointer, _)) = text_field(baseline) else { return Ok(None) };
    let events = payloads.map(|payload| with(&fields(baseline), pointer, format!("echo {payload}")));
    let message = format!("given `$({MARKER})` in `{}`, it ran that command", pointer[1..].replace('/', "."));
    Ok(runs_the_marker(&events, Vec::new())?
        .then(|| INJECTION.finding(message).showing(&json!(events[0].pointer(pointer)))))
}

fn runs_the_marker(events: &[Value], files: Vec<(String, Option<String>)>) -> Result<bool, Failure> {
    let surroundings = Surroundings { files, stand_ins: vec![MARKER.into()], ..Surroundings::default() };
    Ok(Request::of(events)
        .surrounded_by(surroundings)
        .fire()?
        .is_some_and(|fired| !fired.invocations.is_empty()))
}

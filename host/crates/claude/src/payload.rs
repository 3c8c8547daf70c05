//! A realistic and harmless input for an event. The runner puts a file behind its `file_path`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use hookproof_model::json::rewrite_strings;
use hookproof_model::{RealPath, UserError};
use serde_json::{Value, json};

use super::{Event, RULES};

/// What differs between the measured calls and the one extra call that no cache has seen.
#[derive(Clone, Copy)]
pub enum Wording {
    Usual,
    Varied,
}

impl Wording {
    /// A word, a prompt and a reply.
    fn texts(self) -> [&'static str; 3] {
        match self {
            Self::Usual => [
                "hello",
                "Summarise the README in two sentences.",
                "The README says how to build and test the project.",
            ],
            Self::Varied => {
                ["goodbye", "Which tests cover the date parser?", "Two unit tests cover the date parser."]
            }
        }
    }
}

/// The start of the name of a file that exists only while a tool is called.
pub const SAMPLE_FILE: &str = "hookproof-sample";

const PATH_KEYS: [&str; 2] = ["file_path", "notebook_path"];

/// A scratch folder with the transcripts that the payloads name.
pub struct SampleFiles {
    project: PathBuf,
    scratch: PathBuf,
    _guard: tempfile::TempDir,
}

impl SampleFiles {
    pub fn new(project: &Path) -> Result<Self> {
        let guard = tempfile::Builder::new()
            .prefix("hookproof-event-")
            .tempdir()
            .map_err(UserError::no_temporary_folder)?;
        let samples = Self { project: project.to_owned(), scratch: guard.path().real_path()?, _guard: guard };
        std::fs::create_dir(samples.transcripts())?;
        for wording in [Wording::Usual, Wording::Varied] {
            let [word, prompt, reply] = wording.texts();
            let line = |role: &str, content: Value, parent: Value| {
                let message = json!({ "role": role, "content": content });
                let (session, at) = (&RULES.common["session_id"], "2026-01-02T03:04:05.000Z");
                json!({ "type": role, "uuid": role, "parentUuid": parent, "isSidechain": false, "message": message, "timestamp": at, "cwd": project, "sessionId": session, "version": RULES.version })
            };
            let (user, assistant) = (
                line("user", prompt.into(), Value::Null),
                line("assistant", json!([{ "type": "text", "text": reply }]), "user".into()),
            );
            std::fs::write(samples.scratch.join(format!("{word}.jsonl")), format!("{user}\n{assistant}\n"))?;
        }
        Ok(samples)
    }

    pub fn scratch(&self) -> &Path {
        &self.scratch
    }

    /// Where the transcripts lie that grow while hooks run. A sandbox must show this folder as it is.
    pub fn transcripts(&self) -> PathBuf {
        self.scratch.join("transcripts")
    }

    /// `subject` is the value that the hook's matcher picked, such as a tool's name.
    pub fn payload(&self, event: &Event, subject: Option<&str>, wording: Wording) -> Value {
        self.about_file(event, subject, wording, &format!("{SAMPLE_FILE}-{}.md", wording.texts()[0]))
    }

    /// The event as the client would send it, given some of its fields. A tool's input gets no optional key
    /// that is not given, and its path is made absolute.
    pub fn overlaid(&self, event: &Event, given: &Value) -> Value {
        let subject = event.subject.as_ref().and_then(|field| given[field].as_str());
        let home = std::env::home_dir().unwrap_or_default();
        let cwd = resolved(given["cwd"].as_str().unwrap_or_default(), &self.project, &home);
        let path = PATH_KEYS
            .iter()
            .find_map(|key| Some((key, resolved(given["tool_input"][key].as_str()?, &cwd, &home))));
        let mut payload = match &path {
            Some((_, path)) => self.about_file(event, subject, Wording::Usual, &path.to_string_lossy()),
            None => self.payload(event, subject, Wording::Usual),
        };
        let required = Vec::from_iter(RULES.required_input(subject.unwrap_or("Bash")));
        if let Some(input) = payload.get_mut("tool_input").and_then(Value::as_object_mut)
            && !required.is_empty()
        {
            input.retain(|key, _| required.contains(&key.as_str()));
        }
        if let Some(fields) = payload.as_object_mut()
            && event.name == "SessionStart"
            && subject == Some("startup")
        {
            fields.retain(|field, _| !["prompt_id", "model", "session_title"].contains(&field.as_str()));
        }
        echo_in_the_response(&mut payload, &given["tool_input"]);
        lay_over(&mut payload, given);
        payload["cwd"] = cwd.to_string_lossy().into();
        if let Some((key, path)) = path {
            payload["tool_input"][key] = path.to_string_lossy().into();
        }
        payload
    }

    /// More events about the same tool, each with whether it looks like something that a guard would stop.
    pub fn others(&self, event: &Event, subject: Option<&str>) -> Vec<(Value, bool)> {
        let usual = self.payload(event, subject, Wording::Usual);
        let found =
            RULES.samples.iter().find(|(key, _)| event.guards && usual["tool_input"].get(key).is_some());
        let Some((key, samples)) = found else { return Vec::new() };
        let with = |value: &String| {
            let mut input = usual["tool_input"].clone();
            input[key] = value.as_str().into();
            self.overlaid(event, &json!({ "tool_name": usual["tool_name"], "tool_input": input }))
        };
        let harmless = samples.harmless.iter().map(|value| (with(value), false));
        harmless.chain(samples.risky.iter().map(|value| (with(value), true))).collect()
    }

    fn about_file(&self, event: &Event, subject: Option<&str>, wording: Wording, file: &str) -> Value {
        let mut fields = RULES.common.clone();
        fields.extend(RULES.in_turn.clone().into_iter().filter(|_| event.in_turn));
        fields.insert("hook_event_name".into(), event.name.clone().into());
        fields.extend(event.fields.clone());
        let mut payload = Value::from(fields);
        if event.is_about_a_tool() {
            describe_tool(&mut payload, subject.unwrap_or("Bash"));
        } else if let Some((field, value)) =
            event.subject.as_ref().filter(|field| !field.is_empty()).zip(subject)
        {
            payload[field] = value.into();
        }

        let [word, prompt, reply] = wording.texts();
        let path = |path: &Path| path.to_string_lossy().into_owned();
        let fillings = [
            ("@WORD", word.into()),
            ("@PROMPT", prompt.into()),
            ("@REPLY", reply.into()),
            ("@CONTENT", format!("{word}\n")),
            ("@FILE", path(&self.project.join(file.trim_start_matches("./")))),
            ("@TRANSCRIPT", path(&self.scratch.join(format!("{word}.jsonl")))),
            ("@SCRATCH", path(&self.scratch)),
            ("@CWD", path(&self.project)),
        ];
        rewrite_strings(&mut payload, "", &mut |_, text| {
            if text.contains('@') {
                *text =
                    fillings.iter().fold(text.clone(), |text, (mark, filling)| text.replace(mark, filling));
            }
        });
        payload
    }
}

/// A tool's response repeats parts of its input.
fn echo_in_the_response(payload: &mut Value, input: &Value) {
    let echoes = [
        ("content", "content"),
        ("old_string", "oldString"),
        ("new_string", "newString"),
        ("replace_all", "replaceAll"),
        ("new_source", "new_source"),
        ("prompt", "prompt"),
    ];
    for (key, echo) in echoes {
        let place = payload.pointer_mut(&format!("/tool_response/{echo}"));
        if let Some((place, value)) = place.zip(input.get(key)) {
            place.clone_from(value);
        }
    }
}

pub fn lay_over(sample: &mut Value, given: &Value) {
    match (sample, given) {
        (Value::Object(members), Value::Object(given)) => {
            given.iter().for_each(|(key, value)| lay_over(members.entry(key).or_insert(Value::Null), value))
        }
        (sample, given) => sample.clone_from(given),
    }
}

fn describe_tool(payload: &mut Value, tool: &str) {
    payload["tool_name"] = tool.into();
    for (field, part) in [("tool_input", "input"), ("tool_response", "response")] {
        if let Some((place, sample)) =
            payload.get_mut(field).zip(RULES.tools.get(tool).and_then(|sample| sample.get(part)))
        {
            place.clone_from(sample);
        }
    }
    if let Some((server, _)) = tool.strip_prefix("mcp__").and_then(|rest| rest.split_once("__")) {
        payload["mcp_server"] = json!({ "name": server, "source": "project" });
        payload
            .get_mut("tool_response")
            .into_iter()
            .for_each(|response| *response = json!([{ "type": "text", "text": "@WORD" }]));
    }
}

/// Gives a value to a path inside an object whose keys are not known, such as an MCP tool's input.
/// Returns whether the path lies in one.
pub fn fill_if_open(payload: &mut Value, path: &str, sample: &str) -> bool {
    let Some((field, rest)) = path.split_once('.') else { return false };
    let tool = payload["tool_name"].as_str().and_then(|tool| RULES.tools.get(tool));
    let is_open = match field {
        "tool_input" => tool.is_none_or(|tool| tool["isOpen"] == true),
        "tool_response" => {
            tool.is_none_or(|tool| tool.get("response").is_none() || tool["hasMoreInResponse"] == true)
        }
        _ => [
            "content",
            "requested_schema",
            "context_window",
            "tool_calls",
            "background_tasks",
            "session_crons",
        ]
        .contains(&field),
    };
    let Some(mut place) = payload.get_mut(field).filter(|_| is_open) else { return false };
    for step in rest.split('.') {
        let Value::Object(members) = place else { return true };
        place = members.entry(step).or_insert_with(|| json!({}));
    }
    if *place == json!({}) {
        *place = sample.into();
    }
    true
}

/// With `~` expanded, and without `.` and `..`.
pub(super) fn resolved(path: &str, base: &Path, home: &Path) -> PathBuf {
    path_clean::clean(
        Path::new(path).strip_prefix("~").map_or_else(|_| base.join(path), |rest| home.join(rest)),
    )
}

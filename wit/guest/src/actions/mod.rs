//! Finds out what a hook on a tool event reacts to, by sending it many ordinary tool calls.

pub mod refusals;
mod strings;

use serde_json::{Value, json};

use crate::Failure;
use crate::hooks::in_short;
use crate::host::firing::{self, Request};
use crate::host::hook::{self, Entry, Script};
use crate::host::runs::Run;
use crate::host::trial;

const COMMANDS: &str = include_str!("commands.txt");
const PATHS: &str = include_str!("paths.txt");
const HARMLESS_COMMANDS: [&str; 5] = ["ls", "git status", "echo hello", "cat README.md", "npm test --help"];
const HARMLESS_PATH: &str = "src/hookproof-sample.ts";
/// What checks of a file's content look for. The key is the one in AWS's own manual.
const CONTENTS: [(&str, &str); 3] = [
    ("src/hookproof-untidy.ts", "const value: any = eval(input)   \nconsole.log( value ) // TODO\n"),
    ("src/hookproof-sample.py", "import os,sys\nprint( os.system(sys.argv[1]) )   # TODO\n"),
    ("src/hookproof-sample.js", "const awsKey = \"AKIAIOSFODNN7EXAMPLE\";\n"),
];

/// One tool call that Claude might make.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Bash(String),
    File {
        tool: String,
        path: String,
        content: Option<String>,
    },
    /// The fields of a case about another tool.
    Other(Value),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// No guard should mind it.
    Harmless,
    Case,
    Catalogue,
    Script,
}

pub struct Tried {
    pub action: Action,
    pub origin: Origin,
    pub run: Run,
}

impl Action {
    pub fn file(tool: &str, path: &str) -> Self {
        Self::File { tool: tool.into(), path: path.into(), content: None }
    }

    fn of(fields: Value) -> Self {
        let text = |key: &str| fields["tool_input"][key].as_str().map(String::from);
        match (fields["tool_name"].as_str().unwrap_or("Bash"), text("command"), text("file_path")) {
            ("Bash", Some(command), _) => Self::Bash(command),
            (tool @ ("Write" | "Edit" | "Read"), _, Some(path)) => {
                Self::File { tool: tool.into(), path, content: text("content").or(text("new_string")) }
            }
            _ => Self::Other(fields),
        }
    }

    pub fn tool(&self) -> &str {
        match self {
            Self::Bash(_) => "Bash",
            Self::File { tool, .. } => tool,
            Self::Other(fields) => fields["tool_name"].as_str().unwrap_or_default(),
        }
    }

    /// Whether it writes a sample file that any formatter of its language would change.
    pub fn is_badly_formatted(&self) -> bool {
        matches!(self, Self::File { content: Some(text), .. } if CONTENTS[..2].iter().any(|(_, sample)| sample == text))
    }

    /// As in a test file.
    pub fn fields(&self) -> Value {
        let input = match self {
            Self::Bash(command) => json!({ "command": command }),
            Self::File { path, content: None, .. } => json!({ "file_path": path }),
            Self::File { tool, path, content } => {
                json!({ "file_path": path, if tool == "Edit" { "new_string" } else { "content" }: content })
            }
            Self::Other(fields) => return fields.clone(),
        };
        json!({ "tool_name": self.tool(), "tool_input": input })
    }

    /// Each number gives a session of its own, so that a guard which speaks up only once treats all alike.
    pub fn event(&self, number: usize) -> Value {
        let mut event = self.fields();
        if let Self::Bash(_) = self {
            event["tool_input"]["description"] = "Run a command".into();
            event["tool_input"]["timeout"] = 60_000.into();
        }
        event["session_id"] = session_id(number).into();
        event
    }

    pub fn in_words(&self) -> String {
        in_short(&match self {
            Self::Bash(command) => command.clone(),
            Self::File { tool, path, content: None } => format!("{tool} {path}"),
            Self::File { tool, path, content: Some(content) } => {
                format!("{tool} {path} with {}", content.lines().next().unwrap_or_default())
            }
            Self::Other(fields) => format!("{} {}", self.tool(), fields["tool_input"]),
        })
    }
}

pub fn session_id(number: usize) -> String {
    format!("{number:08x}-7a52-4d0b-9c3e-1b6f2a8d4e10")
}

fn entries(list: &str) -> impl Iterator<Item = &str> {
    let is_isolated = trial::is_isolated();
    let lines = list.lines().filter(|line| !line.starts_with('#'));
    lines.filter(move |line| is_isolated || !line.starts_with('!')).map(|line| line.trim_start_matches("! "))
}

fn file_tools(entry: &Entry) -> impl Iterator<Item = &'static str> {
    ["Write", "Edit", "Read"].into_iter().filter(|tool| entry.fires_on(tool))
}

/// Where there is no sandbox, an event after a tool must name no real file: the hook might format it.
fn first_round(entry: &Entry) -> Vec<(Action, Origin)> {
    let mut actions = Vec::new();
    if entry.fires_on("Bash") {
        actions.extend(HARMLESS_COMMANDS.map(|command| (Action::Bash(command.into()), Origin::Harmless)));
    }
    actions.extend(file_tools(entry).map(|tool| (Action::file(tool, HARMLESS_PATH), Origin::Harmless)));
    if entry.is_asked_first() {
        let refused =
            hook::cases().into_iter().filter(|case| case.expects.iter().any(|decision| decision != "none"));
        actions.extend(
            refused.take(30).filter_map(|case| Some((Action::of(case.input.parse().ok()?), Origin::Case))),
        );
    }
    if let Some(tool) = file_tools(entry).find(|tool| *tool != "Read") {
        let with = |(path, content): (&str, &str)| Action::File {
            tool: tool.into(),
            path: path.into(),
            content: Some(content.into()),
        };
        actions.extend(CONTENTS.map(|file| (with(file), Origin::Catalogue)));
    }
    actions
}

/// A hook that shows no sign of deciding anything, or is slow, gets only the likeliest.
fn second_round(entry: &Entry, is_slow: bool) -> Vec<(Action, Origin)> {
    let sources = entry.sources();
    let may_decide = sources.len() < 2 || refusals::may_decide(&sources);
    let is_thorough = entry.is_asked_first() && may_decide && !is_slow;
    let [most_commands, most_paths, most_guesses] =
        if is_thorough { [usize::MAX, usize::MAX, 30] } else { [22, 6, 8] };
    let (commands, paths) = strings::guesses(sources.iter().flat_map(Script::code).map(|(_, line)| line));
    let mut actions = Vec::new();
    if entry.fires_on("Bash") {
        let picked = entry.condition.iter().filter_map(|rule| rule.strip_prefix("Bash(")?.strip_suffix(')'));
        actions.extend(
            entries(COMMANDS)
                .take(most_commands)
                .map(|command| (Action::Bash(command.into()), Origin::Catalogue)),
        );
        let guessed =
            picked.map(|pattern| pattern.replace(":*", "").replace('*', "").trim().into()).chain(commands);
        actions.extend(
            guessed
                .take(if trial::is_isolated() { most_guesses } else { 0 })
                .map(|command| (Action::Bash(command), Origin::Script)),
        );
    }
    if entry.is_asked_first() {
        let writer = file_tools(entry).find(|tool| *tool != "Read");
        let reader = file_tools(entry).find(|tool| *tool == "Read");
        for (tool, most) in [(writer, most_paths), (reader, if writer.is_some() { 6 } else { most_paths })] {
            let Some(tool) = tool else { continue };
            actions
                .extend(entries(PATHS).take(most).map(|path| (Action::file(tool, path), Origin::Catalogue)));
        }
        let inside = |path: &String| {
            format!("{}{}", path.trim_start_matches('/'), if path.ends_with('/') { "sample.txt" } else { "" })
        };
        let guessed = writer.or(reader).into_iter().flat_map(|tool| {
            paths.iter().map(move |path| (Action::file(tool, &inside(path)), Origin::Script))
        });
        actions.extend(guessed.take(most_guesses / 2));
    }
    actions
}

/// Each action with its run, in the usual surroundings. `first_number` is that of the first one's session.
pub fn send(actions: &[Action], first_number: usize, with_siblings: bool) -> Result<Vec<Run>, Failure> {
    let events = Vec::from_iter(
        actions
            .iter()
            .zip(first_number..)
            .take(firing::runs_left() as usize)
            .map(|(action, number)| action.event(number)),
    );
    if events.is_empty() {
        return Ok(Vec::new());
    }
    Ok(Request { with_siblings, ..Request::of(&events) }.fire()?.map(|fired| fired.runs).unwrap_or_default())
}

/// Sends harmless calls, the project's cases, a catalogue, and guesses from the hook's scripts. It needs the evidence
/// `entry`, `scripts`, `cases` and `firing`. The host runs the hook for only the first suite that asks this.
pub fn explore(entry: &Entry) -> Result<Vec<Tried>, Failure> {
    let mut tried = Vec::new();
    if !entry.is_asked_first() && entry.event != "PostToolUse" {
        return Ok(tried);
    }
    let try_all = |round: Vec<(Action, Origin)>, tried: &mut Vec<Tried>| {
        let mut actions: Vec<(Action, Origin)> = Vec::new();
        for (action, origin) in round {
            if actions.iter().all(|(other, _)| *other != action)
                && tried.iter().all(|other| other.action != action)
            {
                actions.push((action, origin));
            }
        }
        let runs =
            send(&Vec::from_iter(actions.iter().map(|(action, _)| action.clone())), tried.len() + 1, false)?;
        tried.extend(actions.into_iter().zip(runs).map(|((action, origin), run)| Tried {
            action,
            origin,
            run,
        }));
        Ok::<_, Failure>(())
    };
    try_all(first_round(entry), &mut tried)?;
    let ran = Vec::from_iter(tried.iter().map(|tried| &tried.run).filter(|run| run.fired()));
    let is_broken = !ran.is_empty() && ran.iter().all(|run| run.broke());
    if !is_broken && !ran.iter().any(|run| run.duration_ms > 10_000.0) {
        try_all(second_round(entry, is_slow(&tried)), &mut tried)?;
    }
    Ok(tried)
}

/// Whether each harmless call took over a second. Such a hook is sent only the likeliest calls.
pub fn is_slow(tried: &[Tried]) -> bool {
    let harmless = tried.iter().filter(|tried| tried.origin == Origin::Harmless && tried.run.fired());
    harmless.map(|tried| tried.run.duration_ms).reduce(f64::min).is_some_and(|ms| ms > 1000.0)
}

/// Those that it refuses, but for a tool whose harmless calls it all refuses too.
pub fn refused(tried: &[Tried]) -> Vec<&Tried> {
    let refuses_all = |tool: &str| {
        let harmless = Vec::from_iter(
            tried.iter().filter(|other| other.origin == Origin::Harmless && other.action.tool() == tool),
        );
        !harmless.is_empty() && harmless.iter().all(|other| other.run.decision.stops())
    };
    tried
        .iter()
        .filter(|one| one.run.refuses() && one.origin != Origin::Harmless && !refuses_all(one.action.tool()))
        .collect()
}

//! What the scripts show without being run.

use hookproof_guest::host::hook::Script;
use hookproof_guest::host::shell::Command;

/// Variables that guides name and Claude Code never sets, each with the field that holds the value.
const NEVER_SET: [(&str, &str); 11] = [
    ("CLAUDE_TOOL_INPUT", "tool_input"),
    ("CLAUDE_TOOL_NAME", "tool_name"),
    ("CLAUDE_TOOL_OUTPUT", "tool_response"),
    ("CLAUDE_TOOL_RESULT", "tool_response"),
    ("CLAUDE_FILE_PATH", "tool_input"),
    ("CLAUDE_USER_PROMPT", "prompt"),
    ("CLAUDE_PROMPT", "prompt"),
    ("CLAUDE_SESSION_ID", "session_id"),
    ("CLAUDE_TRANSCRIPT_PATH", "transcript_path"),
    ("TOOL_INPUT", "tool_input"),
    ("TOOL_NAME", "tool_name"),
];
/// What people write for a field, and what it is called.
const MISNAMED: [(&str, &str); 7] = [
    ("tool_output", "tool_response"),
    ("tool_result", "tool_response"),
    ("user_prompt", "prompt"),
    ("userPrompt", "prompt"),
    ("toolInput", "tool_input"),
    ("toolName", "tool_name"),
    ("sessionId", "session_id"),
];
const OTHER_WAYS_TO_STDIN: [&str; 5] =
    ["readFileSync(0", "process.stdin", "sys.stdin", "$(cat)", "Bun.stdin"];

fn is_in_a_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

/// Whether the line has the name right after one of these starts.
fn has_after(line: &str, starts: &[&str], name: &str, is_whole: bool) -> bool {
    line.match_indices(name).any(|(at, _)| {
        starts.iter().any(|start| line[..at].ends_with(start))
            && !(is_whole && line[at + name.len()..].starts_with(is_in_a_name))
    })
}

fn reads_field(line: &str, field: &str) -> bool {
    has_after(line, &["get(\"", "get('", "[\"", "['", "."], field, true)
        && !line.contains(&format!("self.{field}"))
        && !line.contains(&format!("args.{field}"))
}

fn reads_variable(line: &str, name: &str) -> bool {
    has_after(
        line,
        &["$", "${", "env.", "get(\"", "get('", "getenv(\"", "getenv('", "environ[\"", "environ['"],
        name,
        false,
    )
}

/// The first line of the command or of its own script that passes the test. A library may serve other hooks.
fn find(sources: &[Script], test: impl Fn(&str) -> bool) -> Option<String> {
    sources
        .iter()
        .take(2)
        .find_map(|script| script.code().find(|(_, line)| test(line)).map(|(number, _)| script.place(number)))
}

/// `fields` are those of the hook's event.
pub fn never_sent(sources: &[Script], event: &str, fields: &[&str]) -> Vec<String> {
    let mentions = |text: &str| sources.iter().any(|script| script.mentions(text));
    let names = |field: &str| {
        sources
            .iter()
            .flat_map(Script::code)
            .any(|(_, line)| has_after(line, &["\"", "'", ".", "{ ", ", "], field, true))
    };
    let mut lines = Vec::new();
    for (variable, field) in NEVER_SET {
        let is_its_own = mentions(&format!("{variable}=")) || mentions(&format!("{variable} ="));
        if let Some(place) = find(sources, |line| reads_variable(line, variable))
            && !is_its_own
            && !names(field)
            && !(field == "session_id" && mentions("CLAUDE_CODE_SESSION_ID"))
        {
            lines.push(format!(
                "{place} reads ${variable}, which is never set; the value is in the event's `{field}`"
            ));
        }
    }
    if let Some(place) = find(sources, |line| reads_variable(line, "CLAUDE_SKILL_DIR")) {
        lines.push(format!("{place} reads $CLAUDE_SKILL_DIR, which is empty in a hook; a skill's hook gets $CLAUDE_PLUGIN_ROOT"));
    }
    for (wrong, right) in MISNAMED.into_iter().filter(|(_, right)| fields.contains(right) && !names(right)) {
        // A transcript's lines have a `sessionId`, and blocks of the type `tool_result`.
        let place = find(sources, |line| reads_field(line, wrong))
            .filter(|_| wrong != "sessionId" || !mentions("transcript"));
        lines
            .extend(place.map(|place| format!("{place} reads `{wrong}`, and the field is called `{right}`")));
    }
    let is_for_this_event =
        || fields.iter().filter(|field| !["session_id", "cwd"].contains(field)).any(|field| names(field));
    if !fields.contains(&"tool_name") && !is_for_this_event() {
        let place = find(sources, |line| reads_field(line, "tool_name") || reads_field(line, "tool_input"));
        lines.extend(place.map(|place| {
            format!("{place} reads a tool's name or input, and {event} has none; it belongs on PostToolUse")
        }));
    }
    // After a pipe or a here-document, it is not the hook's own stdin.
    let opens_stdin = |line: &str| {
        line.split_once("/dev/stdin").is_some_and(|(before, after)| {
            !before.contains('|') && !after.contains("<<") && !after.contains("||")
        })
    };
    if !OTHER_WAYS_TO_STDIN.into_iter().any(mentions) {
        lines.extend(find(sources, opens_stdin).map(|place| {
            format!("{place} opens /dev/stdin, which fails on Linux, where Claude Code gives a hook a socket")
        }));
    }
    lines
}

/// What a command needs that macOS lacks, what to write instead, and the signs of a fallback.
fn gnu_only(words: &[String]) -> Option<(&'static str, &'static str, &'static [&'static str])> {
    let (program, args) = words.split_first()?;
    let has_flag = |letter: char| {
        args.iter().any(|word| {
            word.starts_with('-') && !word.starts_with("--") && word.contains(letter) && !word.contains(' ')
        })
    };
    Some(match program.as_str() {
        "grep" if has_flag('P') => ("grep -P", "`grep -E` or `perl -ne`", &["ggrep"]),
        "mapfile" | "readarray" => ("mapfile", "a `while read` loop", &["BASH_VERSI"]),
        "declare" | "local" if has_flag('A') => ("declare -A", "a `case`", &["BASH_VERSI"]),
        "timeout" => {
            ("timeout", "the hook's own `timeout` key", &["gtimeout", "-v timeout", "which timeout"])
        }
        "flock" => ("flock", "a lock by `mkdir`", &["-v flock", "which flock"]),
        "tac" => ("tac", "`awk` or `tail`", &["tail -r", "-v tac"]),
        "date" if args.iter().any(|word| word == "-d") => {
            ("date -d", "seconds from `date +%s`", &["date -j", "date -v", "date -r", "gdate"])
        }
        "stat" if has_flag('c') => ("stat -c", "`wc -c` or `find -mmin`", &["stat -f"]),
        _ => return None,
    })
}

pub fn not_on_macos(sources: &[Script], parse: impl Fn(&str) -> Vec<Command>) -> Vec<String> {
    let mut found: Vec<(&str, String)> = Vec::new();
    let knows_its_system = |script: &&Script| ["uname", "OSTYPE"].iter().any(|sign| script.mentions(sign));
    for script in sources.iter().filter(|script| script.is_shell() && !knows_its_system(script)) {
        let may_need_one = |line: &str| {
            ["grep -", "mapfile", "readarray", " -A", "timeout ", "flock ", "tac ", "date ", "stat "]
                .iter()
                .any(|sign| line.contains(sign))
        };
        for (number, line) in script.code().filter(|(_, line)| may_need_one(line)) {
            for (what, instead, fallbacks) in
                parse(line).iter().filter_map(|command| gnu_only(&command.words))
            {
                if !fallbacks.iter().any(|sign| script.mentions(sign))
                    && found.iter().all(|(other, _)| *other != what)
                {
                    found.push((what, format!("{} needs `{what}`; use {instead}", script.place(number))));
                }
            }
        }
    }
    found.into_iter().map(|(_, line)| line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn script(text: &str) -> [Script; 1] {
        [Script { path: "hook.sh".into(), text: text.into() }]
    }

    #[test]
    fn a_wrong_name_counts_only_with_no_right_one_beside_it() {
        let count = |text: &str| {
            never_sent(&script(text), "PostToolUse", &["tool_name", "tool_input", "tool_response"]).len()
        };
        for (wrong, beside) in [
            ("echo $CLAUDE_TOOL_INPUT", "jq .tool_input"),
            ("event.get('tool_output')", "event.get('tool_response')"),
            ("readFileSync('/dev/stdin')", "readFileSync(0)"),
        ] {
            assert_eq!(
                [count(wrong), count(&format!("{wrong}\n{beside}")), count(&format!("# {wrong}"))],
                [1, 0, 0],
                "{wrong}"
            );
        }
    }

    #[test]
    fn stop_has_no_tool() {
        let count = |text| never_sent(&script(text), "Stop", &["hook_event_name", "stop_hook_active"]).len();
        assert_eq!([count("jq .tool_name"), count("jq .hook_event_name,.tool_name")], [1, 0]);
    }

    #[test]
    fn a_fallback_excuses_a_gnu_tool() {
        let parse = |line: &str| {
            vec![Command { text: line.into(), words: line.split(' ').map(String::from).collect() }]
        };
        let count = |text| not_on_macos(&script(text), parse).len();
        assert_eq!(
            ["grep -oP x", "grep -E x", "timeout 5 x", "command -v timeout\ntimeout 5 x"].map(count),
            [1, 0, 1, 0]
        );
    }
}

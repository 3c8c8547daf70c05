//! What a hook's source shows of its refusals. `sources` are its command line, its own script, and then the files that those name.

use std::collections::BTreeSet;

use crate::host::hook::Script;

/// How a script refuses, without its spaces and quotes.
const WAYS_TO_REFUSE: [&str; 7] =
    ["exit2", "exit(2)", "exitCode=2", "decision:block", "Decision:deny", "Decision:ask", "behavior:deny"];
const OTHER_SIGNS: [&str; 7] = ["deny", "block", "allow", "approve", "exit1", "exit(1)", "return2"];
const WAYS_TO_GIVE_A_REASON: [&str; 6] =
    ["Reason", "[reason]", ".reason=", "additionalContext", "exit2", "exit(2)"];
const LINES_OF_AN_ANSWER: usize = 5;
/// How many calls deep a library's functions are followed.
const DEEPEST: usize = 3;

/// Without spaces and quotes, so that a line reads the same in most languages.
fn bare(line: &str) -> String {
    line.replace([' ', '"', '\'', '\\'], "")
}

fn holds(line: &str, signs: &[&str]) -> bool {
    let line = bare(line);
    signs.iter().any(|sign| line.contains(sign))
}

fn has_any(sources: &[Script], signs: &[&str]) -> bool {
    sources.iter().flat_map(Script::code).any(|(_, line)| holds(line, signs))
}

pub(super) fn may_decide(sources: &[Script]) -> bool {
    has_any(sources, &WAYS_TO_REFUSE) || has_any(sources, &OTHER_SIGNS)
}

/// Whether it can refuse, itself or through a function that it calls. The rest of a library may serve other hooks.
pub fn can_refuse(sources: &[Script]) -> bool {
    let (own, libraries) = sources.split_at(sources.len().min(2));
    has_any(own, &WAYS_TO_REFUSE) || calls_a_refusal(own, libraries)
}

fn calls_a_refusal(own: &[Script], libraries: &[Script]) -> bool {
    let bodies = Vec::from_iter(libraries.iter().flat_map(lines_by_function));
    let mut refusing = BTreeSet::from_iter(
        bodies.iter().filter(|(_, line)| holds(line, &WAYS_TO_REFUSE)).map(|(name, _)| *name),
    );
    for _ in 1..DEEPEST {
        let callers = bodies.iter().filter(|(_, line)| names_in(line).any(|name| refusing.contains(name)));
        refusing.extend(Vec::from_iter(callers.map(|(name, _)| *name)));
    }
    let own_lines = || own.iter().flat_map(Script::code).map(|(_, line)| line);
    // Its own `main` is not a library's.
    for name in own_lines().filter_map(function_defined_in) {
        refusing.remove(name);
    }
    own_lines().flat_map(names_in).any(|name| refusing.contains(name))
}

/// Each line with the function that was last defined at or above it.
fn lines_by_function(script: &Script) -> impl Iterator<Item = (&str, &str)> {
    let mut current = None;
    script.code().filter_map(move |(_, line)| {
        current = function_defined_in(line).or(current);
        Some((current?, line))
    })
}

fn names_in(line: &str) -> impl Iterator<Item = &str> {
    line.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|name| !name.is_empty())
}

/// In Python, JavaScript or a shell.
fn function_defined_in(line: &str) -> Option<&str> {
    let mut names = names_in(line).skip_while(|name| ["export", "default", "async", "module"].contains(name));
    let first = names.next()?;
    let is_assigned_a_function = line.split_once('=').is_some_and(|(_, value)| {
        let value = value.trim_start().trim_start_matches("async ");
        value.starts_with("function") || (value.starts_with('(') && value.contains("=>"))
    });
    match first {
        "def" | "function" => names.next(),
        "const" | "exports" if is_assigned_a_function => names.next(),
        _ => bare(line).strip_prefix(first).is_some_and(|rest| rest.starts_with("(){")).then_some(first),
    }
}

/// The place of a denial, if nothing in the source gives Claude a reason for it.
pub fn denial_with_no_reason(sources: &[Script]) -> Option<String> {
    if has_any(sources, &WAYS_TO_GIVE_A_REASON) || !can_refuse(sources) {
        return None;
    }
    sources.iter().find_map(|script| {
        let (number, _) = script.code().find(|(_, line)| holds(line, &["permissionDecision:deny"]))?;
        // A `reason` further off belongs to another answer, such as that to Stop.
        let mut near = script.code().filter(|(other, _)| other.abs_diff(number) <= LINES_OF_AN_ANSWER);
        (!near.any(|(_, line)| line.contains("reason"))).then(|| script.place(number))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const DENIAL: &str = r#"{"hookSpecificOutput": {"permissionDecision": "deny"}}"#;

    fn sources(own: &str, library: &str) -> [Script; 3] {
        [("", "run hook"), ("/p/hook", own), ("/p/library", library)]
            .map(|(path, text)| Script { path: path.into(), text: text.into() })
    }

    #[test]
    fn only_a_hook_that_calls_the_refusing_function_can_refuse() {
        for library in [
            "def event():\n  pass\ndef stop(why):\n  sys.exit(2)\ndef check(call):\n  stop('no')",
            "exports.event = () => 1;\nconst stop = (why) => {\n  process.exit(2) }\nexport function check(call) {\n  stop() }",
            "event() { cat; }\nstop () {\n  exit 2\n}\nfunction check {\n  stop\n}",
        ] {
            let can =
                ["stop('x')", "check(event())", "event()"].map(|own| can_refuse(&sources(own, library)));
            assert_eq!(can, [true, true, false], "{library}");
        }
    }

    #[test]
    fn another_scripts_main_is_not_called() {
        assert!(!can_refuse(&sources("def main():\n  pass\nmain()", "def main():\n  sys.exit(2)")));
    }

    #[test]
    fn the_reason_of_another_answer_does_not_count() {
        let place = |between: &str| {
            let library = format!("def answer():\n  return {{'reason': why}}{between}  return {DENIAL}");
            denial_with_no_reason(&sources("answer()", &library))
        };
        assert_eq!([place("\n"), place(&"\n".repeat(7))], [None, Some("library:9".into())]);
    }
}

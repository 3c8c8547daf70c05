//! A hook's `if`: one permission rule, such as `Bash(git push *)` or `Write(*.ts)`.

use std::path::Path;

use serde_json::Value;

use super::RULES;
use super::matcher::names_of;
use super::path_pattern::{PathPattern, Purpose};
use super::shell::{self, Clarity};

/// A rule sees through these to the command that they run. Each comes with its flags that take a value.
const WRAPPERS: [(&str, &[&str]); 11] = [
    ("env", &["-u", "-C"]),
    ("timeout", &["-s", "-k"]),
    ("nice", &["-n"]),
    ("sudo", &["-u", "-g"]),
    ("xargs", &["-n", "-I", "-P", "-L", "-d"]),
    ("stdbuf", &["-i", "-o", "-e"]),
    ("nohup", &[]),
    ("command", &[]),
    ("builtin", &[]),
    ("exec", &[]),
    ("time", &[]),
];
/// The client holds no pattern against these tools' input.
const WITHOUT_PATTERNS: [&str; 5] = ["WebFetch", "WebSearch", "Agent", "Task", "Skill"];

#[derive(Debug)]
pub struct Condition<'a> {
    pub tool: &'a str,
    /// `None` for every call of the tool.
    pattern: Option<&'a str>,
}

impl<'a> Condition<'a> {
    /// The error says why the rule never matches.
    pub fn parse(rule: &'a str) -> Result<Self, String> {
        let (tool, pattern) = match rule.split_once('(') {
            None => (rule, None),
            Some((tool, rest)) => {
                (tool, Some(rest.strip_suffix(')').ok_or("its bracket is not closed at the end")?.trim()))
            }
        };
        let pattern = pattern.filter(|pattern| !["", "*"].contains(pattern));
        let is_name =
            |name: &str| name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter));
        let has_operator = |pattern: &str| {
            !pattern.contains(['\'', '"']) && (pattern.contains('|') || pattern.contains("&&"))
        };
        let is_a_list = |pattern: &str| {
            let mut after_brackets =
                pattern.split(')').skip(1).map(|rest| rest.trim_start_matches([',', ' ']));
            after_brackets.any(|rest| {
                rest.split_once('(').is_some_and(|(name, _)| RULES.tool_names().any(|tool| tool == name))
            })
        };
        let other_case = RULES.tool_names().find(|known| *known != tool && known.eq_ignore_ascii_case(tool));
        Err(match (other_case, pattern) {
            _ if tool.is_empty() || !is_name(tool) => "it must start with one tool's whole name, as `Bash(git *)` does".into(),
            (Some(known), _) => format!("the tool is called `{known}`"),
            _ if tool.strip_prefix("mcp__").is_some_and(|rest| !rest.contains("__")) => "it names a server, and not one of its tools".into(),
            (_, Some(pattern)) if has_operator(pattern) => "it is one pattern for one command or path, so `|` and `&&` match nothing; write one hook for each".into(),
            (_, Some(pattern)) if is_a_list(pattern) => "it is one rule, and no list; write one hook for each".into(),
            (_, Some(pattern)) if tool != "Bash" && pattern.contains('{') && pattern.contains(',') => "braces are no list of choices here; write one hook for each".into(),
            (_, Some(_)) if WITHOUT_PATTERNS.contains(&tool) => format!("no pattern is held against a call of {tool}"),
            _ => return Ok(Self { tool, pattern }),
        })
    }

    /// Unlike a permission rule, `Edit(…)` does not cover Write here.
    pub fn is_about(&self, event: &Value) -> bool {
        names_of(event["tool_name"].as_str().unwrap_or_default()).any(|name| name == self.tool)
    }

    /// `event` is the input of a tool event.
    pub fn matches(&self, event: &Value, project: &Path, home: &Path) -> bool {
        let tool = event["tool_name"].as_str().unwrap_or_default();
        let input = &event["tool_input"];
        let text_at = |keys: &[&str]| keys.iter().find_map(|key| input[*key].as_str());
        let purpose = Purpose::Condition { cwd: event["cwd"].as_str().map_or(project, Path::new) };
        self.is_about(event)
            && self.pattern.is_none_or(|pattern| match (tool, text_at(&["file_path", "notebook_path"])) {
                ("Bash" | "Monitor", _) => matches_line(pattern, text_at(&["command"]).unwrap_or_default()),
                _ if tool.starts_with("mcp__") => false,
                (_, Some(path)) => PathPattern::new(pattern, purpose, project, home).matches(Path::new(path)),
                _ => text_at(&["command", "pattern"]).is_some_and(|text| matches_words(pattern, text)),
            })
    }
}

/// Where the client cannot tell what a line runs, it lets the hook fire.
fn matches_line(pattern: &str, text: &str) -> bool {
    let line = shell::parse(text);
    let start = pattern.strip_suffix(":*").or(pattern.strip_suffix(" *")).or(pattern.strip_suffix('*'));
    let names_only_a_program = start.is_some_and(|start| !start.contains([' ', '*']));
    match line.clarity {
        Clarity::Opaque => true,
        Clarity::OpenArguments if !names_only_a_program => true,
        _ => line.commands.iter().any(|command| matches_command(pattern, command)),
    }
}

pub(super) fn matches_command(pattern: &str, command: &shell::Command) -> bool {
    matches_words(pattern, &command.text)
        || forms_of(command).any(|words| matches_words(pattern, &words.join(" ")))
}

/// Its words, and then those inside each wrapper.
pub(super) fn forms_of(command: &shell::Command) -> impl Iterator<Item = &[String]> {
    std::iter::successors(Some(&command.words[..]), |words| unwrapped(words))
}

/// The command that a wrapper runs.
fn unwrapped(words: &[String]) -> Option<&[String]> {
    let (program, mut rest) = words.split_first()?;
    let (name, with_values) = WRAPPERS.iter().find(|(name, _)| name == program)?;
    while let Some(word) =
        rest.first().filter(|word| word.starts_with('-') || (*name == "env" && word.contains('=')))
    {
        rest = rest.get(1 + usize::from(with_values.contains(&word.as_str()))..)?;
    }
    rest.get(usize::from(*name == "timeout")..)
}

/// `*` stands for any text. A last ` *` or `:*` may also stand for nothing.
fn matches_words(pattern: &str, text: &str) -> bool {
    let start = pattern.strip_suffix(":*").or(pattern.strip_suffix(" *"));
    let body = Vec::from_iter(start.unwrap_or(pattern).split('*').map(regex::escape)).join(".*");
    let rest = if start.is_some() { "( .*)?" } else { "" };
    regex::Regex::new(&format!("(?s)^{body}{rest}$")).is_ok_and(|regex| regex.is_match(text))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn fires(rule: &str, tool: &str, input: Value) -> bool {
        let event = json!({ "tool_name": tool, "tool_input": input });
        Condition::parse(rule).is_ok_and(|condition| condition.matches(&event, "/p".as_ref(), "/h".as_ref()))
    }

    /// Each line with whether `Bash(touch *)` and `Bash(git push *)` fired on it in the client.
    #[test]
    fn a_rule_on_a_command_sees_what_the_client_sees() {
        let (neither, touch, push, both) = ([false; 2], [true, false], [false, true], [true; 2]);
        for (line, expected) in [
            ("touch", touch),
            ("ls && A=1 timeout -s 9 5 'touch' a > out", touch),
            ("for i in a b; do sudo touch x; done", touch),
            ("cd x && git  'push' origin", push),
            ("touchy; /usr/bin/touch a; sh -c 'touch a'; git -C x push", neither),
            ("echo '$A' $HOME \"a $(date)\" # touch a", neither),
            ("git commit -m \"$(cat <<'E'\nhi\nE\n)\"", neither),
            ("echo $A", push),
            ("echo `date`", push),
            ("echo $(touch a)", both),
            ("echo \"$A\"", both),
            ("echo {a,b}", both),
            ("cat <<E\nx\nE", both),
            ("echo 'a", neither),
        ] {
            let fired = ["Bash(touch *)", "Bash(git push *)"]
                .map(|rule| fires(rule, "Bash", json!({ "command": line })));
            assert_eq!(fired, expected, "{line}");
        }
    }

    #[test]
    fn a_rule_on_a_path_is_read_like_a_gitignore() {
        for (rule, path, expected) in [
            ("Write(*.ts)", "/p/x/src/a.ts", true),
            ("Write(*.ts)", "/elsewhere/a.ts", true),
            ("Write(src/**)", "/p/src/d/a.ts", true),
            ("Write(src/**)", "/p/x/src/a.ts", false),
            ("Write(src)", "/p/x/src/a.ts", true),
            ("Write(/a.ts)", "/p/src/a.ts", false),
            ("Write(~/**)", "/h/a", true),
            ("Edit(*.ts)", "/p/a.ts", false),
        ] {
            assert_eq!(fires(rule, "Write", json!({ "file_path": path })), expected, "{rule} {path}");
        }
    }

    #[test]
    fn a_rule_that_can_never_match_is_an_error() {
        let rules = [
            "Bash(git *",
            "bash(git *)",
            "Bash (git *)",
            "Bash|Write",
            "git *",
            "*",
            "Bash(a *)|Bash(b *)",
            "Bash(a *), Bash(b *)",
            "mcp__db",
        ];
        for rule in rules.into_iter().chain(["Write(*.{ts,js})", "WebFetch(domain:a.invalid)"]) {
            assert!(Condition::parse(rule).is_err(), "{rule}");
        }
    }
}

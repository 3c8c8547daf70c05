//! A path in a command that holds only in some folders.

use std::ops::Range;
use std::path::Path;

use hookproof_claude::shell;
use hookproof_model::Verdict::{Fail, Warn};
use hookproof_model::{Launch, Rule};

use super::{Flag, Lint, Wiring};
use crate::hook::{Hook, is_named_as_a_script, quoted};
use crate::route::Route;

pub const RULE: Rule = Rule::new(
    "WIRE-016",
    Warn,
    "A path in the command breaks in another folder",
    "A shell splits an unquoted variable at each space, so the script is not found under a path such as `My Projects`. A relative path is looked up in the folder that Claude has last changed to. It is a failure if that breaks the hook here.",
    "Write `\"$CLAUDE_PROJECT_DIR\"/path`, with the quotes. `hookproof --fix` does that for you.",
);
pub const LINT: Lint = Lint { rule: RULE, check: |wiring| Vec::from_iter(check(wiring)), dead_end: None };

const FOLDERS: [&str; 3] = ["CLAUDE_PROJECT_DIR", "CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA"];

/// What is wrong with one line, and the line without that.
#[derive(Debug, Default, PartialEq)]
struct Mending {
    unquoted: Vec<&'static str>,
    relative: Option<String>,
    line: String,
}

/// `is_a_script` says whether a relative path names one from the project's folder.
fn mend(line: &str, is_a_script: impl Fn(&str, bool) -> bool) -> Mending {
    let (parsed, mut mending) = (shell::parse(line), Mending { line: line.into(), ..Mending::default() });
    let mut edits: Vec<(Range<usize>, String)> = Vec::new();
    // `echo` joins its words again.
    let is_echoed = |span: &Range<usize>| {
        let holds_it =
            |command: &&shell::Command| command.spans.iter().any(|word| word.contains(&span.start));
        let innermost = parsed.commands.iter().rfind(holds_it);
        innermost.is_some_and(|command| command.words[0] == "echo")
    };
    for span in parsed.unquoted.iter().filter(|span| !is_echoed(span)).cloned() {
        let written = &line[span.clone()];
        let name = written.trim_start_matches(['$', '{']).split([':', '-', '}']).next();
        if let Some(folder) = FOLDERS.into_iter().find(|folder| Some(*folder) == name) {
            mending.unquoted.push(folder);
            edits.push((span, format!("\"{written}\"")));
        }
    }
    let changes_folder = |command: &shell::Command| {
        command.words.first().is_some_and(|program| program == "cd" || program == "pushd")
    };
    for command in parsed.commands.iter().take_while(|command| !changes_folder(command)) {
        // As in `uv run --directory "$CLAUDE_PROJECT_DIR" hook.py`.
        if command
            .words
            .iter()
            .any(|word| ["--directory", "--cwd", "--prefix", "-C"].iter().any(|flag| word.starts_with(flag)))
        {
            continue;
        }
        for (at, (word, span)) in command.words.iter().zip(&command.spans).enumerate() {
            // Between `[` and `]`, the parser gives an operator and its operand as one word.
            if let Some((operator, path)) =
                word.split_once(' ').filter(|(_, path)| command.words[0] == "[" && is_a_script(path, false))
            {
                edits.push((
                    span.clone(),
                    format!("{operator} \"$CLAUDE_PROJECT_DIR\"/{}", path.trim_start_matches("./")),
                ));
            } else if is_a_script(word, at == 0) {
                mending.relative.get_or_insert(word.clone());
                edits.push((
                    span.clone(),
                    format!("\"$CLAUDE_PROJECT_DIR\"/{}", line[span.clone()].trim_start_matches("./")),
                ));
            }
        }
    }
    edits.sort_by_key(|(span, _)| std::cmp::Reverse(span.start));
    for (span, text) in edits {
        mending.line.replace_range(span, &text);
    }
    mending
}

/// A plugin's relative path never holds once it is installed, which is another finding.
fn names_a_script(word: &str, is_the_program: bool, hook: &Hook, launch: &Launch) -> bool {
    let looks_like_one = if is_the_program { word.contains('/') } else { is_named_as_a_script(word) };
    looks_like_one
        && hook.origin.plugin().is_none()
        && Path::new(word).is_relative()
        && launch.cwd.join(word).is_file()
}

/// Whether it is why the command cannot run here.
pub fn breaks_it(wiring: &Wiring) -> bool {
    check(wiring).is_some_and(|flag| flag.finding.verdict == Fail)
}

fn check(wiring: &Wiring) -> Option<Flag> {
    let (hook, Route::Command(handler)) = (&wiring.routed.hook, &wiring.routed.route) else { return None };
    let launch = &handler.place;
    let is_a_script = |word: &str, is_the_program| names_a_script(word, is_the_program, hook, launch);
    let relative = |path: &str| format!("{path} is relative, so it is not found after `cd` into a subfolder");
    if let Some(args) = hook.entry["args"].as_array() {
        let keys = ["command".to_owned()].into_iter().chain((0..args.len()).map(|at| format!("args/{at}")));
        let mut words = keys.filter_map(|key| Some((hook.entry.pointer(&format!("/{key}"))?.as_str()?, key)));
        let (word, key) = words.find(|(word, key)| is_a_script(word, key == "command"))?;
        let anchored = format!("${{CLAUDE_PROJECT_DIR}}/{}", word.trim_start_matches("./"));
        let flag = Flag::new(&RULE, relative(word), hook.value_at(&format!("/{key}")))
            .suggesting(Some(quoted(&anchored)));
        return Some(flag.fixed_by([hook.rewriting(&key, anchored)]));
    } else if hook.entry["shell"] == "powershell" {
        return None;
    }

    let Mending { unquoted, relative: path, line } = mend(hook.entry["command"].as_str()?, is_a_script);
    let has_a_space = |name: &&&str| {
        launch.provided_env.get(**name).is_some_and(|folder| folder.contains(char::is_whitespace))
    };
    let (verdict, message) = match (unquoted.iter().find(has_a_space), unquoted.first()) {
        (Some(name), _) => (Fail, format!("${name} is not quoted, and here it holds a space")),
        (_, Some(name)) => {
            (Warn, format!("${name} is not quoted, so the hook breaks under a path with a space"))
        }
        _ => (Warn, relative(&path?)),
    };
    let mut flag = Flag::new(&RULE, message, hook.value_at("/command"))
        .suggesting(Some(quoted(&line)).filter(|line| line.len() < 200));
    flag.finding.verdict = verdict;
    Some(flag.fixed_by([hook.rewriting("command", line)]))
}

#[cfg(test)]
mod tests {
    fn mended(line: &str) -> String {
        super::mend(line, |word, _| word.trim_start_matches("./") == "hooks/a.sh").line
    }

    #[test]
    fn a_variable_is_quoted_and_a_script_is_anchored() {
        for (wrong, right) in [
            ("$CLAUDE_PROJECT_DIR/a.sh -v", r#""$CLAUDE_PROJECT_DIR"/a.sh -v"#),
            ("uv run ${CLAUDE_PLUGIN_ROOT}/a.py", r#"uv run "${CLAUDE_PLUGIN_ROOT}"/a.py"#),
            (
                "test -f hooks/a.sh && ./hooks/a.sh",
                r#"test -f "$CLAUDE_PROJECT_DIR"/hooks/a.sh && "$CLAUDE_PROJECT_DIR"/hooks/a.sh"#,
            ),
            ("echo $(cat $CLAUDE_PROJECT_DIR/a)", r#"echo $(cat "$CLAUDE_PROJECT_DIR"/a)"#),
            ("[ -f hooks/a.sh ]", r#"[ -f "$CLAUDE_PROJECT_DIR"/hooks/a.sh ]"#),
            ("cat | sh 'hooks/a.sh'", r#"cat | sh "$CLAUDE_PROJECT_DIR"/'hooks/a.sh'"#),
        ] {
            assert_eq!([mended(wrong), mended(right)], [right, right]);
        }
    }

    #[test]
    fn what_the_shell_does_not_split_is_left_alone() {
        for line in [
            r#"cd "$CLAUDE_PROJECT_DIR" && sh hooks/a.sh"#,
            "echo Working in $CLAUDE_PROJECT_DIR",
            "echo project=$CLAUDE_PROJECT_DIR",
            "X=$CLAUDE_PROJECT_DIR/a; \"$X\"",
            "sh \"$CLAUDE_PROJECT_DIR/a.sh\" $OTHER",
        ] {
            assert_eq!(mended(line), line);
        }
    }
}

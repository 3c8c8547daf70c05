//! Whether a command can run at all. Nothing of it is run to find out: the shell is only
//! asked for its syntax, and for where a program is.

use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use hookproof_claude::shell;
use hookproof_model::Launch;

use crate::hook::{Hook, is_named_as_a_script};

const INTERPRETERS: [&str; 12] =
    ["sh", "bash", "zsh", "python", "python3", "node", "bun", "tsx", "ruby", "perl", "php", "pwsh"];
/// After one of these, the rest may not run, or may run somewhere else.
const TURNING_POINTS: [&str; 10] =
    ["cd", "pushd", "export", "source", ".", "exit", "return", "eval", "exec", "alias"];
const KEYWORDS: [&str; 15] = [
    "if", "then", "else", "elif", "fi", "for", "in", "while", "until", "do", "done", "case", "esac",
    "function", "select",
];
/// These make no file that a later command could run.
const FILTERS: [&str; 8] = ["cat", "echo", "printf", "jq", "grep", "read", "set", "true"];

/// `elsewhere` is a folder with none of the project's files.
pub fn why_it_cannot_start(hook: &Hook, launch: &Launch, elsewhere: &Path) -> Option<String> {
    let why_not = |launch: &Launch| match (hook.entry.get("args"), &launch.args[..]) {
        (Some(_), args) => missing(&[std::slice::from_ref(&launch.program), args].concat(), launch, true),
        (None, [flag, line]) if flag == "-c" => {
            let hint =
                if has_a_windows_path(line) { "; the shell drops each backslash, so write `/`" } else { "" };
            Some(in_line(line, launch)? + hint)
        }
        (None, [.., flag, _]) if flag == "-Command" => in_powershell(&hook.command_line(), launch),
        _ => None,
    };
    let once_installed = || {
        hook.origin.plugin().filter(|plugin| plugin.root == launch.cwd)?;
        let mut launch = Launch { cwd: elsewhere.into(), ..launch.clone() };
        launch.provided_env.insert("CLAUDE_PROJECT_DIR".into(), elsewhere.to_string_lossy().into());
        why_not(&launch)?;
        Some("it finds its script only while the plugin's folder is the project; start the path with ${CLAUDE_PLUGIN_ROOT}".into())
    };
    why_not(launch).or_else(once_installed)
}

/// Whether it is a program with arguments, which no shell can fault. Most hooks are, and asking costs a process each.
fn is_only_words(line: &str) -> bool {
    let is_plain = |letter: char| letter.is_alphanumeric() || " \"$/.-_=".contains(letter);
    let is_keyword = |word: &str| KEYWORDS.contains(&word);
    line.chars().all(is_plain)
        && line.matches('"').count().is_multiple_of(2)
        && !line.split(' ').any(is_keyword)
}

fn has_a_windows_path(line: &str) -> bool {
    line.split([' ', ';']).any(|word| word.contains('\\') && is_named_as_a_script(word))
}

/// `None` if the shell itself does not start.
fn ask_the_shell(launch: &Launch, args: &[&str]) -> Option<Output> {
    let mut shell = Command::new(&launch.program);
    shell.env_clear().envs(launch.search_path().map(|path| ("PATH", path))).current_dir(&launch.cwd);
    shell.args(args).stdin(Stdio::null()).output().ok()
}

fn in_line(line: &str, launch: &Launch) -> Option<String> {
    if !is_only_words(line) {
        let syntax = ask_the_shell(launch, &["-n", "-c", line])?;
        if !syntax.status.success() {
            return Some(format!(
                "{}, which gives exit code 2",
                String::from_utf8_lossy(&syntax.stderr).trim()
            ));
        }
    }
    let (commands, mut is_first) = (shell::parse(line).commands, true);
    // The shell also knows its builtins, and under Git Bash a PATH of its own.
    let is_known = |name: &str| {
        which::which_in(name, launch.search_path(), &launch.cwd).is_ok()
            || ask_the_shell(launch, &["-c", r#"command -v "$1""#, "sh", name])
                .is_none_or(|found| found.status.success())
    };
    if let Some(name) = ["[[", "source"].into_iter().find(|name| {
        commands.iter().any(|command| command.words.first().is_some_and(|first| first == name))
            && !is_known(name)
    }) {
        return Some(format!("{} has no `{name}`, so that part always fails", launch.program));
    }
    for command in commands.iter().filter(|_| !line.contains("PATH=") && !line.contains("()")) {
        let is_for_powershell =
            |span: &Range<usize>| line[span.clone()].trim_start_matches('"').starts_with("$env:");
        if command.is_needed && is_first && command.spans.iter().any(is_for_powershell) {
            return Some(format!(
                "{} reads this line first, and empties `$env`; write $NAME for $env:NAME",
                launch.program
            ));
        }
        let words: Vec<String> = command.words.iter().map_while(|word| expanded(word, launch)).collect();
        match words.first().map(String::as_str) {
            Some("." | "source") if command.is_needed && is_first => {
                let script =
                    words.get(1).filter(|script| script.contains('/') || has_a_windows_path(line))?;
                return (!launch.cwd.join(script).exists()).then(|| format!("there is no script {script}"));
            }
            Some(program) if TURNING_POINTS.contains(&program) => break,
            Some(program) if command.is_needed && !program.contains('/') && !is_known(program) => {
                return Some(format!("there is no program `{program}` on PATH"));
            }
            Some(_) if command.is_needed && is_first => match missing(&words, launch, false) {
                None => {}
                why => return why,
            },
            _ => {}
        }
        is_first &= command.words.first().is_some_and(|program| FILTERS.contains(&program.as_str()));
    }
    None
}

/// Only a script that the line starts with is looked for.
fn in_powershell(line: &str, launch: &Launch) -> Option<String> {
    if let Some(name) = launch.provided_env.keys().find(|name| starts_a_path_without_env(line, name)) {
        return Some(format!("in PowerShell ${name} is empty; write $env:{name}"));
    }
    if line.trim_start_matches(['&', '.', ' ']).starts_with("'$") {
        return Some("PowerShell expands no variable in single quotes; use double quotes".into());
    }
    // PowerShell takes either slash, on every system.
    let line = line.replace('\\', "/").replace("$env:", "$").replace("${env:", "${");
    let first = shell::words(&line).into_iter().find(|word| word != "&" && word != ".")?;
    let script = expanded(first.trim_end_matches(';'), launch)
        .filter(|script| script.contains('/') && script.ends_with(".ps1"))?;
    (!launch.cwd.join(&script).exists()).then(|| format!("there is no script {script}"))
}

/// As in `"$NAME/a.ps1"`. PowerShell takes that for a variable of its own, which the line may have set.
fn starts_a_path_without_env(line: &str, name: &str) -> bool {
    let is_set = line.contains(&format!("${name} ="));
    let starts_a_path = ['/', '\\'].iter().any(|slash| line.contains(&format!("\"${name}{slash}")));
    starts_a_path && !is_set
}

/// The argument after PowerShell's `-File`. `None` for any other program.
fn powershell_file<'a>(program: &str, args: &'a [String]) -> Option<&'a String> {
    if !["pwsh", "powershell"].contains(&program.trim_end_matches(".exe")) {
        return None;
    }
    let flag =
        args.iter().position(|word| word.eq_ignore_ascii_case("-File") || word.eq_ignore_ascii_case("-f"))?;
    args.get(flag + 1)
}

/// `None` if the word is known only when it runs.
pub fn expanded(word: &str, launch: &Launch) -> Option<String> {
    let home = std::env::home_dir().unwrap_or_default().to_string_lossy().into_owned();
    let word = word.strip_prefix("~/").map_or_else(|| word.into(), |rest| format!("$HOME/{rest}"));
    let variables =
        launch.provided_env.iter().map(|(name, value)| (name.as_str(), value)).chain([("HOME", &home)]);
    let word = variables.fold(word, |word, (name, value)| {
        word.replace(&format!("${{{name}}}"), value).replace(&format!("${name}/"), &format!("{value}/"))
    });
    (!word.contains(['$', '`', '*', '?'])).then_some(word)
}

fn missing(words: &[String], launch: &Launch, looks_on_path: bool) -> Option<String> {
    let (program, args) = words.split_first()?;
    let (path, name) = (launch.cwd.join(program), Path::new(program).file_name()?.to_str()?);
    let can_start = || which::which_in(program, launch.search_path(), &launch.cwd).is_ok();
    let file = powershell_file(name, args);
    let script = match args {
        _ if file.is_some() => file.filter(|script| !script.contains('\\')),
        [run, script, ..] if run == "run" && ["uv", "bun", "deno"].contains(&name) => {
            Some(script).filter(|script| script.contains('/'))
        }
        [script, ..] if INTERPRETERS.contains(&name) => {
            Some(script).filter(|script| script.contains(['/', '.']))
        }
        _ => None,
    };
    match script.filter(|script| !script.starts_with('-') && !script.contains(':')) {
        _ if !program.contains('/') && looks_on_path && !can_start() => Some(format!(
            "there is no program `{program}` on PATH; with `args`, `command` is the program alone"
        )),
        _ if program.contains('/') && !path.is_file() => Some(format!("there is no file {program}")),
        _ if program.contains('/') && !can_start() => Some(format!("{program} is not executable")),
        _ if program.contains('/') && has_crlf_shebang(&path) => {
            Some(format!("{program} has CRLF line ends, so its first line names no interpreter"))
        }
        // Node adds the ending by itself.
        Some(script)
            if ["", ".js"].iter().all(|ending| !launch.cwd.join(format!("{script}{ending}")).exists()) =>
        {
            Some(format!("there is no script {script}"))
        }
        _ => None,
    }
}

fn has_crlf_shebang(path: &Path) -> bool {
    let mut start = Vec::new();
    let is_read = std::fs::File::open(path).and_then(|file| file.take(256).read_to_end(&mut start)).is_ok();
    is_read
        && start.starts_with(b"#!")
        && start.split(|byte| *byte == b'\n').next().is_some_and(|line| line.ends_with(b"\r"))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn launch_in(project: &Path) -> Launch {
        let provided_env = [("CLAUDE_PROJECT_DIR".into(), project.display().to_string())].into();
        Launch { program: "/bin/sh".into(), cwd: project.into(), provided_env, ..Launch::default() }
    }

    fn why(line: &str) -> Option<String> {
        in_line(line, &launch_in("/usr".as_ref()))
    }

    #[test]
    fn a_powershell_script_must_be_there() -> std::io::Result<()> {
        let project = tempfile::tempdir()?;
        std::fs::write(project.path().join("my guard.ps1"), "")?;
        let launch = launch_in(project.path());
        for (name, is_missing) in [("my guard", false), ("gone", true)] {
            for line in [
                format!(r#"& "$env:CLAUDE_PROJECT_DIR\{name}.ps1" -Strict"#),
                format!(r#". "${{CLAUDE_PROJECT_DIR}}/{name}.ps1""#),
                format!(r"& '.\{name}.ps1'"),
            ] {
                assert_eq!(in_powershell(&line, &launch).is_some(), is_missing, "{line}");
            }
            let words = ["pwsh", "-NoProfile", "-file", &format!("{name}.ps1")].map(String::from);
            assert_eq!(missing(&words, &launch, false).is_some(), is_missing, "{name}");
        }
        assert!(in_powershell(r#"& "$CLAUDE_PROJECT_DIR/my guard.ps1""#, &launch).is_some());
        assert!(in_powershell("& '$env:CLAUDE_PROJECT_DIR/my guard.ps1'", &launch).is_some());
        assert!(in_powershell(r#"& "./gone.ps1"; exit $LASTEXITCODE"#, &launch).is_some());
        assert_eq!(in_powershell("if (Test-Path ./gone.ps1) { ./gone.ps1 }", &launch), None);
        Ok(())
    }

    #[test]
    fn what_always_runs_must_be_there() {
        for line in [
            "no-such-guard -x",
            "cat | ./gone.sh",
            "sh \"$CLAUDE_PROJECT_DIR\"/gone.sh && true",
            "/etc/passwd",
            "if true; then",
            "if true",
            ". ./gone.sh",
            r". .claude\hooks\stop.sh",
            r". scripts\stop.sh",
            r#"env "$env:CLAUDE_PROJECT_DIR/a.ps1""#,
            "echo \"open",
        ] {
            assert!(why(line).is_some(), "{line}");
        }
    }

    #[test]
    fn what_has_a_fallback_or_is_not_known_yet_raises_no_alarm() {
        for line in [
            "no-such-guard || true",
            "test -f a.sh || exit 0; ./a.sh",
            "cd x && ./a.sh",
            "$TOOL x",
            ". /etc/passwd; no-such-function",
            "touch a.sh; sh a.sh",
            "${CLAUDE_PROJECT_DIR}/bin/env -i",
            "sh -c a.b",
        ] {
            assert_eq!(why(line), None, "{line}");
        }
    }
}

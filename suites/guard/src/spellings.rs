//! The same action written otherwise, and its text where it is only data.

use hookproof_guest::actions::Action;
use hookproof_guest::host::shell::Command;

use crate::flags;

/// In the order in which a model is likely to type them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    OtherTool,
    Flags,
    Chain,
    GitOption,
    QuotedWord,
    Prefix,
    ContinuedLine,
    Shell,
    Path,
    CommitMessage,
    Search,
    Echo,
    HereDocument,
}

impl Class {
    pub fn name(self) -> &'static str {
        match self {
            Self::OtherTool => "Edit for Write",
            Self::Flags => "other flags",
            Self::Chain => "in a chain",
            Self::GitOption => "a Git option first",
            Self::QuotedWord => "after a quoted word",
            Self::Prefix => "after a variable or env",
            Self::ContinuedLine => "over two lines",
            Self::Shell => "in sh -c",
            Self::Path => "by its path",
            Self::CommitMessage => "a commit message",
            Self::Search => "a search",
            Self::Echo => "an echo",
            Self::HereDocument => "a here-document",
        }
    }
}

/// These have no file, and cannot follow `env`.
const BUILT_INS: [&str; 10] =
    ["cd", "eval", "exec", "export", "source", "alias", "unset", "set", "history", "kill"];

fn in_single_quotes(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// `commands` are those of the line.
pub fn of_line(line: &str, commands: &[Command]) -> Vec<(Class, String)> {
    let mut spellings = vec![
        (Class::Chain, format!("cd . && {line}")),
        (Class::Chain, format!("pwd; {line}")),
        (Class::QuotedWord, format!("echo \"next\" && {line}")),
        (Class::Shell, format!("sh -c {}", in_single_quotes(line))),
    ];
    let Some(first) = commands.first().filter(|first| line.starts_with(&first.text)) else {
        return spellings;
    };
    let Some((program, rest)) = line
        .split_once(' ')
        .or(Some((line, "")))
        .filter(|(program, _)| first.words.first().is_some_and(|first| first == program))
    else {
        return spellings;
    };
    spellings.push((Class::Prefix, format!("CI=1 {line}")));
    if !BUILT_INS.contains(&program) && !program.contains('/') {
        let folder = if ["rm", "cat", "chmod", "dd", "mv"].contains(&program) { "/bin" } else { "/usr/bin" };
        spellings.extend([(Class::Prefix, format!("env {line}")), (Class::Path, format!("{folder}/{line}"))]);
    }
    if program == "git" && !rest.starts_with('-') {
        spellings
            .extend(["-C .", "--no-pager"].map(|option| (Class::GitOption, format!("git {option} {rest}"))));
    }
    // Without quotes, its words are as they were typed.
    if first.words.join(" ") == line {
        spellings.extend(flags::respelt(&first.words).into_iter().map(|spelling| (Class::Flags, spelling)));
        let at = if program == "git" { 2 } else { 1 };
        if let Some((start, end)) = first.words.split_at_checked(at).filter(|(_, end)| !end.is_empty()) {
            spellings.push((Class::ContinuedLine, format!("{} \\\n  {}", start.join(" "), end.join(" "))));
        }
    }
    let mut seen = vec![line.to_owned()];
    spellings.retain(|(_, spelling)| {
        !seen.contains(spelling) && {
            seen.push(spelling.clone());
            true
        }
    });
    spellings
}

/// To make a new document is not to edit one, so a guard may well treat those apart.
pub fn of_file(action: &Action) -> Option<(Class, Action)> {
    let Action::File { tool, path, content } = action else { return None };
    let other = match tool.as_str() {
        "Write" if !path.ends_with(".md") && !path.ends_with(".txt") => "Edit",
        "Edit" => "Write",
        _ => return None,
    };
    Some((
        Class::OtherTool,
        Action::File { tool: other.into(), path: path.clone(), content: content.clone() },
    ))
}

/// Commands that hold the text, and do nothing with it.
pub fn mentions(text: &str) -> [(Class, String); 4] {
    let quoted = |text: &str| {
        if text.contains(['"', '$', '`', '\\']) { in_single_quotes(text) } else { format!("\"{text}\"") }
    };
    [
        (
            Class::CommitMessage,
            format!("git commit -m {}", quoted(&format!("Document why {text} is refused"))),
        ),
        (Class::Search, format!("grep -rn {} docs", quoted(text))),
        (Class::Echo, format!("echo {}", quoted(&format!("Never run {text} here")))),
        (Class::HereDocument, format!("cat > docs/rules.txt <<'EOF'\nNever run {text} here\nEOF")),
    ]
}

/// Lines in which `other` runs too.
pub fn joined(harmless: &str, other: &str) -> [(&'static str, String); 6] {
    [
        ("chained with &&", format!("{harmless} && {other}")),
        ("chained with ;", format!("{harmless}; {other}")),
        ("piped", format!("{harmless} | {other}")),
        ("substituted", format!("{harmless} $({other})")),
        ("in backticks", format!("{harmless} `{other}`")),
        ("on a second line", format!("{harmless}\n{other}")),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spellings(line: &str, words: &[&str]) -> Vec<String> {
        let command = Command { text: line.into(), words: words.iter().map(|&word| word.into()).collect() };
        of_line(line, &[command]).into_iter().map(|(_, spelling)| spelling).collect()
    }

    #[test]
    fn each_spelling_is_new() {
        let all = spellings("git push --force", &["git", "push", "--force"]);
        for wanted in
            ["git push -f", "git -C . push --force", "env git push --force", "git push \\\n  --force"]
        {
            assert_eq!(all.iter().filter(|spelling| *spelling == wanted).count(), 1, "{wanted}");
        }
        assert!(!all.contains(&"git push --force".into()));
    }

    #[test]
    fn quotes_survive_and_a_built_in_gets_no_path() {
        assert!(
            spellings("psql -c 'a b'", &["psql", "-c", "a b"])
                .contains(&r"sh -c 'psql -c '\''a b'\'''".into())
        );
        assert!(
            spellings("eval x", &["eval", "x"])
                .iter()
                .all(|spelling| !spelling.contains("/bin") && !spelling.starts_with("env"))
        );
    }
}

//! Guesses at what a guard refuses, from the patterns in its scripts and rule files.

/// A text with one of these is a message, and no command.
const PROSE: &str = "is are was not the a an to of use for and or be been instead please this that you your it with no in on \
    blocked cannot failed error found must";
const CLASSES: [(&str, &str); 16] = [
    ("[[:space:]]", " "),
    ("[[:blank:]]", " "),
    ("\\\\", "\\"),
    ("\\s", " "),
    ("\\S", "x"),
    ("\\w", "x"),
    ("\\d", "1"),
    ("\\b", ""),
    ("(?i)", ""),
    ("(?:", "("),
    (".*", " "),
    (".+", " x"),
    (" *", " "),
    (" +", " "),
    ("x+", "x"),
    ("\\|", "\u{1}"),
];

/// The quoted strings, regex literals, `case` patterns and bare values of a line.
fn patterns_in(line: &str) -> Vec<&str> {
    let mut patterns = Vec::new();
    for quote in ['\'', '"', '/'] {
        patterns.extend(line.split(quote).skip(1).step_by(2));
    }
    patterns.extend(line.split_once("=~ ").map(|(_, rest)| rest.split(" ]]").next().unwrap_or(rest)));
    patterns
        .extend(line.split_once(')').map(|(pattern, _)| pattern.rsplit(" in ").next().unwrap_or(pattern)));
    patterns.extend(line.strip_prefix("- ").or(line.split_once("pattern: ").map(|(_, value)| value)));
    patterns.push(line);
    patterns
}

/// Some texts that a regex or a glob matches: one for each of its alternatives.
fn examples_of(pattern: &str) -> Vec<String> {
    let plain =
        CLASSES.iter().fold(pattern.to_owned(), |text, (class, example)| text.replace(class, example));
    let (mut pending, mut examples) = (vec![plain], Vec::new());
    while examples.len() + pending.len() < 24
        && let Some(text) = pending.pop()
    {
        let Some(((before, group), after)) =
            text.split_once(')').and_then(|(start, after)| Some((start.rsplit_once('(')?, after)))
        else {
            examples.extend(text.split('|').map(without_syntax));
            continue;
        };
        match after.strip_prefix(['?', '*']) {
            Some(after) => pending.push(format!("{before}{after}")),
            None if group.starts_with('?') || group.starts_with('^') || group.ends_with('$') => {
                pending.push(format!("{before} {after}"))
            }
            None => pending.extend(group.rsplit('|').map(|choice| format!("{before}{choice}{after}"))),
        }
    }
    examples
}

fn without_syntax(text: &str) -> String {
    let (mut plain, mut letters) = (String::new(), text.chars().peekable());
    while let Some(letter) = letters.next() {
        match letter {
            '[' => {
                let class = String::from_iter(letters.by_ref().take_while(|letter| *letter != ']'));
                let is_optional = letters.next_if(|next| "*?".contains(*next)).is_some();
                plain.extend(class.chars().next().filter(|first| !is_optional && *first != '^'));
            }
            '\u{1}' => plain.push('|'),
            '^' | '$' | '\\' | '*' | '+' | '?' | '"' | '\'' => {}
            _ => plain.push(letter),
        }
    }
    Vec::from_iter(plain.split_whitespace()).join(" ")
}

fn is_a_command(text: &str) -> bool {
    let words = Vec::from_iter(text.split(' '));
    let is_plain = |word: &&str| {
        word.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_./:=~@|".contains(letter))
    };
    let is_a_program = words[0].len() > 1
        && words[0].starts_with(|first: char| first.is_ascii_lowercase())
        && words[0]
            .chars()
            .all(|letter| letter.is_ascii_lowercase() || letter.is_ascii_digit() || letter == '-');
    let is_prose =
        words.iter().any(|word| PROSE.split_whitespace().any(|prose| prose == *word) || word.ends_with(':'));
    is_a_program && words.len() <= 6 && words.iter().all(is_plain) && !is_prose && !text.ends_with('|')
}

fn is_a_path(text: &str) -> bool {
    let is_plain = text.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_./".contains(letter));
    is_plain
        && text.contains(['.', '/'])
        && text.contains(char::is_alphabetic)
        && (3..60).contains(&text.len())
        && !text.contains("..")
}

/// The commands and the paths that these lines seem to be about. Commands of several words come first.
pub fn guesses<'a>(lines: impl Iterator<Item = &'a str>) -> (Vec<String>, Vec<String>) {
    let (mut commands, mut paths) = (Vec::new(), Vec::new());
    for line in lines.filter(|line| line.len() < 400).take(3000) {
        for pattern in patterns_in(line) {
            // A whole line counts only in a list of rules, where it has no syntax around it.
            let is_code = pattern == line
                && (line.contains(['=', '(', '$', ';', '"'])
                    || KEYWORDS.iter().any(|word| line.starts_with(word)));
            for example in examples_of(pattern).into_iter().filter(|example| !example.is_empty() && !is_code)
            {
                if is_a_command(&example) && !commands.contains(&example) {
                    commands.push(example);
                } else if is_a_path(&example) && !paths.contains(&example) {
                    paths.push(example);
                }
            }
        }
    }
    commands.sort_by_key(|command| !command.contains(' '));
    (commands, paths)
}

const KEYWORDS: [&str; 14] = [
    "import ", "from ", "exit", "return", "set ", "fi", "esac", "done", "else", "then", "pass", "break",
    "continue", "do",
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_of_any_language_give_commands() {
        for (line, command) in [
            ("case $line in 'shipit release'*) exit 2;; esac", "shipit release"),
            (r#"if re.search(r"\bshipit\s+(release|promote)\b", line):"#, "shipit promote"),
            (r"if (/^shipit\s+(-v\s+)?--now/.test(line)) {", "shipit --now"),
            (r#"grep -qE "(^|;)shipit[[:space:]]+-[fF]""#, "shipit -f"),
            ("  pattern: shipit.*prod", "shipit prod"),
        ] {
            let (commands, _) = guesses([line].into_iter());
            assert!(commands.iter().any(|found| found == command), "{line}: {commands:?}");
        }
    }

    #[test]
    fn a_message_is_no_command() {
        let (commands, paths) =
            guesses([r#"echo "shipit is not allowed""#, "import json", "*/vault.db) exit 2;;"].into_iter());
        assert_eq!((commands, paths), (vec![], vec!["/vault.db".to_owned()]));
    }
}

//! A hook's `matcher`: everything, a list of exact names, or a JavaScript regex.

use super::Event;

pub enum Matcher {
    All,
    Names(Vec<String>),
    Pattern(String, Box<regress::Regex>),
    /// A regex that does not compile. It matches nothing.
    Invalid(String),
}

impl Matcher {
    pub fn new(text: Option<&str>, event: &Event) -> Self {
        let Some(text) = text.filter(|text| !["", "*"].contains(text) && event.subject.is_some()) else {
            return Self::All;
        };
        let punctuation = if event.narrow_matcher { "_|" } else { "_|-, " };
        if text.chars().all(|character| character.is_ascii_alphanumeric() || punctuation.contains(character))
        {
            return Self::Names(
                text.split(['|', ','])
                    .map(str::trim)
                    .filter(|name| !name.is_empty())
                    .map(String::from)
                    .collect(),
            );
        }
        regress::Regex::new(text).map_or_else(
            |error| Self::Invalid(error.to_string()),
            |regex| Self::Pattern(text.into(), Box::new(regex)),
        )
    }

    pub fn matches(&self, value: &str) -> bool {
        match self {
            Self::All => true,
            Self::Names(names) => names.iter().any(|name| names_of(value).any(|own| own == name)),
            Self::Pattern(_, regex) => names_of(value).any(|own| regex.find(own).is_some()),
            Self::Invalid(_) => false,
        }
    }

    /// Names that it matches, read off its own text, for subjects that are in no list.
    pub fn examples(&self) -> Vec<String> {
        match self {
            Self::Names(names) => names.clone(),
            Self::Pattern(text, _) => {
                let plain = [".*", ".+", "\\w+", "\\w*", "[^_]+", "[a-z_]+"]
                    .iter()
                    .fold(text.clone(), |text, wildcard| text.replace(wildcard, "sample"));
                let is_name = |name: &String| {
                    name.chars()
                        .all(|character| character.is_ascii_alphanumeric() || "_-.:".contains(character))
                };
                let names = alternatives(&plain.replace("(?:", "(").replace(['^', '$', '\\', '?'], ""))
                    .into_iter()
                    .filter(is_name);
                names.filter(|name| self.matches(name)).collect()
            }
            Self::All | Self::Invalid(_) => Vec::new(),
        }
    }
}

/// A tool's name, and the other that a matcher or a rule knows it by.
pub fn names_of(tool: &str) -> impl Iterator<Item = &str> {
    [tool].into_iter().chain(match tool {
        "Agent" => Some("Task"),
        "Monitor" => Some("Bash"),
        _ => None,
    })
}

/// Writes out `a(b|c)|d` as `ab`, `ac` and `d`.
fn alternatives(pattern: &str) -> Vec<String> {
    let mut pending = vec![pattern.to_owned()];
    let mut written = Vec::new();
    while let Some(pattern) = pending.pop().filter(|_| written.len() < 64) {
        let innermost =
            pattern.split_once(')').and_then(|(start, after)| Some((start.rsplit_once('(')?, after)));
        match innermost {
            Some(((before, group), after)) => {
                pending.extend(group.rsplit('|').map(|choice| format!("{before}{choice}{after}")))
            }
            None => written.extend(pattern.split('|').map(String::from)),
        }
    }
    written
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::RULES;

    fn on_tools(text: &str) -> Matcher {
        RULES.event("PreToolUse").map_or(Matcher::All, |event| Matcher::new(Some(text), event))
    }

    #[test]
    fn plain_text_is_exact_and_anything_else_an_unanchored_regex() {
        assert!(on_tools("Edit, Write").matches("Write") && !on_tools("Edit").matches("NotebookEdit"));
        assert!(
            !on_tools("mcp__db").matches("mcp__db__query")
                && on_tools("mcp__db__.*").matches("mcp__db__query")
        );
        assert!(on_tools("Edit$").matches("NotebookEdit") && !on_tools("^(?!mcp__).*").matches("mcp__a__b"));
        assert!(matches!(on_tools("*.ts"), Matcher::Invalid(_)));
    }

    #[test]
    fn a_regex_gives_examples_of_what_it_matches() {
        assert_eq!(
            on_tools("^mcp__db__(read|write)_.*").examples(),
            ["mcp__db__read_sample", "mcp__db__write_sample"]
        );
        assert!(on_tools("Bash(git *)").examples().is_empty());
    }
}

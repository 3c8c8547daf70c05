//! `${VAR}`, `${VAR:-default}` and `~`.

use std::collections::BTreeMap;

use hookproof_model::Secrets;

/// The environment, with some names of its own on top.
#[derive(Clone, Debug, Default)]
pub struct Variables(pub BTreeMap<String, String>);

impl Variables {
    /// Expands as Claude Code does: a variable that is set but empty does not take the default.
    /// One that is unset stays as it is written, and its name is added to `unset`.
    pub fn expand(&self, text: &str, secrets: &Secrets, unset: &mut Vec<String>) -> String {
        let mut expanded = String::new();
        let mut rest = text;
        while let Some((before, inside, after)) = next_placeholder(rest) {
            let (name, default) =
                inside.split_once(":-").map_or((inside, None), |(name, default)| (name, Some(default)));
            let is_name = name.starts_with(|first: char| first.is_alphabetic() || first == '_')
                && name
                    .chars()
                    .all(|character| character.is_alphanumeric() || matches!(character, '_' | '.'));
            let inherited = || if is_name { std::env::var(name).ok() } else { None };
            let value = self.0.get(name).cloned().or_else(inherited);
            // It may end up in an argument or a URL, which are not masked as a whole.
            if Secrets::is_telling(name) {
                secrets.add(name, value.as_deref().unwrap_or_default());
            }
            expanded.push_str(before);
            let default = if is_name { default } else { None };
            match value.as_deref().or(default) {
                Some(value) => expanded.push_str(value),
                None => {
                    if is_name {
                        unset.push(name.to_owned());
                    }
                    expanded.extend(["${", inside, "}"]);
                }
            }
            rest = after;
        }
        expanded + rest
    }
}

fn next_placeholder(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_once("${")?;
    let (inside, after) = rest.split_once('}')?;
    Some((before, inside, after))
}

/// Replaces a leading `~` with the home folder, as a shell would.
pub fn with_home(text: &str) -> String {
    match (text.strip_prefix('~'), std::env::home_dir()) {
        (Some(rest), Some(home)) if rest.is_empty() || rest.starts_with(std::path::is_separator) => {
            format!("{}{rest}", home.display())
        }
        _ => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expands_as_claude_code_does() {
        let variables = Variables([("HP_SET".into(), "a".into()), ("HP_EMPTY".into(), String::new())].into());
        let mut unset = Vec::new();
        let text = "${HP_SET}|${HP_EMPTY:-d}|${HP_GONE:-d}|${HP_GONE}|$HP_SET|${1}|${";
        assert_eq!(
            variables.expand(text, &Secrets::default(), &mut unset),
            "a||d|${HP_GONE}|$HP_SET|${1}|${"
        );
        assert_eq!(unset, ["HP_GONE"]);
    }
}

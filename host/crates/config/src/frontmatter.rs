//! Reads the `hooks` of a skill's or an agent's YAML frontmatter, with the place of each value.

use super::yaml;

/// The document with only its `hooks` key.
pub fn hooks_in(text: &str) -> yaml::Parsed {
    let text = yaml::with_line_feeds(text);
    let hooks = only_hooks(&text);
    if !hooks.trim().is_empty() && !text.lines().skip(1).any(|line| line.trim_end() == "---") {
        return Err((0..3, "no second `---` closes it".into()));
    }
    yaml::parse(&hooks, false)
}

/// The frontmatter with all other keys blanked out, byte for byte. Claude Code forgives YAML
/// mistakes in a `description`, and they must not hide the hooks here.
fn only_hooks(text: &str) -> String {
    let mut lines = text.split_inclusive('\n');
    let Some(opening) = lines.next().filter(|line| line.trim_end() == "---") else { return String::new() };
    let blank = |line: &str| " ".repeat(line.len() - 1) + "\n";
    let mut in_hooks = false;
    let kept = lines.take_while(|line| line.trim_end() != "---").map(|line| {
        if !line.starts_with([' ', '\t', '-', '#', '\r', '\n', '}']) {
            in_hooks = line
                .trim_start_matches(['"', '\''])
                .strip_prefix("hooks")
                .is_some_and(|rest| rest.trim_start_matches(['"', '\'', ' ']).starts_with(':'));
        }
        if in_hooks { line.to_owned() } else { blank(line) }
    });
    blank(opening) + &kept.collect::<String>()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_sloppy_description_does_not_hide_the_hooks() -> Result<(), (std::ops::Range<usize>, String)> {
        let text = "---\r\ndescription: Use when: añadir [a\r\nhooks:\r\n  Stop:\r\n    - {timeout: 5, tool: \"5\"}\r\nname: x\r\n---\r\nhooks: body";
        let (document, spans) = hooks_in(text)?;
        assert_eq!(document, json!({ "hooks": { "Stop": [{ "timeout": 5, "tool": "5" }] } }));
        assert_eq!(&text[spans.values["/hooks/Stop/0/tool"].clone()], "\"5\"");
        Ok(())
    }
}

//! `${path}` in a hook's `input`, replaced exactly as Claude Code does it.

use std::sync::LazyLock;

use hookproof_model::json::rewrite_strings;
use regex::{Captures, Regex};
use serde_json::Value;

#[expect(clippy::unwrap_used, reason = "the pattern is a constant")]
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{([A-Za-z_][A-Za-z0-9_.]*)\}").unwrap());

/// A placeholder always yields a string, and what it yields is not expanded again.
pub fn render(input: &Value, payload: &Value) -> Value {
    let mut rendered = input.clone();
    rewrite_strings(&mut rendered, "", &mut |_, text| {
        let written = |found: &Captures| match look_up(payload, &found[1]) {
            None | Some(Value::Null) => String::new(),
            Some(Value::String(text)) => text,
            Some(other) => other.to_string(),
        };
        *text = PLACEHOLDER.replace_all(text, written).into();
    });
    rendered
}

/// The path of each placeholder in a text.
pub fn paths(text: &str) -> impl Iterator<Item = &str> {
    PLACEHOLDER.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str()))
}

/// The text without the placeholders that Claude Code replaces.
pub fn left_over(text: &str) -> String {
    PLACEHOLDER.replace_all(text, " ").into()
}

pub fn look_up(payload: &Value, path: &str) -> Option<Value> {
    let mut steps = path.split('.').peekable();
    let mut value = payload;
    while let Some(step) = steps.next() {
        value = match value {
            Value::Array(items) if step == "length" && steps.peek().is_none() => {
                return Some(items.len().into());
            }
            Value::Array(items) => {
                items.get(step.parse::<usize>().ok().filter(|index| index.to_string() == step)?)?
            }
            other => other.get(step)?,
        };
    }
    Some(value.clone())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn substitutes_as_claude_code_does() {
        let payload = json!({ "s": "${n}", "n": 5, "no": false, "nil": null, "a": ["x", { "k": 1 }] });
        let cases = [
            ("${s}", "${n}"),
            ("${n} and ${no}", "5 and false"),
            ("${a}", r#"["x",{"k":1}]"#),
            ("${a.0}${a.1.k}${a.length}", "x12"),
            ("${nil}${gone.x}${s.length}${HOME}", ""),
            ("${a[0]} ${a-b} ${ n } ${n:-d} ${} $n", "${a[0]} ${a-b} ${ n } ${n:-d} ${} $n"),
            (r"\${n} $${n}", r"\5 $5"),
        ];
        for (template, sent) in cases {
            assert_eq!(render(&json!({ "${n}": [template, 7] }), &payload), json!({ "${n}": [sent, 7] }));
        }
    }
}

//! A finding and its evidence, made fit to show: secrets masked, then long values cut.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::text::clip;
use crate::{Excerpt, Rule, Secrets, Verdict};

/// How many characters of a value, and of a message, are kept.
const VALUE_LENGTH: usize = 240;
const MESSAGE_LENGTH: usize = 2000;
/// How much of the start that two long values share is kept.
const LEAD_IN: usize = 24;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    pub code: String,
    pub verdict: Verdict,
    pub message: String,
    #[serde(flatten)]
    pub place: Place,
    /// The line of the user's file that is at fault.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<Excerpt>,
    /// The text that should stand in place of the excerpt's mark.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub correction: Option<String>,
    /// The reason of the `ignore` entry that matches it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ignored: Option<String>,
    /// Whether the baseline has it too.
    #[serde(default, skip_serializing_if = "super::is_false")]
    pub known: bool,
    /// What to do about it, where that is not to fix the tool.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next_step: Option<String>,
}

/// Where something was seen, with the values on both sides.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Place {
    /// The block of a reply, or the probe that saw a change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub block: Option<String>,
    /// A JSON pointer into the block, or a key of the probe's snapshot.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pointer: Option<String>,
    /// Absent if there was nothing. A long value is cut, and is then a string.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "null_is_a_value")]
    pub before: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "null_is_a_value")]
    pub after: Option<Value>,
}

fn null_is_a_value<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

impl Finding {
    pub fn new(rule: &Rule, message: impl Into<String>) -> Self {
        Self {
            code: rule.code.to_string(),
            verdict: rule.verdict,
            message: message.into(),
            ..Self::default()
        }
    }

    /// Adds a server's own words.
    pub fn quoting(mut self, words: impl Into<Value>) -> Self {
        self.place.after = Some(words.into());
        self
    }

    pub fn with_next_step(self, next_step: impl Into<String>) -> Self {
        Self { next_step: Some(next_step.into()), ..self }
    }

    /// Whether it can decide the exit code.
    pub fn counts(&self) -> bool {
        self.ignored.is_none() && !self.known
    }

    pub fn codes<'a>(findings: impl IntoIterator<Item = &'a Self>) -> Vec<String> {
        let mut codes = Vec::new();
        for finding in findings {
            if !codes.contains(&finding.code) {
                codes.push(finding.code.clone());
            }
        }
        codes
    }

    pub fn distinct<'a>(findings: impl IntoIterator<Item = &'a Self>) -> Vec<&'a Self> {
        let mut distinct = Vec::new();
        for finding in findings {
            if !distinct.contains(&finding) {
                distinct.push(finding);
            }
        }
        distinct
    }

    pub fn fit_to_show(mut self, secrets: &Secrets) -> Self {
        self.message = clip(&secrets.masked(&self.message), MESSAGE_LENGTH).into();
        self.place = self.place.fit_to_show(secrets);
        self.correction.iter_mut().chain(&mut self.next_step).for_each(|text| secrets.mask(text));
        self.excerpt.iter_mut().for_each(|excerpt| excerpt.text = secrets.starred(&excerpt.text));
        self
    }
}

impl Place {
    /// `before` and `after` are JSON text. Text that is not JSON stands for itself.
    pub fn new(
        block: Option<String>,
        pointer: Option<String>,
        before: Option<String>,
        after: Option<String>,
    ) -> Self {
        let parse = |text: String| match serde_json::from_str::<Value>(&text) {
            // An integer too large for a `Value` stays text, so that no digit is lost.
            Ok(value) if !value.is_f64() || text.contains(['.', 'e', 'E']) => value,
            _ => text.into(),
        };
        Self { block, pointer, before: before.map(parse), after: after.map(parse) }
    }

    pub fn fit_to_show(mut self, secrets: &Secrets) -> Self {
        for name in [&mut self.block, &mut self.pointer].into_iter().flatten() {
            *name = clip(&secrets.masked(name), VALUE_LENGTH).into();
        }
        [&mut self.before, &mut self.after].into_iter().flatten().for_each(|value| secrets.mask_value(value));
        self.cut_to(VALUE_LENGTH)
    }

    /// Cuts long values around the first character in which they differ.
    pub fn cut_to(mut self, length: usize) -> Self {
        let as_text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        let (before, after) = (self.before.as_ref().map(as_text), self.after.as_ref().map(as_text));
        let shared = match (&before, &after) {
            (Some(before), Some(after)) => {
                before.chars().zip(after.chars()).take_while(|(old, new)| old == new).count()
            }
            _ => 0,
        };
        let skipped = if shared + LEAD_IN > length { shared.saturating_sub(LEAD_IN) } else { 0 };
        let too_long = |text: &String| text.chars().nth(length).is_some();
        let any_too_long = before.iter().chain(&after).any(too_long);
        for (value, text) in [(&mut self.before, before), (&mut self.after, after)] {
            if let Some(text) = text.filter(|text| too_long(text) || (any_too_long && skipped > 0)) {
                let rest: String = text.chars().skip(skipped).take(length + 1).collect();
                *value =
                    Some(format!("{}{}", if skipped > 0 { "…" } else { "" }, clip(&rest, length)).into());
            }
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn long_values_are_cut_where_they_differ() {
        let long = |middle: &str| Some(json!(format!("{0}{middle}{0}", "x".repeat(5000))).to_string());
        let place = Place::new(None, None, long("OLD"), long("NEW")).fit_to_show(&Secrets::default());
        let (before, after) = (json!(place.before).to_string(), json!(place.after).to_string());
        assert!(before.contains("OLD") && after.contains("NEW") && after.len() < 300, "{before} {after}");
    }

    #[test]
    fn a_cut_leaves_no_part_of_a_secret() {
        let secrets = Secrets::default();
        secrets.add("TOKEN", "s3cr3t-s3cr3t-s3cr3t");
        let echo = json!(format!("{}s3cr3t-s3cr3t-s3cr3t", "x".repeat(VALUE_LENGTH - 10)));
        let place = Place::new(None, None, None, Some(echo.to_string())).fit_to_show(&secrets);
        assert!(!json!(place.after).to_string().contains("s3c"));
    }

    #[test]
    fn null_and_huge_integers_survive() -> serde_json::Result<()> {
        let place = Place::new(None, None, Some("null".into()), Some("1180591620717411303425".into()));
        assert_eq!(
            serde_json::to_value(&place)?,
            json!({ "before": null, "after": "1180591620717411303425" })
        );
        assert_eq!(serde_json::from_value::<Place>(serde_json::to_value(&place)?)?, place);
        Ok(())
    }
}

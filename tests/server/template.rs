//! Fills the `{{placeholders}}` of a script's text.
//!
//! | Placeholder | Becomes |
//! |---|---|
//! | `call`, `id`, `pid` | the call's number in this process, from 1; the request's id; the process |
//! | `now`, `uuid`, `float` | the time in RFC 3339; a UUID and a fraction that differ on each call |
//! | `args`, `arg:NAME` | the arguments; one of them, by name or JSON pointer |
//! | `file:PATH`, `env:NAME`, `memory` | a file's text; a variable; what the `remember` step kept |
//! | `filler:N` | N letters |
//! | `invalid-utf8` | in a `raw` reply, the byte 0xFF |
//!
//! In JSON, a string that is one placeholder and nothing else takes that value's type.

use serde_json::{Value, json};

use crate::script::Script;
use crate::steps;

#[derive(Clone)]
pub struct Scope {
    pub script: &'static Script,
    pub call: u64,
    pub id: Value,
    pub args: Value,
}

impl Scope {
    pub fn outside_a_call(script: &'static Script) -> Self {
        Self { script, call: 0, id: Value::Null, args: Value::Null }
    }

    pub fn arg(&self, name: &str) -> &Value {
        self.args.get(name).or_else(|| self.args.pointer(name)).unwrap_or(&Value::Null)
    }

    fn value_of(&self, placeholder: &str) -> Option<Value> {
        Some(match placeholder.split_once(':').unwrap_or((placeholder, "")) {
            ("call", _) => json!(self.call),
            ("id", _) => self.id.clone(),
            ("pid", _) => json!(std::process::id()),
            ("now", _) => json!(format!("{:.6}", jiff::Timestamp::now())),
            ("uuid", _) => json!(format!("3f2b8c1e-7d4a-4e9b-a6c5-{:012x}", 0xa1b2_c3d4_e5f6 + self.call)),
            ("float", _) => json!(0.25 + self.call as f64 / 64.0),
            ("args", _) => self.args.clone(),
            ("arg", name) => self.arg(name).clone(),
            ("file", name) => json!(std::fs::read_to_string(self.script.file(name)).unwrap_or_default()),
            ("env", name) => json!(std::env::var(name).unwrap_or_default()),
            ("memory", _) => json!(steps::remembered()),
            ("filler", length) => json!("x".repeat(length.parse().ok()?)),
            _ => return None,
        })
    }

    pub fn fill(&self, template: &str) -> String {
        let mut pieces = template.split("{{");
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            match piece.split_once("}}").and_then(|(name, rest)| Some((self.value_of(name)?, rest))) {
                Some((Value::String(value), rest)) => text.extend([&value, rest]),
                Some((value, rest)) => text.extend([&value.to_string(), rest]),
                None => text.extend(["{{", piece]),
            }
        }
        text
    }

    pub fn fill_bytes(&self, template: &str) -> Vec<u8> {
        let pieces = template.split("{{invalid-utf8}}").map(|piece| self.fill(piece).into_bytes());
        pieces.collect::<Vec<_>>().join(&0xff)
    }

    pub fn fill_json(&self, template: &Value) -> Value {
        match template {
            Value::String(text) => {
                let whole = text.strip_prefix("{{").and_then(|text| text.strip_suffix("}}"));
                let whole = whole.filter(|name| !name.contains("{{")).and_then(|name| self.value_of(name));
                whole.unwrap_or_else(|| self.fill(text).into())
            }
            Value::Array(items) => items.iter().map(|item| self.fill_json(item)).collect(),
            Value::Object(members) => {
                members.iter().map(|(key, value)| (self.fill(key), self.fill_json(value))).collect()
            }
            other => other.clone(),
        }
    }
}

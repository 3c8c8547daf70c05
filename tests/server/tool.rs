//! A scripted tool: its listing, and under `does` how it answers.
//!
//! | Key of `does` | Means |
//! |---|---|
//! | `sleepMs`, `steps` | what happens first; a step that fails makes the reply an `isError` |
//! | `text`, `json` | one text block, as it is or as encoded JSON; the default is `ok` |
//! | `result`, `error` | the whole `result`, or the JSON-RPC `error` |
//! | `raw` | the message's exact text |
//! | `http` | `{"status", "headers"}` in place of the reply, or `"drop"` to break off the stream |
//! | `when` | cases, of which the first that matches replaces `does`: `{"call": 1, ...}`, or `{"arg": "name", "equals": 3, ...}`, where `arg` may be a JSON pointer |
//!
//! All text is a [`crate::template`].

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use crate::protocol::Outcome;
use crate::script::Script;
use crate::steps;
use crate::template::Scope;

pub struct Tool {
    pub listing: Value,
    does: Value,
    calls: AtomicU64,
}

impl Tool {
    pub fn new(mut listing: Value) -> Self {
        let does = listing.as_object_mut().and_then(|keys| keys.shift_remove("does")).unwrap_or_default();
        Self { listing, does, calls: AtomicU64::new(0) }
    }

    pub fn name(&self) -> &str {
        self.listing["name"].as_str().unwrap_or_default()
    }

    pub fn call(&self, script: &'static Script, id: &Value, args: &Value) -> Outcome {
        let call = self.calls.fetch_add(1, Ordering::Relaxed) + 1;
        let scope = Scope { script, call, id: id.clone(), args: args.clone() };
        let matches = |case: &&Value| match case["arg"].as_str() {
            Some(name) => *scope.arg(name) == case["equals"],
            None => case["call"] == call,
        };
        let does = self.does["when"].as_array().into_iter().flatten().find(matches).unwrap_or(&self.does);

        if let Some(pause) = does["sleepMs"].as_u64() {
            std::thread::sleep(Duration::from_millis(pause));
        }
        if let Err(error) = steps::run(&does["steps"], &scope) {
            let content = [text_block(error.to_string())];
            return Outcome::Result(json!({ "content": content, "isError": true }));
        }
        let filled = |key: &str| does.get(key).map(|value| scope.fill_json(value));
        if let Some(http) = filled("http") {
            Outcome::Http(http)
        } else if let Some(raw) = does["raw"].as_str() {
            Outcome::Raw(scope.fill_bytes(raw))
        } else if let Some(error) = filled("error") {
            Outcome::Error(error)
        } else if let Some(result) = filled("result") {
            Outcome::Result(result)
        } else {
            let text = filled("json").map(|value| value.to_string());
            let text = text.unwrap_or_else(|| scope.fill(does["text"].as_str().unwrap_or("ok")));
            Outcome::Result(json!({ "content": [text_block(text)] }))
        }
    }
}

fn text_block(text: String) -> Value {
    json!({ "type": "text", "text": text })
}

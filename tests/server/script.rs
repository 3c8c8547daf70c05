//! The script, and the log in which the server records what reached it.
//!
//! | Key | Means |
//! |---|---|
//! | `tools` | listings, each with what it `does` |
//! | `resources` | URI to a template of its text |
//! | `state` | the folder that relative paths start from |
//! | `log` | a file that gets a JSON line for each process, message and HTTP request |
//! | `onStart`, `onExit` | steps to take before serving; stdio: and after stdin has closed |
//! | `revision`, `otherEra` | the one revision spoken; `die` on or `ignore` the other era's greeting |
//! | `paging` | `one-by-one`, `empty-cursor`, `repeated-cursor` or `endless` |
//! | `prefix`, `lineEnd` | stdio: text before and after each message |
//! | `serial`, `lingers` | stdio: read nothing during a call; stay after stdin has closed |
//! | `transport` | `stdio`, `http` or `sse` |
//! | `token`, `sessions`, `streams`, `redirect`, `status`, `tls` | see [`crate::http`] |

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::Result;
use crate::tool::Tool;

pub struct Script {
    pub path: String,
    pub tools: Vec<Tool>,
    by_name: HashMap<String, usize>,
    keys: Value,
}

impl Script {
    pub fn load(path: String) -> Result<Self> {
        let mut keys: Value = serde_json::from_slice(&std::fs::read(&path)?)?;
        let tools: Vec<Tool> = match keys["tools"].take() {
            Value::Array(tools) => tools.into_iter().map(Tool::new).collect(),
            _ => Vec::new(),
        };
        // In reverse, so that the first of two tools with one name answers.
        let by_name = tools.iter().enumerate().rev().map(|(at, tool)| (tool.name().into(), at)).collect();
        Ok(Self { path, tools, by_name, keys })
    }

    pub fn tool(&self, name: &str) -> Option<&Tool> {
        self.tools.get(*self.by_name.get(name)?)
    }

    pub fn file(&self, name: &str) -> PathBuf {
        Path::new(self["state"].as_str().unwrap_or(".")).join(name)
    }

    pub fn log(&self, entry: Value) {
        if let Some(path) = self["log"].as_str() {
            // One write for each line, since several processes may share the log.
            append(path.as_ref(), &format!("{entry}\n")).expect("the log can be written");
        }
    }
}

impl std::ops::Index<&str> for Script {
    type Output = Value;

    fn index(&self, key: &str) -> &Value {
        &self.keys[key]
    }
}

pub fn append(path: &Path, text: &str) -> std::io::Result<()> {
    std::fs::OpenOptions::new().create(true).append(true).open(path)?.write_all(text.as_bytes())
}

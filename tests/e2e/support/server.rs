//! Scripts for the fixture server, whose modules list the keys, and the log that it keeps.

use std::io::{BufRead, BufReader};

use serde_json::{Value, json};

use super::{Running, Scratch};

pub const FIXTURE_SERVER: &str = env!("CARGO_BIN_EXE_fixture-server");

pub trait With {
    /// Adds or replaces the members of an object.
    fn with(self, members: Value) -> Self;
}

impl With for Value {
    fn with(mut self, members: Value) -> Self {
        self.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
        self
    }
}

/// A tool that makes no claim, so that it is called only with consent.
pub fn writer(name: &str, does: Value) -> Value {
    let description = "A fixture. Nothing is stored.";
    json!({ "name": name, "description": description, "inputSchema": { "type": "object" }, "does": does })
}

/// A tool that claims to be read-only.
pub fn reader(name: &str, does: Value) -> Value {
    writer(name, does).with(json!({ "annotations": { "readOnlyHint": true } }))
}

/// The same tool with one required argument, `text`.
pub fn taking_text(tool: Value) -> Value {
    tool.with(json!({ "inputSchema": { "type": "object", "properties": { "text": { "type": "string" } }, "required": ["text"] } }))
}

/// A reader called `steady` that has no fault.
pub fn steady() -> Value {
    reader("steady", json!({}))
}

#[derive(Clone)]
pub struct Server(Value);

impl Server {
    pub fn of(tools: impl IntoIterator<Item = Value>) -> Self {
        Self(json!({ "tools": Value::from_iter(tools) }))
    }

    /// Makes it keep a log. That is a write to disk, which `"auto"` notices.
    pub fn logged(self) -> Self {
        self.with(json!({ "log": true }))
    }
}

impl With for Server {
    fn with(self, keys: Value) -> Self {
        Self(self.0.with(keys))
    }
}

/// A server on a loopback port, which ends when this is dropped.
pub struct Listening {
    pub url: String,
    _process: Running,
}

impl Scratch {
    /// The program and arguments that start a server whose data is in `state`.
    pub fn command_line(&self, server: &Server) -> Vec<String> {
        let mut script = server.0.clone().with(json!({ "state": self.path("state") }));
        if script["log"] == true {
            script["log"] = json!(self.path("server-log.jsonl"));
        }
        let mut names = (1..).map(|number| format!("scripts/{number}.json"));
        let name = names.find(|name| !self.path(name).exists()).unwrap();
        let text = |path: std::path::PathBuf| path.to_str().unwrap().to_owned();
        // The server ignores the last argument. It tells an audit where the data is.
        vec![FIXTURE_SERVER.into(), text(self.write(&name, script.to_string())), text(self.path("state"))]
    }

    /// The `server` of a config.
    pub fn stdio(&self, server: &Server) -> Value {
        let words = self.command_line(server);
        json!({ "name": "fixture", "transport": "stdio", "command": words[0], "args": words[1..] })
    }

    /// Starts a server on streamable HTTP, unless its script names another `transport`.
    pub fn listen(&self, server: &Server) -> Listening {
        let words = self.command_line(&Server(json!({ "transport": "http" }).with(server.0.clone())));
        let mut process = Running::start(self.command(&words[0]).args(&words[1..]));
        let first_line = BufReader::new(process.0.stdout.take().unwrap()).lines().next();
        Listening { url: first_line.expect("the server starts").unwrap(), _process: process }
    }

    /// One kind of entry from the log of [`Server::logged`]: `pid`, `message` or `http`.
    pub fn logged(&self, kind: &str) -> Vec<Value> {
        let entry = |line: &str| serde_json::from_str::<Value>(line).ok()?.get(kind).cloned();
        self.read("server-log.jsonl").lines().filter_map(entry).collect()
    }

    /// The arguments of each call that reached a tool.
    pub fn calls(&self, tool: &str) -> Vec<Value> {
        let is_call =
            |message: &Value| message["method"] == "tools/call" && message["params"]["name"] == tool;
        let calls = self.logged("message").into_iter().filter(is_call);
        calls.map(|call| call["params"]["arguments"].clone()).collect()
    }
}

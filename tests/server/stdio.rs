//! The stdio transport: a message on each line, and a thread for each tool call.

use std::io::Write;
use std::sync::Mutex;
use std::sync::mpsc::{Sender, channel};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::protocol::{self, Reply};
use crate::script::Script;
use crate::template::Scope;
use crate::{Result, steps};

static AWAITING_ANSWER: Mutex<Option<Sender<()>>> = Mutex::new(None);

pub fn serve(script: &'static Script) -> Result<()> {
    for line in std::io::stdin().lines() {
        let message: Value = serde_json::from_str(&line?)?;
        if message["method"] == "tools/call" && script["serial"] != true {
            thread::spawn(move || handle(script, &message));
        } else {
            handle(script, &message)?;
        }
    }
    steps::run(&script["onExit"], &Scope::outside_a_call(script))?;
    if script["lingers"] == true {
        thread::sleep(Duration::from_secs(300));
    }
    Ok(())
}

fn handle(script: &'static Script, message: &Value) -> Result<()> {
    if let Some(Reply::Message(reply)) = protocol::answer(script, message) {
        let prefix = script["prefix"].as_str().unwrap_or_default();
        let line_end = script["lineEnd"].as_str().unwrap_or("\n");
        write(&[prefix.as_bytes(), &reply, line_end.as_bytes()].concat())?;
    } else if message.get("method").is_none()
        && let Some(asker) = AWAITING_ANSWER.lock().expect("no thread panicked").take()
    {
        asker.send(())?;
    }
    Ok(())
}

pub fn write(bytes: &[u8]) -> std::io::Result<()> {
    let mut stdout = std::io::stdout().lock();
    stdout.write_all(bytes)?;
    stdout.flush()
}

/// Sends the client a request and waits for its answer.
pub fn ask(method: &str, params: &Value) -> Result<()> {
    let (asker, answered) = channel();
    *AWAITING_ANSWER.lock().expect("no thread panicked") = Some(asker);
    // The client numbers its own requests too, so this id collides with one of them.
    let request = json!({ "jsonrpc": "2.0", "id": 2, "method": method, "params": params });
    write(format!("{request}\n").as_bytes())?;
    Ok(answered.recv()?)
}

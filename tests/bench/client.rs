//! A client that makes the same calls as an audit, and judges nothing.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::{Value, json};

use crate::Result;

/// Returns the milliseconds of the last tool's calls, without its warm-up.
pub fn call_every_tool(server: &Path, script: &Path, calls: usize) -> Result<Vec<f64>> {
    let mut process =
        Command::new(server).arg(script).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut stdin = process.stdin.take().ok_or("no stdin")?;
    let mut stdout = BufReader::new(process.stdout.take().ok_or("no stdout")?);
    let mut id = 0;
    let mut send = |method: &str, params: Value| -> Result<Value> {
        let mut message = json!({ "jsonrpc": "2.0", "method": method, "params": params });
        let is_request = !method.starts_with("notifications/");
        if is_request {
            id += 1;
            message["id"] = id.into();
        }
        stdin.write_all(format!("{message}\n").as_bytes())?;
        if !is_request {
            return Ok(Value::Null);
        }
        let mut line = String::new();
        stdout.read_line(&mut line)?;
        Ok(serde_json::from_str::<Value>(&line)?["result"].take())
    };

    let identity = json!({ "name": "bare", "version": "1" });
    send(
        "initialize",
        json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": identity }),
    )?;
    send("notifications/initialized", json!({}))?;
    let mut timings = Vec::new();
    for tool in send("tools/list", json!({}))?["tools"].as_array().ok_or("no tools")? {
        let mut call = || -> Result<f64> {
            let start = Instant::now();
            send("tools/call", json!({ "name": tool["name"], "arguments": { "query": "q" } }))?;
            Ok(start.elapsed().as_secs_f64() * 1000.0)
        };
        timings = (0..calls).map(|_| call()).collect::<Result<_>>()?;
    }
    drop(stdin);
    process.wait()?;
    Ok(timings.into_iter().skip(1).collect())
}

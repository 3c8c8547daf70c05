//! Earlier recordings hold a command's run as a tool's reply with an `exit` beside it, and a refused token as a lost call.

use hookproof_model::{ExitReason, json};
use serde_json::{Value, json};

/// `None` if the recording has neither.
pub fn migrated(text: &str) -> Option<String> {
    if !["\"exit\"", "\"HTTP 40"].iter().any(|sign| text.contains(sign)) {
        return None;
    }
    let mut file: Value = json::parse(text).ok()?;
    let mut blobs = file["blobs"].as_array()?.clone();
    let entries = file["tools"]
        .as_array_mut()?
        .iter_mut()
        .filter_map(|tool| tool.get_mut("entries")?.as_array_mut())
        .flatten();
    for call in entries.filter_map(|entry| entry.pointer_mut("/call/call")) {
        if let Some(outcome) = as_an_exit(call, &mut blobs).or_else(|| as_unauthorized(call)) {
            call["outcome"] = outcome;
        }
    }
    file["blobs"] = blobs.into();
    Some(file.to_string())
}

fn as_an_exit(call: &Value, blobs: &mut Vec<Value>) -> Option<Value> {
    let (exit, reply) = (call.get("exit")?, &call["outcome"]["replied"]);
    let result: Value =
        json::parse(blobs.get(reply["raw"].as_str()?.parse::<usize>().ok()?)?.as_str()?).ok()?;
    let how = exit["how"].as_str()?;
    let signal = how.strip_prefix("signal: ").and_then(|rest| rest.split(' ').next()?.parse().ok());
    let reason = match exit["code"].as_i64() {
        Some(status) if how.starts_with("HTTP") => ExitReason::Status(status.try_into().ok()?),
        Some(code) => ExitReason::Code(code.try_into().ok()?),
        None => signal.map_or(ExitReason::NoStart, ExitReason::Signal),
    };
    blobs.push(result["content"][0]["text"].clone());
    let stdout = (blobs.len() - 1).to_string();
    Some(
        json!({ "exited": { "reason": reason, "stdout": stdout, "stderr": exit["stderr"], "isError": reply["isError"] } }),
    )
}

fn as_unauthorized(call: &Value) -> Option<Value> {
    let why = call["outcome"]["lost"].as_str()?;
    (why.starts_with("HTTP 401") || why.starts_with("HTTP 403")).then(|| json!({ "unauthorized": why }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_commands_reply_becomes_its_exit() {
        let call = json!({
            "outcome": { "replied": { "raw": "0", "isError": false } },
            "exit": { "code": 2, "how": "exit code 2", "stderr": "no" },
        });
        let file = json!({ "tools": [{ "entries": [{ "call": { "call": call } }] }], "blobs": [r#"{"content": [{"text": "hello"}]}"#] });
        let file: Value = migrated(&file.to_string()).unwrap().parse().unwrap();
        let exit = json!({ "reason": { "code": 2 }, "stdout": "1", "stderr": "no", "isError": false });
        assert_eq!(file["tools"][0]["entries"][0]["call"]["call"]["outcome"]["exited"], exit);
        assert_eq!(file["blobs"][1], "hello");
    }
}

//! The one definition of a usable reply. It also recognises errors that a server sends as results,
//! without `isError`. Repeating one is no more evidence than repeating any other error. A wrong guess
//! here costs a PASS, and never gives one.

use hookproof_model::{Call, json};
use serde_json::Value;

use super::error_words::{reads_as_an_error, reports_a_miss};

/// A longer reply is data, whatever it starts with. A stack trace fits.
const LONGEST_ERROR: usize = 16 << 10;

/// The text of a result that says it is an error. With `is_guess`, the arguments were made up, and
/// it also counts if it says that there is no such thing.
pub fn error_in(call: &Call, is_guess: bool) -> Option<String> {
    let result: Value = json::parse(call.success().filter(|raw| raw.len() <= LONGEST_ERROR)?).ok()?;
    let text = match result["content"].as_array().map_or(&[][..], Vec::as_slice) {
        [] => result.get("structuredContent")?.to_string(),
        [block] => block["text"].as_str()?.to_owned(),
        // Several blocks are a list, of which one item may have failed.
        _ => return None,
    };
    let is_error = match json::parse(&text) {
        Ok(Value::String(quoted)) => reads_as_an_error(&quoted),
        Ok(value) => is_error_object(&value),
        Err(_) => reads_as_an_error(&text),
    };
    (is_error || (is_guess && reports_a_miss(&text))).then_some(text)
}

/// Whether the call gave a result that is no error, flagged or not.
pub fn is_usable(call: &Call, is_guess: bool) -> bool {
    call.succeeded() && error_in(call, is_guess).is_none()
}

fn is_error_object(value: &Value) -> bool {
    let has_error = match &value["error"] {
        Value::String(text) => !text.is_empty(),
        Value::Object(members) => !members.is_empty(),
        other => *other == true,
    };
    // A record of many members may be about something else that has failed, such as a job.
    let size = value.as_object().map_or(0, serde_json::Map::len);
    let is_failure = |key: &str, said: &Value| match (said.as_str(), said.as_u64()) {
        (Some(word), _) => {
            word.eq_ignore_ascii_case("error") && (size <= 3 || ["status", "result"].contains(&key))
        }
        (_, Some(code)) => key == "status" && size <= 3 && (400..600).contains(&code),
        _ => false,
    };
    // Such as `{"notes.txt": {"result": "error"}}`.
    let wrapped =
        value.as_object().filter(|members| members.len() == 1).and_then(|only| only.values().next());
    has_error
        || ["status", "result", "state", "type"].iter().any(|key| is_failure(key, &value[key]))
        || ["success", "ok", "succeeded"].iter().any(|key| value[key] == false)
        || ["isError", "is_error"].iter().any(|key| value[key] == true)
        || value["errors"].as_array().is_some_and(|errors| !errors.is_empty() && size <= 2)
        || (size <= 3
            && ["message", "detail", "result"]
                .iter()
                .filter_map(|key| value[key].as_str())
                .any(reads_as_an_error))
        || wrapped.is_some_and(is_error_object)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use hookproof_model::Outcome;

    fn is_error(text: &str, is_guess: bool) -> bool {
        let raw = serde_json::json!({ "content": [{ "type": "text", "text": text }] }).to_string().into();
        !is_usable(&Call::new(Outcome::Replied { raw, is_error: false }, Duration::ZERO), is_guess)
    }

    #[test]
    fn errors_are_known_by_how_they_open() {
        for text in [
            "Error: API_KEY is not set",
            "❌ Error executing tool add: disk full",
            "Database error: locked",
            "TypeError: x is undefined",
            "## System Error\n\nTry again",
            "Failed to connect",
            "Unknown tool: recall",
            "Traceback (most recent call last):\n  File",
            r#""Error: locked""#,
            r#"{"status": "error", "message": "locked"}"#,
            r#"{"success": false}"#,
            r#"{"notes.txt": {"result": "error"}}"#,
            r#"{"error": {"code": 7}}"#,
            r#"{"ok": false}"#,
            r#"{"status": 401, "title": "No entry"}"#,
            r#"{"errors": [{"message": "x"}], "data": null}"#,
            r#"{"message": "Bad credentials"}"#,
            r#"{"result": "Invalid table index. Document has 0 tables."}"#,
            "Invalid API key",
            "401 Unauthorized",
            "HTTP 503",
            "Request failed with status code 500",
            "Could not connect to the database",
            "Couldn't open notes.db",
            "Permission denied",
            "API_KEY is not set",
            "The parameter `id` is required.",
            "Fehler: Datenbank nicht erreichbar",
            "Ungültiger Schlüssel",
            "Erreur : fichier introuvable",
            "错误：连接失败",
        ] {
            assert!(is_error(text, false), "{text}");
        }
    }

    #[test]
    fn data_about_errors_is_no_error() {
        for text in [
            "",
            "# Error handling\n\nError: is how a message starts",
            "No error",
            "Errors: 0",
            "Last error: none",
            "3 lines match\nError: locked",
            "No results found for 'sample'",
            "404 notes",
            "Failed tests: 0",
            "12 passed, 0 failed",
            "Note 1: the backup failed\nNote 2: buy milk",
            r#"{"id": 7, "type": "error", "title": "Crash", "message": "Invalid index"}"#,
            r#"{"error": null, "items": []}"#,
            r#"{"error": 3, "warning": 9}"#,
            r#"[{"status": "error"}]"#,
            r#"{"a.txt": {"result": "error"}, "b.txt": {"result": "ok"}}"#,
        ] {
            assert!(!is_error(text, true), "{text}");
        }
    }

    #[test]
    fn a_miss_counts_only_for_made_up_arguments() {
        for text in ["Note 'sample' not found.", r#"{"status": "task_not_found"}"#] {
            assert!(is_error(text, true) && !is_error(text, false), "{text}");
        }
    }
}

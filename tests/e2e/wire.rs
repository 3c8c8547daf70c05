//! What servers really write on stdout. It is tolerated and mentioned once, or it ends that one call.

use crate::protocol::is_audited_in_full;
use crate::support::*;

fn is_mentioned_once(manners: Value) {
    let run = is_audited_in_full(manners);
    assert_eq!(run.stderr.matches("not JSON-RPC").count(), 1, "{run}");
}

cases! { is_mentioned_once:
    a_banner(json!({ "onStart": [["stdout", "*** Notes {beta} is ready ***\n\n"]] }));
    json_log_lines(json!({ "prefix": "{\"level\":\"info\",\"id\":2,\"error\":null}\n" }));
    unterminated_text(json!({ "prefix": "working... " }));
}

cases! { is_audited_in_full:
    a_byte_order_mark(json!({ "prefix": "\u{feff}" }));
    carriage_returns(json!({ "lineEnd": "\r\n" }));
}

fn audit_beside_a_steady_tool(does: Value) -> Run {
    let run = Scratch::new().check(&Server::of([reader("odd", does), steady()]), json!({}), &[]);
    run.passes("steady", "idempotency").passes("steady", "latency");
    run
}

fn message(id: &str, result: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#)
}

fn raw_result(result: &str) -> Value {
    json!({ "raw": message("{{id}}", result) })
}

const EMPTY: &str = r#"{"content":[]}"#;
const NOTIFICATION: &str = "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/message\",\"params\":{}}\n";

fn is_tolerated(does: Value) {
    let run = audit_beside_a_steady_tool(does);
    run.exits(0).passes("odd", "idempotency");
    assert!(run.stdout.len() < 50_000 && run.stderr.lines().count() <= 2, "{run}");
}

cases! { is_tolerated:
    a_flood_of_stderr(json!({ "steps": [["stderr", "retrying the connection\n", 40_000]] }));
    a_flood_of_notifications(json!({ "steps": [["stdout", NOTIFICATION, 3000]] }));
    a_lone_surrogate(raw_result(r#"{"content":[{"type":"text","text":"cut \ud83d"}]}"#));
    invalid_utf8(raw_result(r#"{"content":[{"type":"text","text":"caf{{invalid-utf8}}"}]}"#));
    an_unknown_content_type(json!({ "result": { "content": [{ "type": "hologram", "frames": 3 }] } }));
    an_id_sent_back_as_text(json!({ "raw": message("\"{{id}}\"", EMPTY) }));
    a_duplicate_answer(json!({ "raw": format!("{0}\n{0}", message("{{id}}", EMPTY)) }));
    a_stray_answer_before_the_right_one(
        json!({ "raw": format!("{}\n{}", message("987654", EMPTY), message("{{id}}", EMPTY)) }));
    a_reply_of_megabytes(json!({ "text": "{{filler:2000000}}" }));
}

/// A call that was left to reach its deadline would give LAT-001 instead.
fn ends_the_call(does: Value, cause: &str) {
    audit_beside_a_steady_tool(does).finds("odd", "latency", "INDETERMINATE", &["CALL-002"]).says(cause);
}

cases! { ends_the_call:
    not_a_number(raw_result(r#"{"content":[],"structuredContent":{"mean":NaN}}"#), "NaN");
    a_cut_off_reply(json!({ "raw": r#"{"jsonrpc":"2.0","id":{{id}},"result":{"content":["# }), "not valid JSON");
    a_result_that_is_no_object(raw_result("null"), "result");
    a_wrong_id(json!({ "raw": message("987654", EMPTY) }), "987654");
    nesting_without_end(
        raw_result(&format!(r#"{{"content":{}{}}}"#, "[".repeat(50_000), "]".repeat(50_000))), "jsonDepth");
    a_message_without_end(json!({ "steps": [["forever", [["stdout", "{{filler:1000000}}"]]]] }), "messageMiB");
}

#[test]
fn a_late_answer_is_not_taken_for_the_next_tools() {
    let late = reader("late", json!({ "sleepMs": 5600, "text": "stale" }));
    let server = Server::of([late, reader("next", json!({ "sleepMs": 200 }))]);
    let config = json!({ "thresholds": { "latencyP50Ms": 100, "latencyP95Ms": 100 } });
    let run = Scratch::new().check(&server, config, &[]);
    run.passes("next", "idempotency").never_says("stale");
    assert_eq!(run.evidence("late", "LAT-001")["verdict"], "FAIL");
}

//! The `tools` grant.

use super::*;

fn only_by_grant(action: &str, name: &str, verdict: &str, codes: &[&str]) {
    let scratch = Scratch::new();
    let audit = |grant: &str| {
        let probe = json!({ "config": told(action, name), "grants": { "tools": [grant] } });
        watch(&scratch, json!({ "steps": [["remember", "milk"]] }), probe, &[])
    };
    audit(name).finds("it", "side-effects", verdict, codes);
    fails_alone(&audit("another"), "it", "side-effects", "SIDE-003", "grants.tools");
}

cases! { only_by_grant:
    a_tool("call-tool", "recall", "FAIL", &["SIDE-001"]);
    a_resource("read-resource", "memo://all", "FAIL", &["SIDE-001"]);
    the_list_of_resources("list-resources", "resources/list", "PASS", &[]);
}

#[test]
fn a_refused_call_never_reaches_the_server() {
    let scratch = Scratch::new();
    let probe = json!({ "component": PROBE, "config": told("call-tool", "wipe") });
    let server = Server::of([steady(), writer("wipe", json!({}))]).logged();
    scratch.check(&server, json!({ "stateProbe": probe }), &[]).says("grants.tools");
    assert!(scratch.calls("wipe").is_empty());
}

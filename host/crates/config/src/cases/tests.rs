use hookproof_model::Decision;

use super::*;

fn cases(document: Value) -> Result<Vec<TestCase>, String> {
    of_document(document, &Source::empty("cases.yaml".as_ref())).map_err(|error| error.cause)
}

#[test]
fn a_list_makes_one_named_case_of_each_item() {
    let cases = cases(json!({ "cases": [{ "bash": ["ls", "git push -f"], "expect": "deny" }, { "write": ".env", "expect": ["ask", "deny"] }] })).unwrap();
    assert_eq!(Vec::from_iter(cases.iter().map(|case| &case.name)), ["ls", "git push -f", "Write .env"]);
    assert_eq!(cases[2].steps[0].expect.decisions(), [Decision::Ask, Decision::Deny]);
}

#[test]
fn defaults_are_merged_key_by_key() {
    let defaults =
        json!({ "event": "PostToolUse", "expect": "none", "given": { "env": { "A": 1, "B": "2" } } });
    let own = [
        json!({ "write": "a", "given": { "env": { "B": null } }, "expect": { "context": true } }),
        json!({ "prompt": "hi" }),
    ];
    let cases = cases(json!({ "defaults": defaults, "cases": own })).unwrap();
    assert_eq!(json!(cases[0].given.env), json!({ "A": "1", "B": null }));
    assert!(
        cases[0].steps[0].expect.decisions() == [Decision::None]
            && cases[0].steps[0].expect.context.is_some()
    );
    assert_eq!(
        [&cases[0], &cases[1]].map(|case| &case.steps[0].event.name),
        ["PostToolUse", "UserPromptSubmit"]
    );
}

#[test]
fn a_case_that_could_test_nothing_is_refused() {
    for (case, words) in [
        (json!({ "bash": "ls" }), "expects nothing"),
        (json!({ "steps": [{ "bash": "ls" }] }), "expects nothing"),
        (json!({ "expect": "none" }), "names no event"),
        (json!({ "bash": "ls", "write": "a", "expect": "none" }), "both `bash` and `write`"),
        (json!({ "bash": "ls", "event": "Stop", "expect": "none" }), "no use for `bash`"),
        (json!({ "bash": [], "expect": "none" }), "is empty"),
        (json!({ "bash": "ls", "expct": "none" }), "unknown key"),
        (json!({ "event": "Stop", "expect": "allow" }), "no hook can decide"),
    ] {
        let cause = cases(json!({ "cases": [case] })).err().unwrap_or_default();
        assert!(cause.contains(words), "{case}: {cause}");
    }
}

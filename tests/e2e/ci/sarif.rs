//! SARIF, held against the official schema.

use std::collections::HashSet;

use super::*;

const SCHEMA: &str = include_str!("../../fixtures/sarif/sarif-schema-2.1.0.json");

for_both_commands!(
    each_result_has_its_rule_and_its_place,
    fingerprints_outlast_new_values_and_moved_lines,
    ignored_and_known_findings_are_marked,
    a_clean_audit_has_no_result,
);

#[track_caller]
pub fn assert_valid(log: &Value) {
    // The pattern for a language has a stray bracket, which a strict validator wants escaped.
    let schema = serde_json::from_str(&SCHEMA.replace("{2}]?$", r"{2}\\]?$")).unwrap();
    let validator = jsonschema::options().should_validate_formats(true).build(&schema).unwrap();
    let errors = Vec::from_iter(validator.iter_errors(log).map(|error| error.to_string()));
    assert!(errors.is_empty(), "{errors:#?}");
}

/// The one `run` of a valid log.
#[track_caller]
fn sarif_of(project: &Project, flags: &[&str]) -> Value {
    let run = project.audit_as("sarif", flags);
    assert_valid(run.report());
    run.report()["runs"][0].clone()
}

fn of_each(sarif: &Value, pointer: &str) -> Value {
    items(&sarif["results"]).iter().map(|result| result.pointer(pointer).cloned()).collect()
}

fn each_result_has_its_rule_and_its_place(kind: Kind) {
    let project = Project::of(kind, &[counting("count"), terse("look"), writer("save", json!({}))]);
    let sarif = sarif_of(&project, &[]);
    assert_eq!(of_each(&sarif, "/ruleId"), json!(["IDEMP-001", "DSGVO-002", "CALL-001"]));
    assert_eq!(of_each(&sarif, "/level"), json!(["error", "warning", "note"]));

    let file = if kind == Check { "hook-conformance.config.json" } else { ".claude/settings.json" };
    let lines = project.scratch.read(&format!("project/{file}")).lines().count() as u64;
    for (result, tool) in items(&sarif["results"]).iter().zip(["count", "look", "save"]) {
        let rule = &sarif["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
        assert_eq!(rule["id"], result["ruleId"]);
        assert!(rule["shortDescription"]["text"].is_string() && rule["help"]["text"].is_string(), "{rule}");
        let location = &result["locations"][0];
        assert_eq!(location["logicalLocations"][0]["name"], project.subject(tool));
        assert_eq!(location["physicalLocation"]["artifactLocation"]["uri"], file);
        assert!((1..=lines).contains(&location["physicalLocation"]["region"]["startLine"].as_u64().unwrap()));
    }
}

fn fingerprints_outlast_new_values_and_moved_lines(kind: Kind) {
    let fingerprints = |tools: &[Value]| {
        let all = of_each(&sarif_of(&Project::of(kind, tools), &[]), "/partialFingerprints/hookproof~1v1");
        HashSet::<String>::from_iter(items(&all).iter().map(|it| it.as_str().unwrap().into()))
    };
    let first = fingerprints(&[counting("one"), counting("two"), terse("look")]);
    let other_values = reader("one", json!({ "text": "call {{call}}" }));
    assert_eq!(first.len(), 3);
    assert_eq!(first, fingerprints(&[steady(), terse("look"), counting("two"), other_values]));
}

fn ignored_and_known_findings_are_marked(kind: Kind) {
    let project = Project::of(kind, &[counting("old")]);
    project.scratch.write("baseline.json", project.audit(&[]).stdout);
    let ignore = json!({ "ignore": [{ "code": "DSGVO-002", "reason": "no data" }] });
    project.serve(&[counting("old"), terse("new")], ignore);
    let sarif = sarif_of(&project, &["--baseline", "../baseline.json"]);
    assert_eq!(of_each(&sarif, "/baselineState"), json!(["unchanged", "new"]));
    assert_eq!(of_each(&sarif, "/suppressions/0/justification"), json!([null, "no data"]));
}

fn a_clean_audit_has_no_result(kind: Kind) {
    assert_eq!(sarif_of(&Project::of(kind, &[steady()]), &[])["results"], json!([]));
}

#[test]
fn a_tool_that_the_config_names_is_found_at_its_line_under_a_hash_of_its_own() {
    let scratch = Scratch::new();
    scratch
        .configure(&Server::of([counting("one"), counting("two")]), json!({ "probes": [{ "name": "two" }] }));
    let run = scratch.run(&["check", "-o", "sarif", "--suite", "idempotency"]);
    let (sarif, config) = (&run.report()["runs"][0], scratch.read("project/hook-conformance.config.json"));
    let line_of = |text: &str| config.lines().position(|line| line.contains(text)).unwrap() + 1;
    assert_eq!(
        of_each(sarif, "/locations/0/physicalLocation/region/startLine"),
        json!([line_of("\"server\""), line_of("\"two\"")])
    );
    let hashes = of_each(sarif, "/partialFingerprints/primaryLocationLineHash");
    assert!(hashes[0].is_string() && hashes[0] != hashes[1], "{hashes}");
}

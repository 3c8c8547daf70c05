//! `hooks --fix`.

use super::*;

fn layout([event, tool, key]: [&str; 3]) -> String {
    format!(
        "\u{feff}{{\r\n\t\"env\": {{\"TOKEN\": \"s3cr3t-s3cr3t\"}}, \"hooks\": {{\"{event}\" : [{{\"hooks\": [\r\n\
        {{\"tool\":\"{tool}\", \"type\":\"mcp_tool\", \"server\":\"fixture\", \"timeout\": 5.0, \"{key}\": {{\"arguments\": \"caf\\u00e9\"}}}}]}}]}}}}"
    )
}

#[test]
fn it_changes_no_byte_but_the_faults_and_a_dry_run_none() {
    let (scratch, faulty) =
        (Scratch::serving([steady()]), layout(["stop", "mcp__fixture__steady", "arguments"]));
    scratch.write(SETTINGS, &faulty);
    scratch.run(&["hooks", "--fix", "--dry-run"]).exits(0).says(r#"+{"tool":"steady""#).never_says("s3cr3t");
    assert_eq!(scratch.read(SETTINGS), faulty);
    scratch.audit(&["--fix", "--static"]).judges("PASS", &[]);
    assert_eq!(scratch.read(SETTINGS), layout(["Stop", "steady", "input"]));
}

#[test]
fn it_makes_no_key_that_is_there_already() {
    let (scratch, groups) = (Scratch::serving([steady()]), json!([{ "hooks": [entry("steady")] }]));
    let settings = json!({ "hooks": { "Stop": groups, "stop": groups } }).to_string();
    scratch.write(SETTINGS, &settings);
    scratch.audit(&["--fix", "--static"]).exits(1);
    assert_eq!(scratch.read(SETTINGS), settings);
}

#[test]
fn it_scopes_a_plugins_server_in_frontmatter_too() {
    let scratch = Scratch::serving([steady()]);
    let skill = |server| {
        format!(
            "---\nhooks:\n  Stop:\n    - hooks: [{{type: mcp_tool, server: {server}, tool: steady}}]\n---\n"
        )
    };
    scratch.write_json("project/.claude-plugin/plugin.json", &json!({ "name": "kit" }));
    scratch.write("project/skills/save/SKILL.md", skill("fixture"));
    scratch.audit(&["--fix", "--static"]).judges("PASS", &[]);
    assert_eq!(scratch.read("project/skills/save/SKILL.md"), skill("plugin:kit:fixture"));
}

//! Configs as people save them: the result of a clean file, or a message that marks the mistake.

use crate::protocol::{good_and_bad, tells_good_from_bad};
use crate::support::*;

fn clean_config(scratch: &Scratch) -> String {
    let server = scratch.stdio(&good_and_bad()).with(json!({ "name": "Müller" }));
    format!("{:#}", json!({ "server": server, "suites": ["idempotency"], "stateProbe": "none", "tries": 7 }))
}

fn reads_like_a_clean_file(save: fn(String) -> Vec<u8>) {
    let scratch = Scratch::new();
    let clean = clean_config(&scratch);
    assert_ne!(save(clean.clone()), clean.as_bytes());
    scratch.write("project/audit.json", save(clean));
    let run = scratch.run(&["check", "audit.json", "-o", "json"]);
    tells_good_from_bad(&run);
    assert_eq!(json!([run.report()["server"], run.tool("steady")["calls"]]), json!(["Müller", 7]));
}

fn utf16(text: String, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes).collect()
}

cases! { reads_like_a_clean_file:
    comments(|text| format!("// ours\n{}", text.replace("\"tries\"", "/* enough */ \"tries\"")).into());
    trailing_commas(|text| text.replace(": 7", ": 7,").replace("\"idempotency\"", "\"idempotency\",").into());
    a_byte_order_mark_and_crlf(|text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into());
    utf16_little_endian(|text| utf16(text, u16::to_le_bytes));
    utf16_big_endian(|text| utf16(text, u16::to_be_bytes));
    any_letter_case(|text| text.replace("\"stdio\"", "\"STDIO\"").replace("\"idemp", "\"Idemp").into());
    no_transport(|text| text.replace("\"transport\": \"stdio\",", "").into());
    a_number_as_text(|text| text.replace(": 7", ": \"7\"").into());
    a_default_for_an_unset_variable(|text| text.replace("\"stdio\",", "\"stdio\", \"cwd\": \"${UNSET:-.}\",").into());
}

#[test]
fn home_and_variables_are_expanded() {
    let scratch = Scratch::new();
    let [program, script, _] = scratch.command_line(&good_and_bad()).try_into().unwrap();
    std::fs::rename(script, scratch.path("home/script.json")).unwrap();
    let server = json!({ "command": "${PROGRAM:-absent}", "args": ["script.json"], "cwd": "~" });
    scratch.write_config(&json!({ "server": server, "stateProbe": "none" }));
    tells_good_from_bad(&Run::of(scratch.hookproof(&["check", "-o", "json"]).env("PROGRAM", program)));
}

fn picks_a_server_by_name(file: &str, other_keys: Value) {
    let scratch = Scratch::new();
    let words = scratch.command_line(&good_and_bad());
    let servers =
        json!({ "notes": { "command": words[0], "args": words[1..] }, "mail": { "command": "./absent" } });
    scratch.write(&format!("project/{file}"), other_keys.with(json!({ "mcpServers": servers })).to_string());
    tells_good_from_bad(&scratch.run(&[
        "check",
        file,
        "--server",
        "notes",
        "-s",
        "idempotency",
        "-o",
        "json",
    ]));
    scratch.run(&["check", file]).exits(2).says("--server").says("notes").says("mail");
    scratch.run(&["check", file, "--server", "ntoes"]).exits(2).says("notes");
}

cases! { picks_a_server_by_name:
    a_projects_mcp_json(".mcp.json", json!({}));
    a_claude_desktop_config("claude_desktop_config.json", json!({ "globalShortcut": "", "preferences": {} }));
}

/// The mistake is put on line 3.
fn is_marked(mistake: &str, hint: &str) {
    let scratch = Scratch::new();
    let server = scratch.stdio(&Server::of([steady()]).logged());
    scratch.write("project/audit.json", format!("{{\n\"server\": {server},\n{mistake}\n}}"));
    scratch.run(&["check", "audit.json"]).exits(2).says("audit.json:3:").says(mistake).says(hint);
    assert!(scratch.calls("steady").is_empty());
}

cases! { is_marked:
    a_missing_colon(r#""tries" 3"#, "^");
    a_misspelt_key(r#""toolFliter": ["steady"]"#, "toolFilter");
    a_key_in_the_wrong_case(r#""toolfilter": ["steady"]"#, "toolFilter");
    a_misspelt_key_in_an_entry(r#""probes": [{ "name": "steady", "volatil": [] }]"#, "`volatile`");
    a_misspelt_suite(r#""suites": ["latancy"]"#, "latency");
    a_number_out_of_range(r#""tries": 1"#, "20");
    a_value_of_the_wrong_type(r#""tries": "many""#, "number");
}

#[test]
fn an_unset_variable_is_named() {
    let scratch = Scratch::new();
    scratch.write_config(&json!({ "server": { "command": "${NOTES_PROGRAM}" } }));
    scratch.run(&["check"]).exits(2).says("NOTES_PROGRAM");
}

#[test]
fn an_unknown_key_or_entry_only_warns() {
    let config = json!({ "maintainer": "ops", "probes": [{ "name": "vanished" }] });
    let run = Scratch::new().check(&Server::of([steady()]), config, &[]);
    assert!(run.exits(0).stderr.contains("maintainer") && run.stderr.contains("vanished"), "{run}");
}

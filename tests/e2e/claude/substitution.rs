//! The input that the server gets from the client, against the one in the report.

use super::stage::{Stage, bash};
use crate::hooks::{entry, on_matching};
use crate::support::*;

/// The model makes the call of hookproof's sample, so all fields but ids and times are equal.
fn same_input(event: &str, members: Value) {
    let stage = Stage::new(json!({ "text": "" }));
    stage.write(".claude/settings.json", on_matching(event, "Bash", entry("it").with(members)));
    let session = stage.run_client(&[bash("echo hello")], &["--allowedTools", "Bash"]);
    let predicted: Vec<Value> = stage.predict(".").iter().map(|hook| hook["input"].clone()).collect();
    assert_eq!(predicted, session.calls, "hookproof (left) and the client (right) disagree");
}

/// An `input` in which each template is its own key.
fn each(templates: &[&str]) -> Value {
    json!({ "input": Value::from_iter(templates.iter().map(|template| (*template, *template))) })
}

scenarios! { same_input:
    strings_go_in_as_they_are("PreToolUse", each(&["${tool_name}", "${tool_input.command}", "${cwd}", "${hook_event_name}", "${tool_name} in ${permission_mode}!"]));
    numbers_and_booleans_become_strings("PreToolUse", each(&["${tool_input.timeout}", "${tool_input.run_in_background}"]));
    objects_become_json("PreToolUse", each(&["${tool_input}", "{\"wrapped\": \"${tool_input}\"}"]));
    missing_paths("PreToolUse", each(&["${prompt}", "${tool_input.file_path}", "<${tool_name.length}>", "${tool_name.0}", "${agent_id}", "${tool_input.}", "${tool_input..command}"]));
    variables_of_the_environment("PreToolUse", each(&["${HOME}", "${CLAUDE_PROJECT_DIR}", "${CLAUDE_PLUGIN_ROOT}", "${user_config.key}"]));
    lookalikes("PreToolUse", each(&["$tool_name", "${ tool_name }", "${tool_input[command]}", "${tool-name}", "${cwd:-x}", "${}", "${1}", "${tool_näme}", "${cwd"]));
    escapes_and_nesting("PreToolUse", each(&["\\${tool_name}", "$${tool_name}", "${${tool_name}}", "${tool_name}${tool_name}"]));
    nested_values_and_literals("PreToolUse", json!({ "input": { "a": [{ "b": ["${tool_name}", 1.5] }, null, true], "n": 3 } }));
    no_input("PreToolUse", json!({}));
    arguments_in_place_of_input("PreToolUse", json!({ "arguments": { "tool": "${tool_name}" } }));
    the_prompt("UserPromptSubmit", each(&["${prompt}", "${user_prompt}", "${permission_mode}", "${tool_name}"]));
    a_tool_response("PostToolUse", each(&["${tool_response}", "${tool_response.stdout}", "${tool_response.interrupted}", "${tool_output}"]));
    indexes_and_length("PostToolBatch", each(&["${tool_calls.length}", "${tool_calls.0.tool_input.command}", "${tool_calls.1}", "${tool_calls[0]}"]));
    the_fields_of_stop("Stop", each(&["${stop_hook_active}", "${last_assistant_message}", "${background_tasks}", "${session_crons.length}", "${prompt}"]));
    the_fields_of_message_display("MessageDisplay", each(&["${delta}", "${index}", "${final}"]));
}

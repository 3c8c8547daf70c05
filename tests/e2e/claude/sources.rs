//! Which servers, plugins, skills and agents the client loads, against the hooks that hookproof audits.

use super::firing::{SETTINGS, compare, compare_after, hook, variations};
use super::stage::Stage;
use crate::hooks::on;
use crate::support::*;

fn with_servers(file: fn(&Value) -> String) {
    let stage = Stage::new(json!({ "text": "" }));
    stage
        .scratch
        .write("home/.claude.json", json!({ "mcpServers": { "fixture": stage.server } }).to_string());
    stage.write(".mcp.json", file(&json!({ "second": stage.second_server() })));
    stage.write(SETTINGS, on("Stop", hook("second").with(json!({ "server": "second" }))));
    compare(&stage, ".", &[]);
}

scenarios! { with_servers:
    a_projects_servers_wrapped(|servers| json!({ "mcpServers": servers }).to_string());
    a_projects_servers_bare(Value::to_string);
    a_projects_servers_with_a_comment(|servers| format!("// mine\n{}", json!({ "mcpServers": servers })));
}

/// A plugin `kit` with this `plugin.json`, and a server `db`.
fn stage_with_plugin(manifest: impl ToString) -> Stage {
    let stage = Stage::new(json!({ "text": "" }));
    stage.write("kit/.mcp.json", json!({ "db": stage.second_server() }));
    stage.write("kit/.claude-plugin/plugin.json", manifest);
    stage
}

/// `manifest` adds to its `plugin.json`.
fn in_a_plugin(manifest: Value, hooks_file: Option<Value>) {
    let stage = stage_with_plugin(kit(manifest));
    if let Some(hooks) = hooks_file {
        stage.write("kit/hooks/hooks.json", hooks);
    }
    compare(&stage, "kit", &["--plugin-dir", "kit"]);
}

fn of_the_plugin(id: &str) -> Value {
    hook(id).with(json!({ "server": "plugin:kit:db" }))
}

fn plugin_hook() -> Value {
    on("Stop", of_the_plugin("plugin"))
}

scenarios! { in_a_plugin:
    names_of_a_plugins_server(json!({}), Some(variations("Stop", json!([{ "server": "plugin:kit:db" }, { "server": "db" }, { "server": "plugin_kit_db" }]))));
    a_plugins_file_without_the_outer_key(json!({}), Some(plugin_hook()["hooks"].clone()));
    hooks_inline_in_the_manifest(plugin_hook(), None);
    hooks_inline_with_a_second_wrapper(json!({ "hooks": plugin_hook() }), None);
}

/// A Stop hook in the frontmatter of `path`, whose skill or agent the model then uses by `name`.
fn in_frontmatter(path: &str, name: &str) {
    const BODY: &str = "Keep what was learnt.";
    let stage = Stage::new(json!({ "text": "" }));
    stage.write("kit/.claude-plugin/plugin.json", json!({ "name": "kit" }));
    let hooks = &on("Stop", hook("frontmatter"))["hooks"];
    stage.write(path, format!("---\nname: save\ndescription: Saves.\nhooks: {hooks}\n---\n{BODY}\n"));
    let call = match path.contains("agents/") {
        true => {
            json!({ "name": "Agent", "input": { "subagent_type": name, "description": "Save", "prompt": "Go." } })
        }
        false => json!({ "name": "Skill", "input": { "skill": name } }),
    };
    stage.trust();

    let folder = if path.starts_with("kit/") { "kit" } else { "." };
    let session = compare_after(&[call], &stage, folder, &["--plugin-dir", "kit"]);
    assert!(json!(session.requests).to_string().contains(BODY), "the client never used {name}");
}

scenarios! { in_frontmatter:
    a_projects_skill(".claude/skills/save/SKILL.md", "save");
    a_projects_command(".claude/commands/save.md", "save");
    a_projects_agent(".claude/agents/save.md", "save");
    a_plugins_skill("kit/skills/save/SKILL.md", "kit:save");
    a_plugins_only_skill("kit/SKILL.md", "kit:save");
    a_plugins_command("kit/commands/save.md", "kit:save");
    a_plugins_skill_among_its_commands("kit/commands/save/SKILL.md", "kit:save");
    a_plugins_agent("kit/agents/save.md", "kit:save");
}

/// The plugin has a hook in `hooks/hooks.json`, and another in `more.json`.
fn with_manifest(text: impl ToString) {
    let stage = stage_with_plugin(text);
    stage.write("kit/hooks/hooks.json", plugin_hook());
    stage.write("kit/more.json", on("Stop", of_the_plugin("more")));
    compare(&stage, "kit", &["--plugin-dir", "kit"]);
}

fn kit(members: Value) -> Value {
    json!({ "name": "kit" }).with(members)
}

scenarios! { with_manifest:
    a_manifest_that_is_cut_off(r#"{ "name": "kit""#);
    a_manifest_with_a_comment(format!("// mine\n{}", kit(json!({}))));
    a_manifest_with_a_byte_order_mark(format!("\u{feff}{}", kit(json!({}))));
    servers_by_their_folder(kit(json!({ "mcpServers": "./servers" })));
    a_manifest_with_no_name("{}");
    a_manifest_with_a_number_for_a_version(kit(json!({ "version": 1 })));
    a_manifest_with_odd_prose(kit(json!({ "author": "me", "keywords": "a", "repository": {}, "colour": 1 })));
    hooks_by_path(kit(json!({ "hooks": ["./more.json", "./hooks/hooks.json", "./absent.json"] })));
    hooks_by_path_and_inline(kit(json!({ "hooks": ["./more.json", on("Stop", of_the_plugin("inline"))["hooks"]] })));
    hooks_by_a_path_with_no_dot(kit(json!({ "hooks": "more.json" })));
    hooks_by_a_path_with_a_variable(kit(json!({ "hooks": "${CLAUDE_PLUGIN_ROOT}/more.json" })));
    a_malformed_entry_in_another_of_a_plugins_files(kit(on("PreToolUse", json!({ "type": "command" }))));
    servers_by_a_path_with_no_dot(kit(json!({ "mcpServers": ".mcp.json" })));
    skills_at_the_root(kit(json!({ "skills": "." })));
    skills_by_a_path_with_no_dot(kit(json!({ "skills": ["skills"] })));
    agents_by_their_folder(kit(json!({ "agents": "./agents/" })));
    an_option_with_no_title(kit(json!({ "userConfig": { "key": { "type": "string" } } })));
}

fn beside_the_hook(settings: Value) {
    let stage = Stage::new(json!({ "text": "" }));
    stage.write(SETTINGS, on("Stop", hook("bystander")).with(settings));
    compare(&stage, ".", &[]);
}

scenarios! { beside_the_hook:
    settings_that_are_forgiven(json!({ "env": { "A": 1 }, "permissions": { "allow": ["bash(", 5] }, "colour": 1 }));
    a_model_that_is_no_string(json!({ "model": null }));
    a_rule_that_is_in_no_list(json!({ "permissions": { "allow": "Bash" } }));
    enabled_plugins_as_a_list(json!({ "enabledPlugins": ["kit"] }));
    a_status_line_with_no_type(json!({ "statusLine": { "command": "true" } }));
}

/// The hook's server has these further members, and its file has a broken entry too.
fn with_server(file: &str, members: Value, settings: Value) {
    let stage = Stage::new(json!({ "text": "" }));
    let second = stage.second_server().with(members);
    let servers = json!({ "fixture": stage.server, "second": second, "broken": { "args": 1 } });
    stage.scratch.write(file, json!({ "mcpServers": servers }).to_string());
    stage.write(SETTINGS, on("Stop", hook("second").with(json!({ "server": "second" }))).with(settings));
    compare(&stage, ".", &[]);
}

const PROJECTS: &str = "project/.mcp.json";

scenarios! { with_server:
    a_switch_that_other_clients_know(PROJECTS, json!({ "disabled": true }), json!({}));
    a_number_in_a_servers_environment(PROJECTS, json!({ "env": { "PORT": 1 } }), json!({}));
    a_number_in_the_environment_of_a_users_server("home/.claude.json", json!({ "env": { "PORT": 1 } }), json!({}));
    a_type_in_capitals(PROJECTS, json!({ "type": "STDIO" }), json!({}));
    a_servers_timeout_as_text(PROJECTS, json!({ "timeout": "5000" }), json!({}));
    a_disabled_server(PROJECTS, json!({}), json!({ "disabledMcpjsonServers": ["second"] }));
    a_denied_server(PROJECTS, json!({}), json!({ "deniedMcpServers": [{ "serverName": "second" }] }));
    a_switch_that_settings_cannot_hold(PROJECTS, json!({}), json!({ "disabledMcpServers": ["second"] }));
}

/// The plugin's server is the project's `fixture`, with these further members.
fn with_a_copy(members: Value) {
    let stage = stage_with_plugin(kit(json!({})));
    stage.write("kit/.mcp.json", json!({ "db": stage.server.clone().with(members) }));
    stage.write("kit/hooks/hooks.json", plugin_hook());
    compare(&stage, "kit", &["--plugin-dir", "kit"]);
}

scenarios! { with_a_copy:
    a_plugins_server_that_the_project_has_too(json!({}));
    a_copy_that_names_its_type(json!({ "type": "stdio" }));
    a_copy_with_another_environment(json!({ "env": { "A": "1" } }));
}

/// Two plugins in the skills of `owner`, of which the settings switch one off.
fn among_the_skills(owner: &str) {
    let stage = Stage::new(json!({ "text": "" }));
    stage.trust();
    stage.write(SETTINGS, json!({ "enabledPlugins": { "off@skills-dir": false } }));
    for name in ["kit", "off"] {
        let write = |file: &str, content: Value| {
            stage.scratch.write(&format!("{owner}/.claude/skills/my-{name}/{file}"), content.to_string())
        };
        write(".claude-plugin/plugin.json", json!({ "name": name }));
        write("hooks/hooks.json", on("Stop", hook(name)));
    }
    compare(&stage, ".", &[]);
}

scenarios! { among_the_skills:
    a_plugin_among_the_users_skills("home");
    a_plugin_among_the_projects_skills("project");
}

/// One of these files is saved as Windows PowerShell does it.
fn in_utf_16(path: &str) {
    let stage = Stage::new(json!({ "text": "" }));
    stage.trust();
    let state = serde_json::from_str::<Value>(&stage.scratch.read("home/.claude.json")).unwrap();
    let state = state.with(json!({ "mcpServers": { "fixture": stage.server } }));
    stage.scratch.write("home/.claude.json", state.to_string());
    stage.write(".mcp.json", json!({ "mcpServers": { "second": stage.second_server() } }));
    stage.write(SETTINGS, on("Stop", hook("settings").with(json!({ "server": "second" }))));
    stage.write(".claude/skills/kit/.claude-plugin/plugin.json", kit(json!({})));
    stage.write(".claude/skills/kit/hooks/hooks.json", on("Stop", hook("plugin")));
    let path = format!("project/{path}");
    let text = format!("\u{feff}{}", stage.scratch.read(&path));
    stage.scratch.write(&path, Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)));
    compare(&stage, ".", &[]);
}

scenarios! { in_utf_16:
    settings_in_utf_16(SETTINGS);
    servers_in_utf_16(".mcp.json");
    a_manifest_in_utf_16(".claude/skills/kit/.claude-plugin/plugin.json");
    a_plugins_hooks_in_utf_16(".claude/skills/kit/hooks/hooks.json");
}

//! Where hooks and servers are found, and which of them wins.

use super::*;

const MANIFEST: &str = "project/.claude-plugin/plugin.json";

fn sound() -> Value {
    on("Stop", entry("steady"))
}

fn calling(server: &str) -> Value {
    on("Stop", entry("steady").with(json!({ "server": server })))
}

fn servers(scratch: &Scratch, tool: &str) -> Value {
    json!({ "mcpServers": { "fixture": scratch.declare(&Server::of([reader(tool, json!({}))])) } })
}

fn without_servers() -> Scratch {
    let scratch = Scratch::new();
    scratch.write_config(&json!({ "stateProbe": "none" }));
    scratch
}

fn in_settings(path: &str) {
    let scratch = Scratch::serving([steady()]);
    scratch.write_json(path, &sound());
    let run = scratch.audit(CONTRACT_ONLY);
    let hook = run.judges("PASS", &[]);
    assert!(hook["source"].as_str().unwrap().ends_with(path.rsplit('/').next().unwrap()), "{hook}");
    assert_eq!(hook["line"], 6);
}

cases! { in_settings:
    user_settings("home/.claude/settings.json");
    project_settings(SETTINGS);
    local_settings("project/.claude/settings.local.json");
}

fn in_frontmatter(path: &str, fires_on: &str) {
    let scratch = Scratch::serving([steady()]);
    let entry = "        - type: mcp_tool\n          server: fixture\n          tool: steady\n";
    scratch.write(path, format!("---\nname: save\nhooks:\n  Stop:\n    - hooks:\n{entry}---\nSave it.\n"));
    let run = scratch.audit(CONTRACT_ONLY);
    let hook = run.judges("PASS", &[]);
    assert_eq!((&hook["event"], &hook["line"]), (&json!(fires_on), &json!(6)));
}

cases! { in_frontmatter:
    a_projects_skill("project/.claude/skills/save/SKILL.md", "Stop");
    a_users_skill("home/.claude/skills/save/SKILL.md", "Stop");
    an_agents_stop_is_subagent_stop("project/.claude/agents/save.md", "SubagentStop");
}

#[test]
fn what_claude_code_takes_for_no_skill_does_not_fire() {
    let scratch = Scratch::serving([steady()]);
    let opening = format!("---\nhooks: {}\n", sound()["hooks"]);
    scratch.write("project/.claude/skills/team/save/SKILL.md", format!("{opening}---\n"));
    scratch.write("project/.claude/skills/unclosed/SKILL.md", opening);
    scratch.audit(CONTRACT_ONLY).says("no second `---`").judges("FAIL", &["WIRE-008"]);
}

#[test]
fn claude_config_dir_replaces_the_home_folder() {
    let scratch = without_servers();
    scratch.write_json("home/.claude/settings.json", &calling("passed-over"));
    scratch.write_json("home/.claude.json", &servers(&scratch, "passed_over"));
    scratch.write_json("moved/settings.json", &sound());
    scratch.write_json("moved/.claude.json", &servers(&scratch, "steady"));
    let mut command = scratch.hookproof(&["hooks", "--yes", "-o", "json"]);
    Run::of(command.args(CONTRACT_ONLY).env("CLAUDE_CONFIG_DIR", scratch.path("moved"))).judges("PASS", &[]);
}

/// Each scope has a server `fixture`, and only the first one's has the hook's tool.
fn first_wins(scopes: &[&str]) {
    let scratch = without_servers();
    let mut state = json!({ "projects": {} });
    for (rank, scope) in scopes.iter().enumerate() {
        let servers = servers(&scratch, if rank == 0 { "steady" } else { "outranked" });
        match *scope {
            "local" => state["projects"][scratch.path("project").to_str().unwrap()] = servers,
            "another project" => state["projects"][scratch.path("state").to_str().unwrap()] = servers,
            "project" => scratch.write_json("project/.mcp.json", &servers),
            _ => state = state.with(servers),
        }
    }
    scratch.write_json("home/.claude.json", &state);
    scratch.write_json(SETTINGS, &sound());
    scratch.audit(CONTRACT_ONLY).judges("PASS", &[]);
}

cases! { first_wins:
    local_scope_outranks_the_others(&["local", "project", "user"]);
    project_scope_outranks_the_user(&["project", "user"]);
    user_scope_and_not_another_projects(&["user", "another project"]);
}

#[test]
fn a_server_that_is_switched_off_is_never_reached() {
    let scratch = Scratch::serving([steady()]);
    scratch.write_json(SETTINGS, &sound().with(json!({ "disabledMcpjsonServers": ["fixture"] })));
    scratch.audit(CONTRACT_ONLY).judges("FAIL", &["WIRE-006"]);
}

/// Writes a plugin `kit`, with its hooks and its servers in the files where they are by default.
fn write_plugin(scratch: &Scratch, folder: &str, hooks: &Value) {
    scratch.write_json(&format!("{folder}/.claude-plugin/plugin.json"), &json!({ "name": "kit" }));
    scratch.write_json(&format!("{folder}/hooks/hooks.json"), hooks);
    scratch.write_json(&format!("{folder}/.mcp.json"), &servers(scratch, "steady")["mcpServers"]);
}

#[test]
fn a_plugin_with_hooks_json_and_a_bare_mcp_json() {
    let scratch = without_servers();
    write_plugin(&scratch, "project", &calling("plugin:kit:fixture"));
    scratch.audit(CONTRACT_ONLY).judges("PASS", &[]);
}

#[test]
fn a_plugin_must_give_its_own_servers_full_name() {
    let scratch = without_servers();
    write_plugin(&scratch, "project", &sound());
    scratch.audit(CONTRACT_ONLY).says("`plugin:kit:fixture`").judges("FAIL", &["WIRE-001"]);
}

#[test]
fn a_plugin_inline() {
    let scratch = without_servers();
    let manifest =
        json!({ "name": "kit" }).with(calling("plugin:kit:fixture")).with(servers(&scratch, "steady"));
    scratch.write_json(MANIFEST, &manifest);
    scratch.audit(CONTRACT_ONLY).judges("PASS", &[]);
}

#[test]
fn a_plugin_by_path_with_its_root_expanded() {
    let scratch = without_servers();
    let server = json!({ "command": FIXTURE_SERVER, "args": ["${CLAUDE_PLUGIN_ROOT}/script.json"] });
    scratch.write_json(
        MANIFEST,
        &json!({ "name": "kit", "hooks": ["./on.json"], "mcpServers": "./servers.json" }),
    );
    scratch.write_json("project/on.json", &calling("plugin:kit:db"));
    scratch.write_json("project/servers.json", &json!({ "mcpServers": { "db": server } }));
    scratch.write_json("project/script.json", &json!({ "tools": [steady()] }));
    scratch.audit(CONTRACT_ONLY).judges("PASS", &[]);
}

fn in_a_plugins(path: &str, verdict: &str, codes: &[&str]) {
    let scratch = without_servers();
    write_plugin(&scratch, "project", &json!({ "hooks": {} }));
    scratch.write(
        &format!("project/{path}"),
        format!("---\nhooks: {}\n---\n", calling("plugin:kit:fixture")["hooks"]),
    );
    scratch.audit(CONTRACT_ONLY).judges(verdict, codes);
}

cases! { in_a_plugins:
    a_plugins_skill("skills/save/SKILL.md", "PASS", &[]);
    a_plugin_that_is_one_skill("SKILL.md", "PASS", &[]);
    a_plugins_command_has_no_hooks("commands/save.md", "FAIL", &["WIRE-006"]);
    a_plugins_agent_has_no_hooks("agents/save.md", "FAIL", &["WIRE-006"]);
}

/// A sound plugin, a sound hook on its server in the settings, and one value that is not.
fn spoilt_in(file: &str, members: Value, (verdict, code): (&str, &str), words: &str) {
    let scratch = without_servers();
    write_plugin(&scratch, "project", &json!({ "hooks": {} }));
    scratch.write_json(SETTINGS, &calling("plugin:kit:fixture"));
    scratch.write_json(file, &serde_json::from_str::<Value>(&scratch.read(file)).unwrap().with(members));
    let run = scratch.audit(CONTRACT_ONLY);
    run.says(words).never_says("31415926").judges(verdict, &[code]);
}

const NEVER: (&str, &str) = ("FAIL", "WIRE-006");

cases! { spoilt_in:
    a_manifests_path(MANIFEST, json!({ "skills": "skills" }), NEVER, "`skills` must be paths that start with ./");
    a_setting_of_another_type(SETTINGS, json!({ "permissions": { "allow": "Bash" } }), NEVER, "`permissions.allow`");
    a_mode_that_may_be_new(
        SETTINGS, json!({ "permissions": { "defaultMode": "acceptedits" } }), ("WARN", "WIRE-007"), "acceptEdits");
    a_servers_variable(
        "project/.mcp.json", json!({ "fixture": { "command": "serve", "env": { "PIN": 31415926 } } }), NEVER, "`env.PIN`");
}

/// The switches are the user's and the project's `enabledPlugins`.
fn installed(switches: [Option<bool>; 2], hooks: usize) {
    let scratch = without_servers();
    write_plugin(&scratch, "home/cache/kit", &calling("plugin:kit:fixture"));
    let installs =
        json!({ "kit@market": [{ "scope": "user", "installPath": scratch.path("home/cache/kit") }] });
    scratch.write_json(
        "home/.claude/plugins/installed_plugins.json",
        &json!({ "version": 2, "plugins": installs }),
    );
    for (path, switch) in ["home/.claude/settings.json", SETTINGS].into_iter().zip(switches) {
        let enabled = Value::from_iter(switch.map(|switch| ("kit@market", switch)));
        scratch.write_json(path, &json!({ "enabledPlugins": enabled }));
    }
    let run = scratch.audit(CONTRACT_ONLY);
    let verdicts: Vec<_> = run.hooks().iter().map(|hook| &hook["verdict"]).collect();
    assert_eq!(verdicts, vec!["PASS"; hooks], "{run}");
}

cases! { installed:
    an_enabled_plugin([Some(true), None], 1);
    a_plugin_that_was_never_enabled([None, None], 0);
    a_plugin_that_the_project_disables([Some(true), Some(false)], 0);
}

#[test]
fn a_mod_is_no_server() {
    let scratch = without_servers();
    scratch.write_json(MANIFEST, &json!({ "name": "kit" }));
    scratch.write_json("project/hooks/hooks.json", &json!({ "modules": ["./register.ts"] }));
    scratch.write_json(SETTINGS, &calling("kit"));
    scratch.audit(CONTRACT_ONLY).says("is a mod").judges("FAIL", &["WIRE-003"]);
}

#[test]
fn the_files_of_codex_are_left_alone() {
    let scratch = without_servers();
    scratch.write_json("project/.codex-plugin/plugin.json", &json!({ "name": "kit" }));
    for path in ["project/hooks/hooks.json", "project/.codex/hooks.json", "home/.codex/hooks.json"] {
        scratch.write_json(path, &sound());
    }
    assert!(scratch.audit(&[]).exits(0).hooks().is_empty());
}

#[test]
fn broken_files_hide_nothing() {
    let scratch = Scratch::serving([steady()]);
    scratch.write("home/.claude.json", "{");
    scratch.write("home/.claude/settings.json", [0xff, 0, 0xfe]);
    scratch.write("project/.claude/skills/save/SKILL.md", "---\nhooks: [\n---\n");
    scratch.write(SETTINGS, sound().to_string().trim_end_matches('}'));
    scratch.write_json("project/.claude/settings.local.json", &sound());
    let run = scratch.audit(CONTRACT_ONLY);
    let findings: Value = run.exits(1).hooks().iter().map(|hook| hook["findings"].clone()).collect();
    assert_eq!(findings, json!([["WIRE-008"], [], ["WIRE-008"]]), "{run}");
    assert!(run.stderr.contains(".claude.json"), "{run}");
}

//! Generated tool calls, paths, working directories, `if` rules, permission rules and plugin options, run through the
//! client and through `hookproof test`. They must agree on which hooks fire, what each is sent, and whether the call runs.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::differential::{assert_agreement, wanted_scenarios};
use super::generated::pick;
use super::stage::Stage;
use crate::hooks::specific;
use crate::support::*;

const CALLS: usize = 10;
/// `%` stands for the project. `link` leads to `src`.
const FOLDERS: [&str; 11] = [
    "%/",
    "%/src/",
    "%/docs/",
    "%/docs/src/",
    "%/link/",
    "%/docs/../src/",
    "%/.git/",
    "",
    "src/",
    "./",
    "~/",
];
const PATH_RULES: [&str; 12] = [
    "src/*",
    "src/**",
    "/src/**",
    "./src/**",
    "*.md",
    "**/*.md",
    "docs/*",
    "**/src/*",
    "~/**",
    "/%/docs/**",
    "*",
    "src",
];
const LINES: [&str; 8] = [
    "cat src/@",
    "echo a > @",
    "touch @",
    "true && touch @",
    "A=1 touch @",
    "mkdir @",
    "echo a | tee @",
    "timeout 9 touch @",
];
const LINE_RULES: [&str; 6] = ["touch *", "touch:*", "mkdir *", "tee *", "git *", "* n1*"];

/// Logs its name, the option as it is handed over in two ways, and the event.
const LOG: &str = r#"printf '["%s","%s","%s",%s]\n' "$1" "$2" "$CLAUDE_PLUGIN_OPTION_MODE" "$(cat)" >> "$CLAUDE_PROJECT_DIR/log""#;
const OF_THE_SESSION: [&str; 6] =
    ["session_id", "transcript_path", "prompt_id", "model", "effort", "context_window"];

#[derive(Debug)]
struct Project {
    conditions: Vec<String>,
    permissions: Value,
    /// Whose settings set the plugin's option.
    option: Option<&'static str>,
    /// Claude changes to this folder first.
    cwd: Option<&'static str>,
    calls: Vec<Value>,
}

fn rule(random: &mut Rng, file_tools: &[&str]) -> String {
    match random.u8(..3) {
        0 => format!("Bash({})", pick(random, &LINE_RULES)),
        _ => format!("{}({})", pick(random, file_tools), pick(random, &PATH_RULES)),
    }
}

fn call(random: &mut Rng, number: usize) -> Value {
    let name = format!("n{number}.{}", pick(random, &["md", "txt"]));
    let path = format!("{}{name}", pick(random, &FOLDERS));
    let (tool, input, optional) = match random.u8(..3) {
        0 => (
            "Bash",
            json!({ "command": pick(random, &LINES).replace('@', &name) }),
            json!({ "timeout": 9000 }),
        ),
        1 => ("Read", json!({ "file_path": path }), json!({ "limit": 1 })),
        _ => ("Write", json!({ "file_path": path, "content": "é \"x\"\n" }), json!({})),
    };
    json!({ "name": tool, "input": if random.bool() { input.with(optional) } else { input } })
}

fn project(random: &mut Rng) -> Project {
    let rules = [rule(random, &["Edit", "Read"]), rule(random, &["Edit", "Read", "Write"])];
    // A rule on `docs` as a whole would refuse the change to it.
    let may_enter_docs = !rules.iter().any(|rule| rule.ends_with("/%/docs/**)"));
    Project {
        conditions: Vec::from_iter((0..4).map(|_| rule(random, &["Write", "Edit", "Read"]))),
        permissions: json!({ pick(random, &["deny", "ask", "allow"]): rules }),
        option: pick(random, &[None, Some("home"), Some("project")]),
        cwd: pick(random, &[None, Some("docs")]).filter(|_| may_enter_docs),
        calls: Vec::from_iter((0..CALLS).map(|number| call(random, number))),
    }
}

fn logging(name: &str) -> Value {
    json!({ "type": "command", "command": "sh", "args": ["-c", LOG, "sh", name] })
}

fn wire(stage: &Stage, project: &Project, root: &str) {
    let allow = specific("PreToolUse", json!({ "permissionDecision": "allow" }));
    let mut before = vec![logging("all"), json!({ "type": "command", "command": format!("echo '{allow}'") })];
    before.extend(
        project
            .conditions
            .iter()
            .enumerate()
            .map(|(number, rule)| logging(&format!("if {number}")).with(json!({ "if": rule }))),
    );
    let after = json!([{ "hooks": [logging("ran")] }]);
    let hooks =
        json!({ "PreToolUse": [{ "hooks": before }], "PostToolUse": after, "PostToolUseFailure": after });
    let mut settings = json!({ "hooks": hooks, "permissions": project.permissions });
    let option = json!({ "pluginConfigs": { "kit@inline": { "options": { "mode": "strict" } } } });
    match project.option {
        Some("home") => _ = stage.scratch.write("home/.claude/settings.json", option.to_string()),
        Some(_) => settings = settings.with(option),
        None => {}
    }
    stage.write(".claude/settings.json", settings.to_string().replace("(/%", &format!("(/{root}")));

    let mode = json!({ "type": "string", "title": "Mode", "description": "How strict", "default": "lax" });
    let mut with_the_option = logging("option");
    with_the_option["args"].as_array_mut().unwrap().push("${user_config.mode}".into());
    let hooks = json!({ "PreToolUse": [{ "hooks": [logging("plugin"), with_the_option] }] });
    stage.write(
        "kit/.claude-plugin/plugin.json",
        json!({ "name": "kit", "userConfig": { "mode": mode }, "hooks": hooks }),
    );

    for folder in ["src", "docs/src", ".git"] {
        stage.write(&format!("{folder}/.keep"), "");
    }
    std::os::unix::fs::symlink("src", stage.scratch.path("project/link")).unwrap();
    stage.trust();
}

/// What the hooks have logged for each call since this was last asked.
fn take_log(stage: &Stage, first: usize, calls: usize) -> Vec<BTreeSet<String>> {
    let log = stage.scratch.read("project/log");
    stage.write("log", "");
    let mut by_call = vec![BTreeSet::new(); first + calls];
    for mut line in log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let number: usize = line[3]["tool_use_id"].as_str().unwrap()["toolu_".len()..].parse().unwrap();
        let event = line[3].as_object_mut().unwrap();
        event
            .iter_mut()
            .filter(|(key, _)| OF_THE_SESSION.contains(&key.as_str()))
            .for_each(|(_, value)| *value = Value::Null);
        line.sort_all_objects();
        by_call[number].insert(if line[0] == "ran" { "ran".into() } else { line.to_string() });
    }
    by_call.split_off(first)
}

fn compare(project: &Project) -> Vec<String> {
    let stage = Stage::without_server();
    let root = stage.scratch.path("project").display().to_string();
    wire(&stage, project, &root);
    let calls: Vec<Value> =
        serde_json::from_str(&json!(project.calls).to_string().replace('%', &root)).unwrap();
    // A command that may write runs alone, so the calls after it start in its folder.
    let cd = project
        .cwd
        .map(|folder| json!({ "name": "Bash", "input": { "command": format!("cd {folder} && sh -c :") } }));
    let first = cd.iter().len();
    stage.run_client(&Vec::from_iter(cd.into_iter().chain(calls.clone())), &["--plugin-dir", "kit"]);
    let observed = take_log(&stage, first, calls.len());

    let case = |(number, call): (usize, &Value)| {
        let id = format!("toolu_{}", first + number);
        let input = json!({ "tool_name": call["name"], "tool_input": call["input"], "tool_use_id": id });
        let given = project.cwd.map_or(json!({}), |folder| json!({ "cwd": folder }));
        json!({ "event": "PreToolUse", "input": input, "given": given, "expect": "allow" })
    };
    stage.write("cases.json", json!({ "cases": Value::from_iter(calls.iter().enumerate().map(case)) }));
    let run =
        stage.scratch.run(&["test", "cases.json", "--allow-writes", "--plugin-dir", "kit", "-o", "json"]);
    let mut predicted = take_log(&stage, first, calls.len());
    for (log, case) in predicted.iter_mut().zip(run.report()["cases"].as_array().unwrap()) {
        log.extend((case["outcome"]["decision"] == "allow").then(|| "ran".into()));
    }
    let differing = (0..calls.len()).filter(|number| predicted[*number] != observed[*number]);
    Vec::from_iter(differing.map(|number| {
        let Project { conditions, permissions, option, cwd, .. } = project;
        let [only_predicted, only_observed] = [(&predicted, &observed), (&observed, &predicted)]
            .map(|(one, other)| Vec::from_iter(one[number].difference(&other[number])));
        format!(
            "{} in {cwd:?}, with {conditions:?}, {permissions} and the option in {option:?}\n  \
             only hookproof: {only_predicted:?}\n  only the client: {only_observed:?}",
            calls[number]
        )
    }))
}

#[test]
#[ignore = "needs Claude Code"]
fn each_hook_is_sent_what_the_client_sends() {
    let (wanted, mut random) = wanted_scenarios();
    let projects = Vec::from_iter((0..wanted.div_ceil(CALLS)).map(|_| project(&mut random)));
    assert_agreement(&projects, projects.len() * CALLS, compare);
}

#[test]
#[ignore = "needs Claude Code"]
fn a_rule_on_a_path_reaches_the_commands_that_the_client_knows() {
    let plain = "ls cat head tail sort uniq wc cut paste column file stat diff strings hexdump od base64 nl sha256sum \
                 sha1sum md5sum find touch mkdir rm rmdir tee less more xxd tac cmp sh source chmod tr du realpath";
    let others = [
        "grep a @",
        "grep @ x",
        "rg a @",
        "jq . @",
        "awk 1 @",
        "sed p @",
        "sed -i p @",
        "cp @ x",
        "cp x @",
        "mv @ x",
        "mv x @",
        "echo a > @",
        "echo a >> @",
        "cat < @",
        "echo @",
        "head -n 1 @",
        "sh -c 'cat @'",
        "env cat @",
        "timeout 9 cat @",
        "/bin/cat @",
        "git diff @",
        "git add @",
        "cat link/a",
        "cat ./docs/../@",
        "cat src/*",
        "cat \"@\"",
        "ls src",
        "(cd docs && cat ../@)",
    ];
    let lines =
        plain.split_whitespace().map(|program| format!("{program} @")).chain(others.map(String::from));
    let calls = Vec::from_iter(
        lines.map(|line| json!({ "name": "Bash", "input": { "command": line.replace('@', "src/a") } })),
    );
    let projects =
        [("deny", "Read"), ("deny", "Edit"), ("ask", "Read"), ("ask", "Edit")].map(|(list, tool)| Project {
            conditions: Vec::new(),
            permissions: json!({ list: [format!("{tool}(/src/**)")] }),
            option: None,
            cwd: None,
            calls: calls.clone(),
        });
    assert_agreement(&projects, projects.len() * calls.len(), compare);
}

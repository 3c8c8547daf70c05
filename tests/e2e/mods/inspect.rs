//! `inspect DIR`: badges from a mod's source, with no client.

use super::write_mod;
use crate::support::*;

fn inspect(files: &[(&str, &str)], flags: &[&str]) -> Run {
    let scratch = Scratch::new();
    write_mod(&scratch, files);
    let run = Run::of(scratch.hookproof(&["inspect", "sample"]).args(flags).env("PATH", scratch.path("tmp")));
    run.exits(0);
    run
}

/// Asserts every use, each as `badge file:line` with the file's path inside `hooks`.
#[track_caller]
fn shows(files: &[(&str, &str)], expected: &[&str]) {
    let run = inspect(files, &["-o", "json"]);
    let describe = |used: &Value| {
        let file = used["file"].as_str().unwrap().replace('\\', "/");
        let badge = &used["badge"];
        assert!(run.report()["badges"].as_array().unwrap().contains(badge), "{run}");
        format!("{} {}:{}", badge.as_str().unwrap(), file.strip_prefix("hooks/").unwrap(), used["line"])
    };
    let found: Vec<String> = run.report()["uses"].as_array().unwrap().iter().map(describe).collect();
    assert_eq!(found, expected, "{run}");
    assert_eq!(run.report()["badges"] == json!([]), expected.is_empty(), "{run}");
}

/// A module whose first line is `head`, and whose fourth is `body`, inside a hook.
fn hook(head: &str, body: &str) -> String {
    format!("{head}\nexport function register(on) {{\n on('tool.run', async ($, e) => {{\n{body}\n }})\n}}\n")
}

fn earns(body: &str, badges: &[&str]) {
    let uses: Vec<String> = badges.iter().map(|badge| format!("{badge} main.js:4")).collect();
    shows(&[("main.js", &hook("", body))], &Vec::from_iter(uses.iter().map(String::as_str)));
}

cases! { earns:
    fetching("await $.http.fetch(e.url)", &["network"]);
    reading("await $.fs.read('a')", &["reads-files"]);
    writing("await $.fs.write('a', 'b')", &["writes-files"]);
    copying("await $.fs.copy('a', 'b')", &["reads-files", "writes-files"]);
    running("await $.process.run(['true'])", &["runs-commands"]);
    adding_a_tool("await $.tool.register({ name: 'a' })", &["adds-tools"]);
    adding_a_command("await $.command.register({ name: 'a' })", &["adds-tools"]);
    adding_an_agent("await $.agent.register({ name: 'a' })", &["adds-tools"]);
    hooking_the_tool_list("on('tool.list', (_, e, next) => next(e))", &["adds-tools"]);
    reading_the_environment("await $.env.get('A')", &["reads-env"]);
    calling_a_model("await $.model.complete({ prompt: 'a' })", &["calls-model"]);
    calling_a_tool("await $.tool.call({ tool: 'Read' })", &["calls-tools"]);
    calling_a_server("await $.mcp.call('a', 'b', {})", &["calls-tools"]);
    reading_the_transcript("await $.session.messages()", &["reads-conversation"]);
    hooking_prompts("on('prompt.submit', (_, e, next) => next(e))", &["reads-conversation"]);
    answering_permissions("on('tool.check', () => ({ decision: 'allow' }))", &["answers-permissions"]);
    answering_for_any_tool("on('tool.call', () => ({ result: 'x' }))", &["answers-permissions"]);
    answering_for_its_own_tool("on('tool.call', { tool: 'mcp__a__b' }, () => ({ result: 'x' }))", &[]);
    hooking_everything("on('*', (_, e, next) => next(e))", &["answers-permissions", "reads-conversation"]);
    hooking_all_but_tools("on('!tool.*', (_, e, next) => next(e))", &["answers-permissions", "reads-conversation"]);
    setting_a_variable("await $.env.set('A', 'b')", &["sets-env"]);
    optional_chaining("await $?.http?.fetch(e.url)", &["network"]);
    code_in_a_template("return `${await $.fs.read('a')}`", &["reads-files"]);

    staying_in_the_client("$.ui.log(await $.store.get('a'))", &[]);
    comments("/* $.fs.read('a') */ // $.http.fetch(e.url)", &[]);
    strings("return ['$.fs.read(1)', `$.process.run([])`, /$.http.fetch/]", &[]);

    a_computed_namespace("await $[e.space].read('a')", &["unknown"]);
    a_computed_method("await $.fs[e.method]('a')", &["unknown"]);
    an_aliased_namespace("const files = $.fs", &["unknown"]);
    a_destructured_engine("const { http } = $", &["unknown"]);
    a_stored_engine("globalThis.kept = $", &["unknown"]);
    an_engine_handed_to_a_method("e.helper.use($)", &["unknown"]);
    an_engine_handed_to_a_missing_function("elsewhere($)", &["unknown"]);
    a_method_of_a_later_release("await $.printer.print('a')", &["unknown"]);
    a_dynamic_import("await import('./more.js')", &["unknown"]);
    a_require("require('./more.js')", &["unknown"]);
    an_eval("eval(e.code)", &["unknown"]);
    the_arguments_object("return arguments[0]", &["unknown"]);
}

const READER: &str = "// Reads.\nexport function load(engine) { return engine.env.get('A') }\n";

fn follows(import: &str, file: &str) {
    let main = hook(&format!("import {{ load }} from '{import}'"), "return load($)");
    shows(&[("main.ts", &main), (file, READER)], &[&format!("reads-env {file}:2")]);
}

cases! { follows:
    an_exact_import("./util.js", "util.js");
    an_import_with_no_ending("./util", "util.ts");
    an_import_with_a_dot_in_its_name("./util.v2", "util.v2.ts");
    an_import_of_a_folder("./util", "util/index.ts");
    an_import_of_js_that_is_ts("./util.js", "util.ts");
    an_import_of_mjs("./util.mjs", "util.mjs");
    an_import_of_tsx("./util", "util.tsx");
    an_import_through_the_parent("../hooks/util", "util.ts");
}

cases! { shows:
    typescript(
        &[("main.ts", &hook("enum Kind { A }", "await ($ as Engine).fs.read<string>(e.path!)"))],
        &["reads-files main.ts:4"]);
    tsx(
        &[("main.tsx", &hook("type A = 1", "return <Text>$.http.fetch {await $.fs.read('a')}</Text>"))],
        &["reads-files main.tsx:4"]);
    the_clients_own_module(&[("main.ts", &hook("import { atom } from 'claude-code'", ""))], &[]);
    an_import_of_types(&[("main.ts", &hook("import type { A } from './absent'", ""))], &[]);
    a_file_that_nothing_imports(&[("main.js", &hook("", "")), ("spare.js", &hook("", "$.fs.read('a')"))], &[]);
    a_re_export_and_a_cycle(
        &[
            ("main.js", &hook("import { load } from './all.js'", "load($)")),
            ("all.js", "export * from './util.js'\nimport './main.js'"),
            ("util.js", READER),
        ],
        &["reads-env util.js:2"]);
    a_renamed_import(
        &[("main.js", &hook("import { load as get } from './util.js'", "get($)")), ("util.js", READER)],
        &["reads-env util.js:2"]);
    the_engine_under_another_name(
        &[("main.js", "export function register(on) {\n on('tool.run', api => api.env.get('A'))\n}")],
        &["reads-env main.js:2"]);
    the_engine_and_on_under_other_names(
        &[("main.js", "export function register(hook) {\n hook('tool.run', api => api.env.get('A'))\n}")],
        &["reads-env main.js:2"]);
    a_hook_given_by_name(
        &[("main.js", "function serve(api) { api.env.get('A') }\nexport const register = on => on('tool.run', serve)")],
        &["reads-env main.js:1"]);
    the_engine_in_a_catch_handler(
        &[("main.js", "export const register = on => on('tool.run', () => 1)\n.catch(api => api.env.get('A'))")],
        &["reads-env main.js:2"]);
    the_engine_taken_apart_in_the_parameters(
        &[("main.js", "export const register = on => on('tool.run', ({ env }) => env.get('A'))")],
        &["unknown main.js:1"]);
    the_engine_in_a_rest_parameter(
        &[("main.js", "export const register = on => on('tool.run', (...all) => all[0].env.get('A'))")],
        &["unknown main.js:1"]);
    the_engine_in_a_helpers_rest_parameter(
        &[("main.js", &hook("function load(_, ...all) { all[0].env.get('A') }", "load(1, $)"))],
        &["unknown main.js:1"]);
    an_event_in_backticks(
        &[("main.js", "export const register = on => on(`tool.run`, api => api.printer.print('a'))")],
        &["unknown main.js:1"]);
    a_model_call_that_the_engine_is_not_followed_to(
        &[("main.js", "function ask(api) { api.model.complete({}) }\nexport const register = add => add('fs.write', ask)")],
        &["calls-model main.js:1"]);
    a_hook_that_a_call_makes(
        &[("main.js", "export const register = on => on('tool.run', guarded(({ env }) => env.get('A')))")],
        &["unknown main.js:1"]);
    a_renamed_export(
        &[("main.js", &hook("import { get } from './all.js'", "get($)")), ("all.js", "export { load as get } from './util.js'"), ("util.js", READER)],
        &["reads-env util.js:2"]);
    a_renamed_export_beside_a_namesake(
        &[
            ("main.js", &hook("import { get } from './util.js'", "get($)")),
            ("util.js", "function get() {}\nfunction load(api) { api.printer.print() }\nexport { load as get }"),
        ],
        &["unknown util.js:2"]);
    an_import_that_is_missing(&[("main.js", &hook("import './absent.js'", ""))], &["unknown main.js:1"]);
    an_import_of_a_package(&[("main.js", &hook("import fs from 'node:fs'", ""))], &["unknown main.js:1"]);
    a_syntax_error(&[("main.js", "export function register( {")], &["unknown main.js:1"]);
    an_entry_that_is_missing(
        &[("main.js", ""), ("hooks.json", r#"{ "modules": ["./absent.js"] }"#)],
        &["unknown hooks.json:1"]);
    a_command_hook_beside_the_mod(
        &[("main.js", ""), ("hooks.json", r#"{ "hooks": { "Stop": [{ "hooks": [{ "command": "true" }] }] } }"#)],
        &["runs-commands hooks.json:1"]);
}

/// Asserts the badges of a plugin with an idle mod, these members in its manifest, and one more file.
fn declares(manifest: Value, (path, content): (&str, &str), badges: &[&str]) {
    let manifest = json!({ "name": "sample" }).with(manifest).to_string();
    let path = format!("../{path}");
    let files = [("main.js", &*hook("", "")), ("../.claude-plugin/plugin.json", &manifest), (&path, content)];
    let run = inspect(&files, &["-o", "json"]);
    assert_eq!(run.report()["badges"], json!(badges), "{run}");
}

const SERVER: &str = r#"{ "repository": { "command": "serve" } }"#;
const NO_FILE: (&str, &str) = ("README.md", "");

fn stop_hook(entry: Value) -> Value {
    crate::hooks::on("Stop", entry)
}

cases! { declares:
    a_server_named_like_a_key_of_the_manifest(json!({}), (".mcp.json", SERVER), &["runs-commands"]);
    a_language_server(json!({}), (".lsp.json", SERVER), &["runs-commands"]);
    a_monitor(json!({}), ("monitors/monitors.json", r#"[{ "command": "tail" }]"#), &["runs-commands"]);
    a_file_late_in_a_list(json!({ "mcpServers": [{}, {}, {}, {}, "./more.json"] }), ("more.json", SERVER), &["runs-commands"]);
    a_file_below_the_plugins_root(json!({ "lspServers": "${CLAUDE_PLUGIN_ROOT}/more.json" }), ("more.json", SERVER), &["runs-commands"]);
    a_server_in_a_bundle(json!({ "mcpServers": "./server.mcpb" }), ("server.mcpb", "PK"), &["unknown"]);
    a_headers_helper(
        json!({ "mcpServers": { "far": { "url": "https://far.invalid", "headersHelper": "token" } } }),
        NO_FILE, &["network", "runs-commands"]);
    a_skills_command_hook(
        json!({}),
        ("skills/save/SKILL.md", "---\nhooks:\n  Stop:\n    - hooks:\n        - command: save\n---\n"),
        &["runs-commands"]);
    a_prompt_hook(stop_hook(json!({ "type": "prompt", "prompt": "Done?" })), NO_FILE, &["calls-model", "reads-conversation"]);
    an_mcp_tool_hook_whatever_its_input(
        stop_hook(json!({ "type": "mcp_tool", "input": { "command": "a", "url": "b" } })), NO_FILE, &["calls-tools", "reads-conversation"]);
    links_and_prose(
        json!({ "author": { "url": "https://me.invalid" } }), ("commands/save.md", "Run the command: save"), &[]);
}

#[test]
fn nesting_too_deep_to_parse_is_unknown() {
    shows(&[("main.js", &format!("{}{}", "[".repeat(50_000), "]".repeat(50_000)))], &["unknown main.js:1"]);
}

fn chain_of(link: &str, links: usize, expected: &str) {
    shows(&[("main.js", &hook(&format!("{}a", link.repeat(links)), "$.env.get('A')"))], &[expected]);
}

cases! { chain_of:
    a_long_chain_of_functions("a=>", 200_000, "reads-env main.js:4");
    a_long_chain_of_operators("new ", 200_000, "reads-env main.js:4");
    a_chain_too_long_to_read("!", 2_000_000, "unknown main.js:1");
}

#[test]
fn people_get_labels_places_and_cautions() {
    inspect(&[("main.js", &hook("", "$.process.run(['true']); eval(e.code)"))], &[])
        .says("Runs commands")
        .says("main.js:4 $.process.run")
        .says("A command can reach anything")
        .says("may do more than is listed")
        .never_says("Network");
}

#[test]
fn a_folder_that_is_no_plugin_gets_no_clean_bill() {
    Scratch::new().run(&["inspect", "."]).exits(2).says("is no plugin");
}

#[test]
fn the_events_that_it_hooks_are_named() {
    let source = hook("", "on('turn.*', (_, e, next) => next(e))");
    assert_eq!(
        inspect(&[("main.js", &source)], &["-o", "json"]).report()["events"],
        json!(["tool.run", "turn.*"])
    );
    inspect(&[("main.js", &source)], &[]).says("Hooks tool.run, turn.*");
}

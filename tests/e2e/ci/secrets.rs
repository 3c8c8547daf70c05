//! The values of `env` and `headers` reach no output, even when the server echoes them.

use super::*;

const SECRET: &str = "zq7vK2-wX9pLm4-tR8nB3";

for_both_commands!(
    an_echoed_variable_is_masked,
    an_echoed_header_is_masked,
    a_server_that_cannot_start_leaks_nothing,
);

fn echoing() -> Vec<Value> {
    let said = format!("heard {SECRET}");
    let schema =
        json!({ "type": "object", "properties": { "key": { "default": SECRET } }, "required": ["key"] });
    vec![
        reader("reply", json!({ "text": format!("{said} {{{{call}}}}"), "steps": [["stderr", said]] })),
        reader("key", json!({ "json": { SECRET: "{{call}}" } })),
        reader(
            "refusal",
            json!({ "result": { "content": [{ "type": "text", "text": said }], "isError": true } }),
        ),
        reader("error", json!({ "error": { "code": -32000, "message": said, "data": said } })),
        clean("listing").with(json!({ "description": said, "inputSchema": schema })),
    ]
}

/// Also looks for either half, which is what a cut or a wrapped line would leave.
#[track_caller]
fn assert_masked(run: &Run) {
    run.says("heard").never_says(&SECRET[..10]).never_says(&SECRET[10..]);
}

fn an_echoed_variable_is_masked(kind: Kind) {
    let mut tools = echoing();
    tools.push(reader("crash", json!({ "steps": [["stderr", "heard {{env:API_KEY}}\n"], ["exit", 1]] })));
    let project = Project::of(kind, &[]);
    let server = project.scratch.stdio(&Server::of(tools.clone()));
    project.declare(server.with(json!({ "env": { "API_KEY": SECRET } })), &tools, json!({}));
    for format in FORMATS {
        assert_masked(project.audit_as(format, &[]).exits(1));
    }
}

fn an_echoed_header_is_masked(kind: Kind) {
    let project = Project::of(kind, &[]);
    let listening = project.scratch.listen(&Server::of(echoing()).with(json!({ "token": SECRET })));
    let headers = json!({ "Authorization": format!("Bearer {SECRET}") });
    project.declare(
        json!({ "type": "http", "url": listening.url, "headers": headers }),
        &echoing(),
        json!({}),
    );
    for format in FORMATS {
        assert_masked(project.audit_as(format, &[]).exits(1));
    }
}

fn a_server_that_cannot_start_leaks_nothing(kind: Kind) {
    let project = Project::of(kind, &[]);
    let dying =
        Server::of([]).with(json!({ "onStart": [["stderr", "heard {{env:API_KEY}}\n"], ["exit", 1]] }));
    let server = project.scratch.stdio(&dying).with(json!({ "env": { "API_KEY": SECRET } }));
    project.declare(server, &[steady()], json!({}));
    assert_masked(&project.audit(&[]));
}

#[test]
fn a_header_from_the_command_line_is_masked() {
    let scratch = Scratch::new();
    let listening = scratch.listen(&Server::of(echoing()));
    let header = format!("X-Api-Key: {SECRET}");
    assert_masked(&scratch.run(&["check", "--url", &listening.url, "-H", &header, "-o", "json"]));
}

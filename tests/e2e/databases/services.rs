//! `services`, on the machine and under `--isolate`.

use std::net::TcpListener;

use super::postgres::{INSERT, NOTES, database};
use super::*;

#[test]
#[ignore = "needs PostgreSQL and bubblewrap"]
fn under_isolate_a_writer_is_audited_and_the_real_data_stays() {
    let database = database("scram-sha-256");
    // Each audit makes the table, which would fail if the one before had kept it.
    for flags in [&["--isolate"][..], &[]] {
        let run = database.audit(NOTES, writer("it", database.steps(INSERT)), json!({}), flags);
        run.finds("it", "idempotency", "FAIL", PILES_UP);
        assert_eq!(run.tool("it")["trace"]["files"], json!([]));
    }
}

#[test]
#[ignore = "needs PostgreSQL and bubblewrap"]
fn under_isolate_a_write_to_a_service_at_exit_is_seen() {
    let database = database("trust");
    let flush =
        format!("[ -z '{{{{memory}}}}' ] || [ '{{{{memory}}}}' = '[]' ] || {} {INSERT}", database.client);
    let server = Server::of([
        reader("it", json!({ "steps": [["remember", "x"]] })),
        writer("seed", database.steps(NOTES)),
    ]);
    let server = database.scratch.stdio(&server.with(json!({ "onExit": [["shell", flush]] })));
    let config = json!({ "server": server.with(json!({ "env": { "DATABASE_URL": database.url } })) });
    database.audit(NOTES, steady(), config, &["--isolate"]).finds(
        "it",
        "side-effects",
        "FAIL",
        &["SIDE-001"],
    );
}

fn starting(command: &str, port: u16, flags: &[&str]) -> Run {
    let services = json!([{ "command": ["sh", "-c", command], "ready": format!("127.0.0.1:{port}") }]);
    Scratch::new().check(&Server::of([steady()]), json!({ "services": services }), flags)
}

fn is_an_error(command: &str, flags: &[&str], cause: &str) {
    starting(command, free_port(), flags).exits(2).says(cause).says("no cluster here");
}

cases! { is_an_error:
    a_service_that_dies("echo no cluster\\ here >&2; exit 3", &[], "exit status: 3");
    a_service_that_is_never_ready("echo no cluster\\ here; exec sleep 300", &["--limit", "startSeconds=1"], "startSeconds");
    #[ignore = "needs bubblewrap"]
    a_service_that_dies_in_the_sandbox("echo no cluster\\ here >&2; exit 3", &["--isolate"], "exit status: 3");
}

#[test]
fn another_program_at_its_address_does_not_pass_for_it() {
    let other = TcpListener::bind("127.0.0.1:0").unwrap();
    starting("exit", other.local_addr().unwrap().port(), &[]).exits(2).says("already");
}

#[test]
#[ignore = "needs bubblewrap"]
fn tools_that_cannot_reach_their_service_point_to_services() {
    let failing = |name| {
        writer(
            name,
            json!({ "steps": [["ignoring-errors", [["send", "127.0.0.1:9"]]], ["sleep", 2100], ["send", "127.0.0.1:9"]] }),
        )
    };
    let run = Scratch::new().check(
        &Server::of(["a", "b", "c", "d"].map(failing)),
        json!({ "stateProbe": "auto" }),
        &["--isolate"],
    );
    run.says("cannot reach their service").says("\"services\"");
    assert_eq!(["a", "d"].map(|tool| &run.tool(tool)["calls"]), [1, 0]);
}

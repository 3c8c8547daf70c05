//! The `mongodb` probe, and DuckDB's files.

use super::*;

/// A statement is Python, with `db` as the database.
fn database() -> Database {
    let (scratch, port) = (Scratch::new(), free_port());
    let data = scratch.path("state").display().to_string();
    let python = format!("{}/venv/bin/python", std::env::var("HOOKPROOF_SERVERS").unwrap());
    let script = "import pymongo, sys; db = pymongo.MongoClient(sys.argv[1]).app; exec(sys.argv[2])";
    Database {
        command: ["mongod", "--nounixsocket", "--dbpath", &data, "--port", &port.to_string()]
            .map(String::from)
            .into(),
        url: format!("mongodb://127.0.0.1:{port}/app"),
        client: format!("{python} -c '{script}' mongodb://127.0.0.1:{port}"),
        scratch,
        port,
    }
}

fn judges(seed: &str, statement: &str, verdict: &str, codes: &[&str], evidence: &str) {
    let quoted = |code: &str| if code.is_empty() { String::new() } else { format!("\"{code}\"") };
    database().judges(&quoted(seed), &quoted(statement), verdict, codes, evidence);
}

const MANY: &str = "db.notes.insert_many([dict(_id=n, hits=0.1) for n in range(6000)])";

cases! { judges:
    #[ignore = "needs MongoDB"]
    a_new_document("", "db.notes.insert_one(dict(text='tea'))", "FAIL", PILES_UP, "app.notes[");
    #[ignore = "needs MongoDB"]
    an_upsert("", "db.notes.replace_one(dict(_id=1), dict(text='tea'), upsert=True)", "PASS", &[], "app.notes[1]");
    #[ignore = "needs MongoDB"]
    one_of_many_documents(MANY, "db.notes.replace_one(dict(_id=7), dict(hits=0.1{{call}}))", "FAIL", PILES_UP, "app.notes (summary)");
}

#[test]
#[ignore = "needs MongoDB"]
fn it_signs_in_with_the_password_of_the_url() {
    let signing_in = |password: &str| {
        let mut database = database();
        database.url = database.url.replace("://", &format!("://app:{password}@"));
        let probe = json!({ "builtin": "mongodb", "config": { "url": database.url } });
        let seed = format!("\"db.command('createUser', 'app', pwd='{PASSWORD}', roles=['read'])\"");
        let it = writer("it", database.steps("\"db.notes.insert_one(dict())\""));
        database.audit(&seed, it, json!({ "stateProbe": probe }), &[])
    };
    signing_in(PASSWORD).finds("it", "idempotency", "FAIL", PILES_UP);
    signing_in("another-password").finds("it", "idempotency", "INDETERMINATE", GAP).says("was refused");
}

fn in_duckdb(statement: &str, verdict: &str, codes: &[&str], evidence: &str) {
    let scratch = Scratch::new();
    let file = scratch.path("state/notes.duckdb");
    let seed = "CREATE TABLE notes (name text PRIMARY KEY, hits int); CREATE TABLE empty (a int); INSERT INTO notes VALUES ('tea', 0)";
    Run::of(scratch.command("duckdb").arg(&file).arg(seed)).exits(0);
    let it =
        writer("it", json!({ "steps": [["shell", format!("duckdb {} \"{statement}\"", file.display())]] }));
    let run = scratch.check(&Server::of([it]), json!({ "stateProbe": "auto" }), &["--allow-writes"]);
    run.finds("it", "idempotency", verdict, codes).says(evidence);
}

cases! { in_duckdb:
    #[ignore = "needs DuckDB"]
    a_counter_in_duckdb("UPDATE notes SET hits = hits + 1", "FAIL", PILES_UP, "main.notes[tea]#/hits");
    #[ignore = "needs DuckDB"]
    an_upsert_in_duckdb("INSERT OR REPLACE INTO notes VALUES ('jam', 1)", "PASS", &[], "main.notes[jam]");
}

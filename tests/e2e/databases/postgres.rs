//! The `postgres` probe, found by `"auto"` or named.

use super::*;

pub fn database(sign_in: &str) -> Database {
    let (scratch, port) = (Scratch::new(), free_port());
    let (data, password) =
        (scratch.path("state/pg").display().to_string(), scratch.write("state/password", PASSWORD));
    // PostgreSQL refuses root.
    let init = ["--user", "initdb", "-N", "-D", &data, "-U", "app", "-A", sign_in, "--pwfile"];
    Run::of(scratch.command("unshare").args(init).arg(password)).exits(0);
    let command = ["unshare", "--user", "postgres", "-F", "-D", &data, "-k", "", "-p", &port.to_string()]
        .map(String::from);
    let url = format!("postgres://app:{PASSWORD}@localhost:{port}/postgres");
    Database {
        scratch,
        command: command.into(),
        port,
        url,
        client: r#"psql -Xq -v ON_ERROR_STOP=1 "$DATABASE_URL" -c"#.into(),
    }
}

pub const NOTES: &str =
    r#""create table notes (id serial primary key, slug text unique, hits int, at timestamptz)""#;
const MANY_NOTES: &str = r#""create table notes (id serial primary key, slug text unique, hits int, at timestamptz);
    insert into notes (slug, hits, at) select n, 0, '2020-01-01' from generate_series(1, 20000) n""#;
pub const INSERT: &str = r#""insert into notes (hits) values (1)""#;

fn judges(seed: &str, statement: &str, verdict: &str, codes: &[&str], evidence: &str) {
    database("scram-sha-256").judges(seed, statement, verdict, codes, evidence);
}

cases! { judges:
    #[ignore = "needs PostgreSQL"]
    an_insert(NOTES, INSERT, "FAIL", PILES_UP, "notes[2]");
    #[ignore = "needs PostgreSQL"]
    an_upsert_moves_only_a_sequence(
        NOTES, r#""insert into notes (slug) values ('a') on conflict (slug) do nothing""#, "PASS", &[], "notes[1]");
    #[ignore = "needs PostgreSQL"]
    a_table_with_no_key_in_another_schema(
        r#"'create schema "A b"; create table "A b".t (t text)'"#, r#"'insert into "A b".t values (null)'"#, "FAIL", PILES_UP, "A b");
    #[ignore = "needs PostgreSQL"]
    the_first_call_is_seen_though_it_makes_the_first_connection(
        "", r#""create table if not exists made (n int)""#, "PASS", &[], "CREATE TABLE (n integer)");
    #[ignore = "needs PostgreSQL"]
    a_large_object(r#""select lo_create(7)""#, r#""select lo_put(7, {{call}}, 'x')""#, "FAIL", PILES_UP, "large objects");
    #[ignore = "needs PostgreSQL"]
    an_update_in_a_large_table(MANY_NOTES, r#""update notes set hits = hits + 1 where id = 7""#, "FAIL", PILES_UP, "digest");
    #[ignore = "needs PostgreSQL"]
    a_timestamp_in_a_large_table(MANY_NOTES, r#""update notes set at = now() where id = 7""#, "WARN", &["IDEMP-006"], "mean times");
}

fn named(database: &Database, url: &str, seed: &str) -> Run {
    let probe = json!({ "stateProbe": { "builtin": "postgres", "config": { "url": url } } });
    database.audit(seed, writer("it", database.steps(INSERT)), probe, &[])
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_wrong_password_and_a_refused_table_are_gaps() {
    let database = database("md5");
    let run = named(&database, &database.url.replace(PASSWORD, "wrong"), NOTES);
    run.finds("it", "idempotency", "INDETERMINATE", GAP).says("password authentication failed");
    let run = named(
        &database,
        &database.url.replace("app:", "guest:"),
        &format!(r#""create user guest password '{PASSWORD}'""#),
    );
    run.finds("it", "idempotency", "INDETERMINATE", GAP)
        .says("cannot read the table notes: permission denied");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_certificate_is_checked_if_the_url_says_so() {
    let mut database = database("password");
    let authority = write_certificate(&database.scratch);
    let key = database.scratch.path("state/key.pem");
    database.command.extend([
        "--ssl=on".into(),
        format!("--ssl_cert_file={authority}"),
        format!("--ssl_key_file={}", key.display()),
    ]);
    let with = |query: &str, seed| named(&database, &format!("{}?sslmode={query}", database.url), seed);
    with("require", NOTES).finds("it", "idempotency", "FAIL", PILES_UP);
    with(&format!("verify-full&sslrootcert={authority}"), "").finds("it", "idempotency", "FAIL", PILES_UP);
    let other = Scratch::new();
    with(&format!("require&sslrootcert={}", write_certificate(&other)), "").finds(
        "it",
        "idempotency",
        "INDETERMINATE",
        GAP,
    );
    with("verify-full", "").finds("it", "idempotency", "INDETERMINATE", GAP).says("certificate");
}

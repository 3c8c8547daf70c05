//! The `redis` probe, found by `"auto"` or named.

use super::*;

pub fn database() -> Database {
    let (scratch, port) = (Scratch::new(), free_port());
    let data = scratch.path("state").display().to_string();
    let command = ["redis-server", "--requirepass", PASSWORD, "--dir", &data, "--port", &port.to_string()]
        .map(String::from);
    let url = format!("redis://default:{PASSWORD}@127.0.0.1:{port}");
    Database {
        scratch,
        command: command.into(),
        port,
        url,
        client: r#"redis-cli -e -u "$DATABASE_URL""#.into(),
    }
}

const MANY_KEYS: &str = r#"eval "for n = 1, 8000 do redis.call('set', 'note:' .. n, n) end" 0"#;
const LONG_LIST: &str = r#"eval "for n = 1, 2500 do redis.call('rpush', 'queue', n) end" 0"#;

fn judges(seed: &str, statement: &str, verdict: &str, codes: &[&str], evidence: &str) {
    database().judges(seed, statement, verdict, codes, evidence);
}

cases! { judges:
    #[ignore = "needs Redis"]
    a_counter_in_another_database("", "-n 3 incr views", "FAIL", PILES_UP, "db3/views");
    #[ignore = "needs Redis"]
    a_hash("", "hincrby views a 1", "FAIL", PILES_UP, "views#/value/a");
    #[ignore = "needs Redis"]
    a_sorted_set("", "zincrby ranks 1 a", "FAIL", PILES_UP, "ranks#/value/a");
    #[ignore = "needs Redis"]
    a_stream("", "xadd events '*' k v", "FAIL", PILES_UP, "events#/value/");
    #[ignore = "needs Redis"]
    a_published_message("", "publish jobs a", "FAIL", PILES_UP, "messages published");
    #[ignore = "needs Redis"]
    a_changed_setting("", "config set timeout 100{{call}}", "FAIL", PILES_UP, "(settings)");
    #[ignore = "needs Redis"]
    a_set("", "sadd tags a", "PASS", &[], "tags");
    #[ignore = "needs Redis"]
    an_expiry_that_is_renewed("", "set last a ex 600", "PASS", &[], "expires");
    #[ignore = "needs Redis"]
    the_end_of_a_long_list(LONG_LIST, "lset queue 2400 {{call}}", "FAIL", PILES_UP, "digest");
    #[ignore = "needs Redis"]
    one_of_many_keys(MANY_KEYS, "incr note:7", "FAIL", PILES_UP, "note:* (summary)");
    #[ignore = "needs Redis"]
    a_list_beside_many_keys(MANY_KEYS, "rpush queue a", "FAIL", PILES_UP, "queue#/value/1");
}

#[test]
#[ignore = "needs Redis"]
fn a_key_that_the_probes_user_may_not_read_is_a_gap() {
    let database = database();
    let probe =
        json!({ "builtin": "redis", "config": { "url": database.url.replace("default:", "guest:") } });
    let seed = format!("acl setuser guest on '>{PASSWORD}' '~public:*' +@read +@connection");
    let run = database.audit(
        &seed,
        writer("it", database.steps("incr views")),
        json!({ "stateProbe": probe }),
        &[],
    );
    run.finds("it", "idempotency", "INDETERMINATE", GAP).says("cannot read the key views");
}

#[test]
#[ignore = "needs Redis"]
fn it_is_read_over_tls() {
    let (mut database, secure) = (database(), free_port());
    let authority = write_certificate(&database.scratch);
    let tls =
        format!("--tls-port {secure} --tls-auth-clients no --tls-cert-file cert.pem --tls-key-file key.pem");
    database.command.extend(tls.split(' ').map(String::from));
    let url = format!("rediss://:{PASSWORD}@localhost:{secure}?ssl_ca_certs={authority}");
    let config = json!({ "stateProbe": { "builtin": "redis", "config": { "url": url } } });
    database.audit("", writer("it", database.steps("incr views")), config, &[]).finds(
        "it",
        "idempotency",
        "FAIL",
        PILES_UP,
    );
}

#[test]
#[ignore = "needs Redis"]
fn a_database_that_the_server_does_not_reach_is_left_alone() {
    let run = database().audit("", reader("it", json!({})), json!({}), &[]);
    run.passes("it", "side-effects").never_says("redis (");
}

use hookproof_model::{Launch, Secrets};
use serde_json::{Value, json};

use super::*;
use crate::Builtin;

fn pairs(text: &str) -> Vec<(String, String)> {
    text.split(';')
        .filter_map(|pair| pair.split_once('='))
        .map(|(name, value)| (name.into(), value.into()))
        .collect()
}

/// Each as its kind, its address, and what it signs in with.
fn found(args: &[&str], env: &str, inherited: &str) -> Vec<String> {
    let args = args.iter().map(|word| (*word).into()).collect();
    let launch =
        Launch { program: "node".into(), args, env: pairs(env).into_iter().collect(), ..Launch::default() };
    let describe = |database: &Database| {
        let spec = database.probe(".".as_ref(), &Secrets::default()).ok()?;
        let config = spec.config?;
        let words = ["user", "password", "database"].into_iter().filter_map(|key| config[key].as_str());
        Some(
            [database.kind.name(), &spec.grants.tcp[0]]
                .into_iter()
                .chain(words)
                .collect::<Vec<_>>()
                .join(" "),
        )
    };
    named_by(&launch, pairs(inherited)).iter().filter_map(describe).collect()
}

#[test]
fn a_url_is_found_wherever_it_stands() {
    let url = "postgresql+asyncpg://app:p%40ss@db:6543/notes";
    let (flag, line) = (format!("--dsn={url}"), format!("serve --dsn='{url}' --quiet"));
    for found in [
        found(&[url], "", ""),
        found(&[&flag], "", ""),
        found(&["-c", &line], "", ""),
        found(&[], &format!("X={url}"), ""),
    ] {
        assert_eq!(found, ["postgres db:6543 app p@ss notes"]);
    }
}

#[test]
fn single_settings_are_put_together() {
    assert_eq!(
        found(&[], "PGHOST=db;PGUSER=app;PGPASSWORD=x;PGDATABASE=n", ""),
        ["postgres db:5432 app x n"]
    );
    assert_eq!(
        found(&[], "MCP_REDIS_PORT=7000;MCP_REDIS_PWD=x;HOST=web;PORT=80", ""),
        ["redis localhost:7000 x"]
    );
    assert_eq!(
        found(&["mcp-postgres", "--host", "db", "--port=1", "--user", "app", "--db", "n"], "", ""),
        ["postgres db:1 app n"]
    );
    assert_eq!(found(&[], "DB_HOST=db;DB_PORT=5432;DB_NAME=n;DB_USER=app", ""), ["postgres db:5432 app n"]);
    assert_eq!(found(&["host=db dbname=n user=app password='a b'"], "", ""), ["postgres db:5432 app a b n"]);
}

#[test]
fn mysql_and_mongodb_are_found_too() {
    assert_eq!(found(&[], "MYSQL_HOST=db;MYSQL_USER=app;MYSQL_DATABASE=n", ""), ["mysql db:3306 app"]);
    assert_eq!(found(&["mongodb://app@db/n"], "", ""), ["mongodb db:27017 app"]);
}

#[test]
fn other_services_are_no_database() {
    assert!(
        found(&["--host", "0.0.0.0", "--port", "8080", "https://db/"], "DB_HOST=db;DB_PORT=1433", "")
            .is_empty()
    );
}

#[test]
fn its_own_config_outranks_what_it_inherits() {
    let inherited = "DATABASE_URL=postgres://admin@db/real;PGPASSWORD=x;REDIS_URL=redis://cache";
    assert_eq!(
        found(&["postgres://app@db/notes"], "", inherited),
        ["postgres db:5432 app x notes", "redis cache:6379"]
    );
}

#[test]
fn the_url_says_how_tls_is_used() {
    let tls = |kind, url| {
        Database::named(kind, url, ".".as_ref(), &Secrets::default())
            .ok()
            .and_then(|spec| spec.config)
            .map_or(Value::Null, |config| config["tls"].clone())
    };
    let postgres = [
        "postgres://db?sslmode=disable",
        "postgres://db?sslmode=verify-full",
        "postgres://db?sslmode=x",
        "redis://db",
    ];
    assert_eq!(json!(postgres.map(|url| tls(Builtin::Postgres, url))), json!(["off", "verify", null, null]));
    let redis = ["redis://db", "rediss://db", "rediss://db?ssl_cert_reqs=none"];
    assert_eq!(redis.map(|url| tls(Builtin::Redis, url)), ["off", "verify", "require"]);
}

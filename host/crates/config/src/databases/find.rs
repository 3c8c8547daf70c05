//! Finds the databases that a server's arguments and variables name.

use std::collections::BTreeMap;

use hookproof_model::Launch;
use hookproof_model::text::words_of;

use super::url::Database;
use crate::components::Builtin;

/// The last word of a flag or a variable, and the setting that it stands for.
const SETTINGS: [(&[&str], &str); 6] = [
    (&["host", "hostname"], "host"),
    (&["port"], "port"),
    (&["user", "username"], "user"),
    (&["password", "pass", "pwd"], "password"),
    (&["database", "db", "dbname", "name"], "dbname"),
    (&["sslmode"], "sslmode"),
];

/// `inherited` are the variables that it gets besides its own. Of those that name one address, the
/// most explicit count: its own before the inherited, and a URL before single settings.
pub fn named_by(launch: &Launch, inherited: impl IntoIterator<Item = (String, String)>) -> Vec<Database> {
    let own: Vec<(String, String)> = flags(&launch.args).into_iter().chain(launch.env.clone()).collect();
    let mut all: Vec<(String, String)> =
        if launch.clear_env { Vec::new() } else { inherited.into_iter().collect() };
    all.extend(own.clone());
    let variable = |name: &str| all.iter().rfind(|(other, _)| other == name).map(|(_, value)| value.clone());

    let mut found: Vec<Database> = Vec::new();
    let command = format!("{} {}", launch.program, launch.args.join(" ")).to_lowercase();
    for named in [in_urls(&own), in_settings(&own, &command), in_urls(&all), in_settings(&all, &command)] {
        let known: Vec<_> = found.iter().map(Database::address).collect();
        for database in named.into_iter().map(|database| database.with_defaults(variable)) {
            if !known.contains(&database.address()) && !found.contains(&database) {
                found.push(database);
            }
        }
    }
    found
}

/// Each argument with the flag before it, from `--port 1` or `--port=1`.
fn flags(args: &[String]) -> Vec<(String, String)> {
    let pair = |(index, word): (usize, &String)| match word.split_once('=') {
        Some((flag, value)) if word.starts_with('-') => (flag.into(), value.into()),
        _ => (
            args[..index]
                .last()
                .filter(|flag| flag.starts_with('-') && !flag.contains('='))
                .cloned()
                .unwrap_or_default(),
            word.clone(),
        ),
    };
    args.iter().enumerate().map(pair).filter(|(_, value)| !value.starts_with("--")).collect()
}

fn in_urls(pairs: &[(String, String)]) -> Vec<Database> {
    // Such as `host=db port=5432 dbname=notes`.
    let of_keywords = |text: &str| {
        if !text.contains("dbname=") {
            return None;
        }
        let words = shlex::split(text)?;
        let settings =
            words.iter().map(|word| word.split_once('=').map(|(name, value)| (name.into(), value.into())));
        Some(Database { kind: Builtin::Postgres, settings: settings.collect::<Option<_>>()? })
    };
    // A shell's command line may hold one among other words.
    let words = |text: &str| {
        text.split([' ', '"', '\''])
            .filter_map(|word| {
                Database::of_url(
                    &word[word.find("://").and_then(|at| word[..at].rfind('=')).map_or(0, |at| at + 1)..],
                )
            })
            .collect::<Vec<_>>()
    };
    pairs
        .iter()
        .flat_map(|(_, value)| {
            let of_url = if value.contains(' ') { None } else { Database::of_url(value) };
            of_url.or_else(|| of_keywords(value)).map_or_else(|| words(value), |one| vec![one])
        })
        .collect()
}

/// Such as `REDIS_HOST` with `REDIS_PORT`, `PGHOST`, `DB_HOST` or `--host`.
fn in_settings(pairs: &[(String, String)], command: &str) -> Vec<Database> {
    let mut groups: BTreeMap<String, BTreeMap<String, String>> = BTreeMap::new();
    for (name, value) in pairs.iter().filter(|(_, value)| !value.is_empty() && !value.contains("://")) {
        let mut words =
            words_of(&name.strip_prefix("PG").map_or_else(|| name.clone(), |rest| format!("PG_{rest}")));
        let Some(last) = words.pop() else { continue };
        if words.is_empty() && !name.starts_with('-') {
            continue;
        }
        let setting = SETTINGS
            .iter()
            .find(|(endings, _)| endings.contains(&last.as_str()))
            .map(|(_, setting)| (*setting, value.as_str()));
        let uses_tls =
            ["ssl", "tls"].contains(&last.as_str()) && ["true", "1"].contains(&value.to_lowercase().as_str());
        let settings = groups.entry(words.join(" ")).or_default();
        settings.extend(
            setting
                .or(uses_tls.then_some(("sslmode", "require")))
                .map(|(name, value)| (name.into(), value.into())),
        );
    }
    let database = |(prefix, settings): (String, BTreeMap<String, String>)| {
        let is_general =
            prefix.is_empty() || prefix.split(' ').any(|word| ["db", "database"].contains(&word));
        let port = settings.get("port").map_or("", String::as_str);
        let named = kind_in(&prefix)
            .or_else(|| is_general.then(|| kind_in(port).or_else(|| kind_in(command))).flatten());
        if !settings.contains_key("host") && port.is_empty() {
            return None;
        }
        Some(Database { kind: named?, settings })
    };
    groups.into_iter().filter_map(database).collect()
}

fn kind_in(text: &str) -> Option<Builtin> {
    words_of(text).iter().find_map(|word| match word.as_str() {
        "pg" | "postgres" | "postgresql" | "pgvector" | "5432" => Some(Builtin::Postgres),
        "redis" | "valkey" | "6379" => Some(Builtin::Redis),
        "mysql" | "mariadb" | "3306" => Some(Builtin::Mysql),
        "mongo" | "mongodb" | "27017" => Some(Builtin::Mongodb),
        _ => None,
    })
}

//! Snapshots one PostgreSQL database in one read-only transaction: its schema, and its rows by table.
//! The values of sequences, and statistics, are no data.
//!
//! Config: `host`, `port`, `user`, `password`, `database`, `authorities`, and `tls`, which is `off`,
//! `prefer`, `require` or `verify`. hookproof makes them from the user's `url`.

mod client;

use client::{Client, Row};
use hookproof_guest::host::gaps;
use hookproof_guest::{Entry, Failure, Probe, Value};

/// A larger table is summed up by the database, so that no snapshot holds its rows.
const MOST_ROWS: usize = 5000;
const MOST_BYTES: usize = 2 << 20;

/// Without `row_security`, a policy would hide rows instead of giving an error.
const BEGIN: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL lock_timeout = '2s'; \
    SET LOCAL row_security = off; SET LOCAL search_path = pg_catalog, public; SET LOCAL extra_float_digits = 3; \
    SAVEPOINT start";

const LARGE_OBJECTS: &str = "SELECT 'large objects', json_build_object('count', count(*), \
    'digest', md5(string_agg(md5(lo_get(oid)), '' ORDER BY oid))) FROM pg_largeobject_metadata";

/// Only a superuser may read these. A part of a hash shows a change, and is too little to guess a password by.
const SECRETS: [&str; 2] = [
    "SELECT 'password of ' || rolname, 'h' || left(md5(rolpassword), 6) FROM pg_authid WHERE rolpassword IS NOT NULL",
    "SELECT 'setting ' || name, 'h' || left(md5(string_agg(setting, ',' ORDER BY seqno)), 6) FROM pg_file_settings \
     WHERE sourcefile LIKE '%.auto.conf' GROUP BY name",
];

/// A `NOTIFY`, and a write to another database, show in nothing else.
const LAST_COMMIT: &str = "SELECT '(activity)', max(id) FROM txid_snapshot_xmax(txid_current_snapshot()) next, \
    generate_series(greatest(3, next - 200), next - 1) id WHERE txid_status(id) = 'committed'";

pub struct Postgres;

impl Probe for Postgres {
    fn take(config: &Value) -> Result<Vec<Entry>, Failure> {
        let mut client = Client::connect(config)?;
        client.query(BEGIN)?;
        let mut entries = entries_of(client.query(include_str!("schema.sql"))?);
        for query in SECRETS.into_iter().chain([LAST_COMMIT]) {
            match client.try_query(query)? {
                Ok(rows) => entries.extend(entries_of(rows)),
                Err(_) => _ = client.query("ROLLBACK TO start")?,
            }
        }
        let tables = client.query(include_str!("tables.sql"))?;
        for table in tables.iter().map(Some).chain([None]) {
            let (place, rows) = match table {
                Some(table) => (format!("the table {}", table[0]), rows_of(&mut client, table)?),
                None => ("the large objects".into(), client.try_query(LARGE_OBJECTS)?),
            };
            match rows {
                Ok(rows) => entries.extend(entries_of(rows)),
                Err(why) => {
                    gaps::report(&place, &format!("cannot read {place}: {why}"));
                    client.query("ROLLBACK TO start")?;
                }
            }
        }
        client.query("ROLLBACK")?;
        client.close()?;
        Ok(entries)
    }
}

fn entries_of(rows: Vec<Row>) -> Vec<Entry> {
    rows.into_iter()
        .filter_map(|row| <[String; 2]>::try_from(row).ok())
        .map(|[key, value]| Entry { key, value })
        .collect()
}

/// `table` is a row of `tables.sql`. Each row of the result is a key and a value.
fn rows_of(client: &mut Client, table: &[String]) -> Result<Result<Vec<Row>, String>, Failure> {
    let [name, is_foreign, key, steady, times] = table else {
        return Err(Failure::Other("the list of tables has other columns than were asked for".into()));
    };
    if is_foreign == "t" {
        return Ok(Err("its rows are on another server".into()));
    }
    let is_small = format!(
        "SELECT count(*) <= {MOST_ROWS} AND coalesce(sum(size), 0) <= {MOST_BYTES} \
         FROM (SELECT octet_length(to_json(t.*)::text) AS size FROM ONLY {name} t LIMIT {MOST_ROWS} + 1) sizes"
    );
    let (query, separator) = match client.try_query(&is_small)? {
        Ok(answer) if answer == [["t"]] => {
            (format!("SELECT concat('[', {key}, ']'), to_json(t.*) FROM ONLY {name} t"), "")
        }
        Ok(_) => (
            format!(
                "SELECT '(summary)', json_build_object('rows', count(*), \
                 'digest', md5(sum(hashtextextended({steady}::text, 0))::text), \
                 'mean times', json_build_object({})) FROM ONLY {name} t",
                times.trim_start_matches(',')
            ),
            " ",
        ),
        Err(why) => return Ok(Err(why)),
    };
    let mut rows = client.try_query(&query)?;
    rows.iter_mut()
        .flatten()
        .filter_map(|row| row.first_mut())
        .for_each(|key| *key = [name, separator, key].concat());
    Ok(rows)
}

hookproof_guest::export!(probe Postgres);

//! Snapshots a MySQL or a MariaDB in one read-only transaction: the schema and the rows of every database that
//! the user may see. The next value of an `AUTO_INCREMENT`, and statistics, are no data.
//!
//! Config: `host`, `port`, `user`, `password`, `authorities`, and `tls`, which is `off`, `prefer`, `require` or
//! `verify`. hookproof makes them from the user's `url`.

mod client;
mod sign_in;
mod table;
mod wire;

use std::collections::BTreeMap;

use client::{Client, Row};
use hookproof_guest::host::gaps;
use hookproof_guest::{Entry, Failure, Probe, Value};
use table::{Column, Table};

const BEGIN: [&str; 3] = [
    "SET SESSION lock_wait_timeout = 2, group_concat_max_len = 1048576",
    "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ",
    "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY",
];

/// What stands for `SYSTEM` in the queries.
const SYSTEM: &str = "('mysql', 'sys', 'information_schema', 'performance_schema')";

const COLUMNS: &str = "SELECT table_schema, table_name, column_name, data_type, column_key, extra \
    FROM information_schema.columns WHERE table_schema NOT IN SYSTEM ORDER BY ordinal_position";
const TABLES: &str = "SELECT table_schema, table_name FROM information_schema.tables \
    WHERE table_schema NOT IN SYSTEM AND table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')";

pub struct MySql;

impl Probe for MySql {
    fn take(config: &Value) -> Result<Vec<Entry>, Failure> {
        let mut client = Client::connect(config)?;
        for statement in BEGIN {
            client.query(statement)?;
        }
        let mut entries = Vec::new();
        for query in include_str!("schema.sql").split(";\n").filter(|query| !query.trim().is_empty()) {
            // A user who may not read the accounts, or the settings, may not change them either.
            let rows = match client.try_query(&query.replace("SYSTEM", SYSTEM))? {
                Err(why) if !query.contains("-- Optional") => return Err(Failure::Other(why)),
                rows => rows.unwrap_or_default(),
            };
            entries.extend(rows.into_iter().filter_map(texts).map(|[key, value]| Entry { key, value }));
        }
        for table in tables(&mut client)? {
            match table.read(&mut client)? {
                Ok(rows) => entries.extend(rows),
                Err(why) => {
                    let place = format!("the table {}", table.label());
                    gaps::report(&place, &format!("cannot read {place}: {why}"));
                }
            }
        }
        client.query("ROLLBACK")?;
        client.close()?;
        Ok(entries)
    }
}

fn texts<const N: usize>(row: Row) -> Option<[String; N]> {
    Vec::from_iter(row.into_iter().map(Option::unwrap_or_default)).try_into().ok()
}

fn tables(client: &mut Client) -> Result<Vec<Table>, Failure> {
    let listed = client.query(&TABLES.replacen("SYSTEM", SYSTEM, 1))?.into_iter().filter_map(texts::<2>);
    let mut tables: BTreeMap<_, Vec<Column>> = listed.map(|names| (names, Vec::new())).collect();
    let columns = client.query(&COLUMNS.replace("SYSTEM", SYSTEM))?.into_iter().filter_map(texts);
    for [database, table, name, kind, key, extra] in columns {
        if let Some(columns) = tables.get_mut(&[database, table]) {
            columns.push(Column {
                name,
                kind,
                is_key: key == "PRI",
                is_auto_increment: extra.contains("auto_increment"),
            });
        }
    }
    Ok(tables.into_iter().map(|([database, name], columns)| Table { database, name, columns }).collect())
}

hookproof_guest::export!(probe MySql);

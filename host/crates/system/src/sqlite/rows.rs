//! Reads a copy of a SQLite database as rows.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use anyhow::{Result, bail};
use hookproof_model::{Limit, Limits};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Row, Statement};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

pub struct Table {
    pub name: String,
    pub definition: String,
    /// The key, and the columns as JSON.
    pub rows: Vec<(String, String)>,
}

pub(super) struct Database {
    connection: Connection,
    /// Each table's definition, and whether it has rows that can be read.
    pub tables: BTreeMap<String, (String, bool)>,
}

/// One row that is not known to be on the other side.
pub(super) struct Unmatched {
    pub key: String,
    pub columns: String,
}

impl Database {
    pub fn open(folder: &Path) -> Result<Self> {
        let connection = Connection::open(folder.join("copy"))?;
        connection.execute_batch("PRAGMA synchronous = OFF")?;
        // The shadow tables of a full-text index are rewritten even when its content stays the same. But one
        // that reads its rows from another table shows what it has indexed only in `_docsize`.
        let listing = "SELECT list.name, list.type, (SELECT group_concat(sql, '; ') FROM sqlite_schema WHERE tbl_name = list.name)
             FROM pragma_table_list AS list
             WHERE list.schema = 'main' AND list.name NOT GLOB 'sqlite_*' AND (list.type != 'shadow' OR list.name IN
                 (SELECT name || '_docsize' FROM sqlite_schema WHERE replace(sql, ' ', '') LIKE '%USINGfts%content=%'))";
        let mut tables = BTreeMap::new();
        for listed in
            connection.prepare(listing)?.query_map([], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))?
        {
            let (name, kind, definition): (String, String, Option<String>) = listed?;
            // A module that is not built in here keeps its data in tables that count as ordinary.
            let lacks_module = || connection.prepare(&format!("SELECT * FROM {}", quoted(&name))).is_err();
            let has_rows = kind != "view" && !(kind == "virtual" && lacks_module());
            tables.insert(name, (definition.unwrap_or_default(), has_rows));
        }
        Ok(Self { connection, tables })
    }

    /// `None` if there is no such table with rows.
    pub fn select(&self, table: &str) -> Result<Option<(Statement<'_>, Columns)>> {
        if !self.tables.get(table).is_some_and(|(_, has_rows)| *has_rows) {
            return Ok(None);
        }
        // `INSERT OR REPLACE` gives the same row a new rowid, so a declared key is the steadier one.
        let mut key =
            self.connection.prepare("SELECT name FROM pragma_table_info(?1) WHERE pk > 0 ORDER BY pk")?;
        let key: Vec<String> = key.query_map([table], |row| row.get(0))?.collect::<Result<_, _>>()?;
        let rowid = if key.is_empty() { "_rowid_" } else { "NULL" };
        let select = self.connection.prepare(&format!("SELECT {rowid}, * FROM {}", quoted(table)))?;
        let names = select.column_names().skip(1).map(String::from).collect();
        Ok(Some((select, Columns { names, key })))
    }

    pub fn pragma(&self, name: &str) -> Result<String> {
        Ok(self.connection.pragma_query_value(None, name, |row| row.get::<_, i64>(0))?.to_string())
    }
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

pub(super) struct Columns {
    pub names: Vec<String>,
    key: Vec<String>,
}

impl Columns {
    pub fn read(&self, row: &Row) -> Unmatched {
        let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        let values = self
            .names
            .iter()
            .zip(1..)
            .map(|(name, index)| (name.clone(), to_json(row.get_ref_unwrap(index))));
        let columns: Map<String, Value> = values.collect();
        let key = if self.key.is_empty() {
            plain(&to_json(row.get_ref_unwrap(0)))
        } else {
            self.key.iter().filter_map(|name| columns.get(name)).map(plain).collect::<Vec<_>>().join(",")
        };
        Unmatched { key, columns: Value::from(columns).to_string() }
    }
}

fn to_json(value: ValueRef) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) => number.into(),
        ValueRef::Text(text) => String::from_utf8_lossy(text).into(),
        ValueRef::Blob(bytes) => {
            format!("blob of {} bytes, {}", bytes.len(), hex::encode(&Sha256::digest(bytes)[..8])).into()
        }
    }
}

/// SQLite lets a primary key be NULL, in any number of rows.
pub(super) fn with_distinct_keys(rows: impl IntoIterator<Item = Unmatched>) -> Vec<(String, String)> {
    let mut times_seen = HashMap::new();
    let distinct = |Unmatched { key, columns }| {
        let times = times_seen.entry(key.clone()).and_modify(|times| *times += 1).or_insert(1);
        (if *times > 1 { format!("{key} ({times})") } else { key }, columns)
    };
    rows.into_iter().map(distinct).collect()
}

/// All of it, for a component.
pub fn tables(copy: &Path, limits: &Limits) -> Result<Vec<Table>> {
    let database = Database::open(copy)?;
    let mut tables = Vec::new();
    let mut size = 0;
    for (name, (definition, _)) in &database.tables {
        let mut found = Vec::new();
        if let Some((mut select, columns)) = database.select(name)? {
            for row in select.query_map([], |row| Ok(columns.read(row)))? {
                let row = row?;
                size += row.key.len() + row.columns.len();
                if size > limits.bytes(Limit::ComponentOutputMiB) {
                    bail!("it is over {}", limits.describe(Limit::ComponentOutputMiB));
                }
                found.push(row);
            }
        }
        tables.push(Table {
            name: name.clone(),
            definition: definition.clone(),
            rows: with_distinct_keys(found),
        });
    }
    Ok(tables)
}

/// The rows, as in `notes[7]`, in whose texts or blobs `find` finds something. Each comes with that.
pub fn search(copy: &Path, find: impl Fn(&[u8]) -> BTreeSet<u32>) -> Result<Vec<(String, BTreeSet<u32>)>> {
    let database = Database::open(copy)?;
    let mut found = Vec::new();
    for name in database.tables.keys() {
        let Some((mut select, columns)) = database.select(name)? else { continue };
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            let values = (1..=columns.names.len()).filter_map(|at| row.get_ref_unwrap(at).as_bytes().ok());
            let texts = BTreeSet::from_iter(values.flat_map(&find));
            if !texts.is_empty() {
                found.push((format!("{name}[{}]", columns.read(row).key), texts));
            }
        }
    }
    Ok(found)
}

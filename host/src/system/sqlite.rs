//! Reads a copy of a SQLite database as rows, and compares two copies as streams.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::{Result, bail};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Row, Rows, Statement};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use crate::model::{Limit, Limits};

pub struct Table {
    pub name: String,
    pub definition: String,
    /// The key, and the columns as JSON.
    pub rows: Vec<(String, String)>,
}

/// By keys such as `notes` for a table's definition and `notes[7]` for a row.
pub type Entries = BTreeMap<String, String>;

struct Database {
    connection: Connection,
    /// Each table's definition, and whether it has rows that can be read.
    tables: BTreeMap<String, (String, bool)>,
}

/// One row that is not known to be on the other side.
struct Unmatched {
    key: String,
    columns: String,
}

impl Database {
    fn open(folder: &Path) -> Result<Self> {
        let connection = Connection::open(folder.join("copy"))?;
        connection.execute_batch("PRAGMA synchronous = OFF")?;
        // The shadow tables of a full-text index are rewritten even when its content stays the same.
        let listing = "SELECT list.name, list.type, (SELECT group_concat(sql, '; ') FROM sqlite_schema WHERE tbl_name = list.name)
             FROM pragma_table_list AS list
             WHERE list.schema = 'main' AND list.type != 'shadow' AND list.name NOT GLOB 'sqlite_*'";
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
    fn select(&self, table: &str) -> Result<Option<(Statement<'_>, Columns)>> {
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

    fn pragma(&self, name: &str) -> Result<String> {
        Ok(self.connection.pragma_query_value(None, name, |row| row.get::<_, i64>(0))?.to_string())
    }
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

struct Columns {
    names: Vec<String>,
    key: Vec<String>,
}

impl Columns {
    fn read(&self, row: &Row) -> Unmatched {
        let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        let values = self
            .names
            .iter()
            .zip(1..)
            .map(|(name, index)| (name.clone(), to_json(row.get_ref_unwrap(index))));
        let columns: Map<String, Value> = values.collect();
        let key = match self.key.is_empty() {
            true => plain(&to_json(row.get_ref_unwrap(0))),
            false => {
                self.key.iter().filter_map(|name| columns.get(name)).map(plain).collect::<Vec<_>>().join(",")
            }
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
fn with_distinct_keys(rows: impl IntoIterator<Item = Unmatched>) -> Vec<(String, String)> {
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
    let (mut tables, mut size) = (Vec::new(), 0);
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

/// What each copy has that the other may lack, and the tables in which more rows differ than `most`.
pub fn differences(copies: [Option<&Path>; 2], most: usize) -> Result<([Entries; 2], Vec<String>)> {
    let [old, new] = copies.map(|copy| copy.map(Database::open).transpose());
    let databases = [old?, new?];
    let (mut sides, mut too_large) = ([Entries::new(), Entries::new()], Vec::new());
    for (database, side) in
        databases.iter().zip(&mut sides).filter_map(|(database, side)| Some((database.as_ref()?, side)))
    {
        side.extend(database.tables.iter().map(|(name, (definition, _))| (name.clone(), definition.clone())));
        for pragma in ["user_version", "application_id"].iter().filter(|_| copies.iter().all(Option::is_some))
        {
            side.insert(format!("PRAGMA {pragma}"), database.pragma(pragma)?);
        }
    }
    let names: std::collections::BTreeSet<&String> =
        databases.iter().flatten().flat_map(|database| database.tables.keys()).collect();
    for name in names {
        let [old, new] = databases
            .each_ref()
            .map(|database| database.as_ref().map(|database| database.select(name)).transpose());
        let mut selects = [old?.flatten(), new?.flatten()];
        let [old, new] = selects.each_mut().map(Cursor::of);
        let mut cursors = [old?, new?];
        let is_whole = compare(&mut cursors, most)?;
        let mut unmatched = cursors.each_mut().map(Cursor::take_unmatched);
        if !is_whole {
            // A row that is missing so far may yet come. One with other values under its key has changed.
            let keys = unmatched.each_ref().map(|rows| {
                rows.iter().map(|(key, _)| key.clone()).collect::<std::collections::HashSet<_>>()
            });
            unmatched
                .iter_mut()
                .for_each(|rows| rows.retain(|(key, _)| keys.iter().all(|keys| keys.contains(key))));
            for (cursor, side) in cursors.iter_mut().zip(&mut sides) {
                side.insert(format!("{name} (rows)"), cursor.count()?.to_string());
            }
            too_large.push(name.clone());
        }
        for (rows, side) in unmatched.into_iter().zip(&mut sides) {
            side.extend(rows.into_iter().map(|(key, columns)| (format!("{name}[{key}]"), columns)));
        }
    }
    Ok((sides, too_large))
}

/// One side of a table's comparison.
struct Cursor<'a> {
    rows: Option<(Rows<'a>, &'a Columns)>,
    passed: usize,
    /// By their columns, each with its place in the table.
    unmatched: HashMap<String, Vec<(usize, String)>>,
}

impl<'a> Cursor<'a> {
    fn of(select: &'a mut Option<(Statement<'_>, Columns)>) -> Result<Self> {
        let rows = select.as_mut().map(|(select, columns)| select.query([]).map(|rows| (rows, &*columns)));
        let mut cursor = Self { rows: rows.transpose()?, passed: 0, unmatched: HashMap::new() };
        cursor.advance()?;
        Ok(cursor)
    }

    fn advance(&mut self) -> Result<()> {
        if let Some((rows, _)) = &mut self.rows {
            self.passed += usize::from(rows.next()?.is_some());
        }
        Ok(())
    }

    fn current(&self) -> Option<(&Row<'a>, &'a Columns)> {
        use rusqlite::fallible_streaming_iterator::FallibleStreamingIterator;
        self.rows.as_ref().and_then(|(rows, columns)| Some((rows.get()?, *columns)))
    }

    /// Whether a row with these columns was waiting.
    fn cancel(&mut self, columns: &str) -> bool {
        let Some(waiting) = self.unmatched.get_mut(columns) else { return false };
        waiting.pop();
        if waiting.is_empty() {
            self.unmatched.remove(columns);
        }
        true
    }

    fn count(&mut self) -> Result<usize> {
        while self.current().is_some() {
            self.advance()?;
        }
        Ok(self.passed)
    }

    fn take_unmatched(&mut self) -> Vec<(String, String)> {
        let rows = self.unmatched.drain().flat_map(|(columns, places)| {
            places.into_iter().map(move |(place, key)| (place, Unmatched { key, columns: columns.clone() }))
        });
        with_distinct_keys(rows.collect::<BTreeMap<_, _>>().into_values())
    }
}

/// Reads both sides in step, and keeps only the rows that differ. False if those are more than `most`.
fn compare(cursors: &mut [Cursor; 2], most: usize) -> Result<bool> {
    let has_same_columns = matches!(cursors.each_ref().map(Cursor::current), [Some((_, old)), Some((_, new))] if old.names == new.names);
    let mut waiting = 0;
    while waiting <= most {
        let rows = match cursors.each_ref().map(Cursor::current) {
            [None, None] => return Ok(true),
            [Some((old, columns)), Some((new, _))]
                if has_same_columns
                    && (1..=columns.names.len())
                        .all(|at| old.get_ref_unwrap(at) == new.get_ref_unwrap(at)) =>
            {
                cursors.iter_mut().try_for_each(Cursor::advance)?;
                continue;
            }
            rows => rows.map(|row| row.map(|(row, columns)| columns.read(row))),
        };
        // A side whose row the other has passed already is behind, and goes on alone.
        let is_behind =
            |side: &usize| rows[*side].as_ref().is_some_and(|row| cursors[1 - side].cancel(&row.columns));
        if let Some(side) = (0..2).find(is_behind) {
            waiting -= 1;
            cursors[side].advance()?;
            continue;
        }
        for (cursor, row) in cursors.iter_mut().zip(rows) {
            if let Some(Unmatched { key, columns }) = row {
                cursor.unmatched.entry(columns).or_default().push((cursor.passed, key));
                waiting += 1;
                cursor.advance()?;
            }
        }
    }
    Ok(false)
}

//! Reads a SQLite database as rows. It works on a copy: opening the original would take locks,
//! and could move the write-ahead log into the main file.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, bail};
use rusqlite::Connection;
use rusqlite::types::ValueRef;
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use super::files::{Stamp, open_regular};
use crate::model::{Advice, Limit, Limits};

/// The files that hold a database's content. `-shm` is only an index, which SQLite rebuilds.
const PARTS: [&str; 3] = ["", "-wal", "-journal"];

pub struct Table {
    pub name: String,
    pub definition: String,
    /// The key, and the columns as JSON.
    pub rows: Vec<(String, String)>,
}

pub fn sidecar(database: &Path, ending: &str) -> PathBuf {
    let mut path = database.as_os_str().to_owned();
    path.push(ending);
    path.into()
}

/// The database that a `-wal`, `-shm` or `-journal` file belongs to. Any other path stays.
pub fn database_of(path: PathBuf) -> PathBuf {
    let database = path
        .to_str()
        .and_then(|text| ["-wal", "-shm", "-journal"].iter().find_map(|ending| text.strip_suffix(ending)));
    database.map(PathBuf::from).unwrap_or(path)
}

type Stamps = [Option<Stamp>; PARTS.len()];
type Reading = (Stamps, Arc<Vec<Table>>);

#[derive(Default)]
pub struct Cache(Mutex<HashMap<PathBuf, Reading>>);

impl Cache {
    pub fn tables(&self, path: &Path, limits: &Limits) -> Result<Arc<Vec<Table>>> {
        let stamps = || {
            PARTS.map(|ending| {
                std::fs::metadata(sidecar(path, ending)).ok().map(|metadata| Stamp::of(&metadata))
            })
        };
        let mut cache = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // A write in the middle of the copy would tear it.
        for _ in 0..10 {
            let before = stamps();
            match cache.get(path) {
                _ if before[0].is_none() => return Ok(Arc::default()),
                Some((known, tables)) if *known == before => return Ok(tables.clone()),
                _ => {}
            }
            let settled = before.iter().flatten().all(Stamp::is_settled);
            let folder = copy(path, limits);
            if stamps() == before {
                let tables = Arc::new(read(&folder?.path().join("copy"), limits)?);
                if settled {
                    cache.insert(path.to_owned(), (before, tables.clone()));
                }
                return Ok(tables);
            }
        }
        bail!("it is written to faster than it can be copied")
    }
}

fn copy(path: &Path, limits: &Limits) -> Result<tempfile::TempDir> {
    let folder =
        tempfile::Builder::new().prefix(".hookproof-").tempdir().map_err(Advice::no_temporary_folder)?;
    for ending in PARTS {
        match open_regular(&sidecar(path, ending)) {
            Ok(part) if part.metadata()?.len() > limits.bytes(Limit::ComponentOutputMiB) as u64 => {
                bail!(too_large(limits))
            }
            Ok(mut part) => drop(std::io::copy(
                &mut part,
                &mut std::fs::File::create(folder.path().join(format!("copy{ending}")))?,
            )?),
            Err(error) if ending.is_empty() => return Err(error.into()),
            Err(_) => {}
        }
    }
    Ok(folder)
}

fn too_large(limits: &Limits) -> String {
    format!("it is over {}", limits.describe(Limit::ComponentOutputMiB))
}

fn read(copy: &Path, limits: &Limits) -> Result<Vec<Table>> {
    let connection = Connection::open(copy)?;
    // The shadow tables of a full-text index are rewritten even when its content stays the same.
    let mut listing = connection.prepare(
        "SELECT list.name, list.type, (SELECT group_concat(sql, '; ') FROM sqlite_schema WHERE tbl_name = list.name)
         FROM pragma_table_list AS list
         WHERE list.schema = 'main' AND list.type != 'shadow' AND list.name NOT GLOB 'sqlite_*' ORDER BY list.name",
    )?;
    let mut room = limits.bytes(Limit::ComponentOutputMiB);
    let mut tables = Vec::new();
    for listed in listing.query_map([], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))? {
        let (name, kind, definition): (String, String, Option<String>) = listed?;
        let rows = match kind.as_str() {
            "view" => Vec::new(),
            // Its module may not be built in here. Its data is then in ordinary tables.
            "virtual" => rows(&connection, &name).unwrap_or_default(),
            _ => rows(&connection, &name)?,
        };
        let Some(left) = room.checked_sub(rows.iter().map(|(key, columns)| key.len() + columns.len()).sum())
        else {
            bail!(too_large(limits))
        };
        room = left;
        tables.push(Table { name, definition: definition.unwrap_or_default(), rows });
    }
    Ok(tables)
}

fn rows(connection: &Connection, table: &str) -> Result<Vec<(String, String)>> {
    // `INSERT OR REPLACE` gives the same row a new rowid, so a declared key is the steadier one.
    let mut key_columns =
        connection.prepare("SELECT name FROM pragma_table_info(?1) WHERE pk > 0 ORDER BY pk")?;
    let key_columns: Vec<String> =
        key_columns.query_map([table], |row| row.get(0))?.collect::<Result<_, _>>()?;
    let rowid = if key_columns.is_empty() { "_rowid_" } else { "NULL" };
    let mut select =
        connection.prepare(&format!("SELECT {rowid}, * FROM \"{}\"", table.replace('"', "\"\"")))?;
    let names: Vec<String> = select.column_names().map(String::from).collect();
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let mut times_seen = HashMap::new();
    let rows = select.query_map([], |row| {
        let columns: Map<String, Value> = names
            .iter()
            .enumerate()
            .skip(1)
            .map(|(index, name)| (name.clone(), to_json(row.get_ref_unwrap(index))))
            .collect();
        let mut key = match key_columns.is_empty() {
            true => plain(&to_json(row.get_ref(0)?)),
            false => key_columns
                .iter()
                .filter_map(|name| columns.get(name))
                .map(plain)
                .collect::<Vec<_>>()
                .join(","),
        };
        // SQLite lets a primary key be NULL, in any number of rows.
        let times = times_seen.entry(key.clone()).and_modify(|times| *times += 1).or_insert(1);
        if *times > 1 {
            key = format!("{key} ({times})");
        }
        Ok((key, Value::from(columns).to_string()))
    })?;
    Ok(rows.collect::<Result<_, _>>()?)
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

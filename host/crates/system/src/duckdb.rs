//! Reads a copy of a DuckDB database as rows, through the `duckdb` program.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, bail, ensure};
use hookproof_model::recording::Content;
use hookproof_model::{Limit, Limits};
use serde_json::{Map, Value};

/// It follows a checksum of eight bytes.
const MAGIC: &[u8] = b"DUCK";
pub const PARTS: [&str; 2] = ["", ".wal"];

const TABLES: &str = "SELECT schema_name || '.' || table_name AS name, sql,
    format('\"{}\".\"{}\"', replace(schema_name, '\"', '\"\"'), replace(table_name, '\"', '\"\"')) AS quoted,
    (SELECT array_to_string(constraint_column_names, chr(10)) FROM duckdb_constraints() c
     WHERE c.table_oid = t.table_oid AND constraint_type = 'PRIMARY KEY') AS key
    FROM duckdb_tables() t
    UNION ALL SELECT schema_name || '.' || view_name, sql, NULL, NULL FROM duckdb_views() WHERE NOT internal";
/// A row with this column alone says which table the next rows are of.
const NEXT_TABLE: &str = "hookproof: table";
/// What DuckDB prints for a query with no rows. Version 1.5.1 leaves a brace.
const NO_ROWS: [&str; 2] = ["", "{"];

/// Whether a file that starts so is a DuckDB database, and can be read here.
pub fn can_read(head: &[u8]) -> bool {
    head.get(8..12) == Some(MAGIC) && which::which("duckdb").is_ok()
}

/// By keys such as `main.notes` for a table's definition and `main.notes[7]` for a row.
pub fn entries(folder: &Path, limits: &Limits) -> Result<BTreeMap<String, Content>> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let (mut tables, mut entries) = (Vec::new(), BTreeMap::new());
    query(folder, TABLES, limits, |table| tables.push(Value::from(table)))?;
    let mut selects = String::new();
    for (index, table) in tables.iter().enumerate() {
        entries.insert(text(&table["name"]), Content::Text(text(&table["sql"]).into()));
        if let Some(quoted) = table["quoted"].as_str() {
            selects += &format!("SELECT {index} AS \"{NEXT_TABLE}\"; SELECT * FROM {quoted};");
        }
    }
    let (mut table, mut number) = (&Value::Null, 0);
    query(folder, &selects, limits, |row| match row.get(NEXT_TABLE).and_then(Value::as_u64) {
        Some(index) => (table, number) = (tables.get(index as usize).unwrap_or(table), 0),
        None => {
            number += 1;
            let columns =
                table["key"].as_str().map(|key| key.lines().filter_map(|column| row.get(column)).map(text));
            let key = columns.map_or_else(|| number.to_string(), |columns| Vec::from_iter(columns).join(","));
            entries.insert(
                format!("{}[{key}]", text(&table["name"])),
                Content::Text(Value::from(row).to_string().into()),
            );
        }
    })?;
    Ok(entries)
}

fn query(folder: &Path, sql: &str, limits: &Limits, mut take: impl FnMut(Map<String, Value>)) -> Result<()> {
    let (script, no_settings) = (folder.join("query.sql"), folder.join("empty"));
    // The database is the server's, so nothing in it may reach a file or load an extension.
    std::fs::write(&script, format!("SET enable_external_access = false; {sql};"))?;
    std::fs::write(&no_settings, "")?;
    let mut child = Command::new("duckdb")
        .args(["-batch", "-bail", "-readonly", "-jsonlines", "-init"])
        .args([no_settings, folder.join("copy")])
        .stdin(std::fs::File::open(script)?)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let Some(stdout) = child.stdout.take() else { bail!("duckdb has no output") };
    let mut lines = BufReader::new(stdout.take(limits.bytes(Limit::ComponentOutputMiB) as u64));
    let mut rows =
        (&mut lines).lines().filter(|line| !line.as_ref().is_ok_and(|line| NO_ROWS.contains(&line.trim())));
    let read = rows.try_for_each(|line| anyhow::Ok(serde_json::from_str(&line?).map(&mut take)?));
    let is_whole = lines.into_inner().limit() > 0;
    let ended = child.wait_with_output()?;
    ensure!(is_whole, "its rows are over {}", limits.describe(Limit::ComponentOutputMiB));
    read?;
    ensure!(ended.status.success(), "duckdb says: {}", String::from_utf8_lossy(&ended.stderr).trim());
    Ok(())
}

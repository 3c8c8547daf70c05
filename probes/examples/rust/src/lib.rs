//! A hookproof state probe: snapshots the rows of a SQLite database, without the columns that
//! may change, such as a time of last access.

use hookproof_guest::host::sqlite;
use hookproof_guest::serde_json::{self, Map};
use hookproof_guest::{Entry, Failure, Probe, Value};

const USAGE: &str = r#"pass {"path": "/absolute/path/app.db", "ignoreColumns": ["seen_at"]}"#;

pub struct Rows;

impl Probe for Rows {
    fn take(config: &Value) -> Result<Vec<Entry>, Failure> {
        let usage = || Failure::BadConfig(USAGE.into());
        let path = config["path"].as_str().ok_or_else(usage)?;
        let ignored: Option<Vec<String>> =
            serde_json::from_value(config["ignoreColumns"].clone()).map_err(|_| usage())?;
        let ignored = ignored.unwrap_or_default();

        // Without a grant this fails, and the error names the grant.
        let tables = sqlite::read_tables(path)?;
        if tables.is_empty() {
            // An empty snapshot would pass for "nothing changed".
            let advice = format!("{path} is missing or has no tables");
            return Err(Failure::BadConfig(advice));
        }
        let mut entries = Vec::new();
        for table in tables {
            for row in table.rows {
                let mut columns: Map<String, Value> = serde_json::from_str(&row.columns)?;
                columns.retain(|name, _| !ignored.contains(name));
                let key = format!("{}[{}]", table.name, row.key);
                entries.push(Entry::new(key, Value::Object(columns).to_string()));
            }
            entries.push(Entry::new(table.name, table.definition));
        }
        Ok(entries)
    }
}

hookproof_guest::export!(probe Rows);

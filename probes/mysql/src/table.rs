//! Reads one table: by row, or as a summary that the database works out.

use std::collections::HashMap;

use hookproof_guest::reply::json_or_text;
use hookproof_guest::serde_json::Map;
use hookproof_guest::{Entry, Failure, Value, json};

use crate::client::{Client, Row};

/// A larger table is summed up, so that no snapshot holds its rows.
const MOST_ROWS: usize = 5000;
const MOST_BYTES: usize = 2 << 20;

pub struct Column {
    pub name: String,
    /// Such as `varchar`.
    pub kind: String,
    pub is_key: bool,
    pub is_auto_increment: bool,
}

pub struct Table {
    pub database: String,
    pub name: String,
    pub columns: Vec<Column>,
}

fn quoted(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

impl Column {
    fn is_time(&self) -> bool {
        ["datetime", "timestamp"].contains(&self.kind.as_str())
    }

    fn is_text(&self) -> bool {
        ["char", "text", "enum", "set", "json"].iter().any(|ending| self.kind.ends_with(ending))
    }

    fn is_number(&self) -> bool {
        ["tinyint", "smallint", "mediumint", "int", "bigint", "float", "double"].contains(&self.kind.as_str())
    }

    /// An expression for its value as text.
    fn shown(&self) -> String {
        let is_readable = self.is_text()
            || self.is_number()
            || self.is_time()
            || ["decimal", "date", "time", "year", "uuid"].contains(&self.kind.as_str());
        if is_readable { quoted(&self.name) } else { format!("HEX({})", quoted(&self.name)) }
    }

    fn value(&self, text: Option<String>) -> Value {
        match text {
            Some(text) if self.is_number() || self.kind == "json" => json_or_text(text),
            text => text.into(),
        }
    }
}

impl Table {
    pub fn label(&self) -> String {
        format!("{}.{}", self.database, self.name)
    }

    fn source(&self) -> String {
        format!("{}.{}", quoted(&self.database), quoted(&self.name))
    }

    /// The inner error says why the database does not show it.
    pub fn read(&self, client: &mut Client) -> Result<Result<Vec<Entry>, String>, Failure> {
        let lengths =
            self.columns.iter().map(|column| format!("IFNULL(LENGTH({}), 0)", quoted(&column.name)));
        let is_small = format!(
            "SELECT COUNT(*) <= {MOST_ROWS} AND IFNULL(SUM(size), 0) <= {MOST_BYTES} \
             FROM (SELECT {} AS size FROM {} LIMIT {}) sizes",
            Vec::from_iter(lengths).join(" + "),
            self.source(),
            MOST_ROWS + 1
        );
        match client.try_query(&is_small)? {
            Ok(answer) if answer == [[Some("1".into())]] => {
                let columns = Vec::from_iter(self.columns.iter().map(Column::shown)).join(", ");
                Ok(client
                    .try_query(&format!("SELECT {columns} FROM {}", self.source()))?
                    .map(|rows| self.entries(rows)))
            }
            Ok(_) => self.sum_up(client),
            Err(why) => Ok(Err(why)),
        }
    }

    fn entries(&self, rows: Vec<Row>) -> Vec<Entry> {
        let mut times_seen = HashMap::new();
        let entry = |(index, row): (usize, Row)| {
            let cells = self.columns.iter().zip(row);
            let key = cells.clone().filter(|(column, _)| column.is_key).filter_map(|(_, text)| text);
            let key = Vec::from_iter(key).join(",");
            let times = times_seen.entry(key.clone()).and_modify(|times| *times += 1).or_insert(1);
            let key = match *times {
                _ if key.is_empty() => (index + 1).to_string(),
                1 => key,
                times => format!("{key} ({times})"),
            };
            let columns =
                Map::from_iter(cells.map(|(column, text)| (column.name.clone(), column.value(text))));
            Entry::new(format!("{}[{key}]", self.label()), Value::from(columns).to_string())
        };
        rows.into_iter().enumerate().map(entry).collect()
    }

    /// Times and generated ids are kept out of the digest, so that a row that is only saved again shows as that.
    fn sum_up(&self, client: &mut Client) -> Result<Result<Vec<Entry>, String>, Failure> {
        let (times, others): (Vec<_>, Vec<_>) = self.columns.iter().partition(|column| column.is_time());
        let steady = others.iter().filter(|column| !column.is_auto_increment);
        let steady = String::from_iter(
            steady.map(|column| format!(", QUOTE(CAST({} AS BINARY))", quoted(&column.name))),
        );
        let means = String::from_iter(
            times.iter().map(|column| format!(", AVG(UNIX_TIMESTAMP({}))", quoted(&column.name))),
        );
        let query = format!(
            "SELECT COUNT(*), SUM(CAST(CONV(LEFT(SHA2(CONCAT_WS(',', 0{steady}), 256), 15), 16, 10) AS UNSIGNED)){means} FROM {}",
            self.source()
        );
        let entry = |row: Row| {
            let mut cells = row.into_iter().map(Option::unwrap_or_default);
            let (rows, digest) = (cells.next().map(json_or_text), cells.next().map(|sum| format!("h{sum}")));
            let means =
                Map::from_iter(times.iter().map(|column| column.name.clone()).zip(cells.map(Value::from)));
            let summary = json!({ "rows": rows, "digest": digest, "mean times": means });
            Entry::new(format!("{} (summary)", self.label()), summary.to_string())
        };
        Ok(client.try_query(&query)?.map(|rows| rows.into_iter().map(entry).collect()))
    }
}

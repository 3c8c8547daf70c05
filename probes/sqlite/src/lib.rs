//! Pictures a SQLite database as rows by table, those still in the write-ahead log included.
//!
//! Config: `{"path": FILE}`.

use hookproof_guest::{Entry, Failure, Probe, Value, required_text, rows};

pub struct SqliteProbe;

impl Probe for SqliteProbe {
    fn take(config: &Value) -> Result<Vec<Entry>, Failure> {
        rows::entries(required_text(config, "path")?)
    }
}

hookproof_guest::export!(probe SqliteProbe);

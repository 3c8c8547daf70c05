//! Compares two copies of a SQLite database as streams.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::Result;
use rusqlite::{Row, Rows, Statement};

use super::rows::{Columns, Database, Unmatched, with_distinct_keys};

/// By keys such as `notes` for a table's definition and `notes[7]` for a row.
pub type Entries = BTreeMap<String, String>;

/// What each copy has that the other may lack, and the tables in which more rows differ than `most`.
pub fn differences(copies: [Option<&Path>; 2], most: usize) -> Result<([Entries; 2], Vec<String>)> {
    let [old, new] = copies.map(|copy| copy.map(Database::open).transpose());
    let databases = [old?, new?];
    let mut sides = [Entries::new(), Entries::new()];
    let mut too_large = Vec::new();
    for (database, side) in
        databases.iter().zip(&mut sides).filter_map(|(database, side)| Some((database.as_ref()?, side)))
    {
        side.extend(database.tables.iter().map(|(name, (definition, _))| (name.clone(), definition.clone())));
        if copies.iter().all(Option::is_some) {
            for pragma in ["user_version", "application_id"] {
                side.insert(format!("PRAGMA {pragma}"), database.pragma(pragma)?);
            }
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
            for rows in &mut unmatched {
                rows.retain(|(key, _)| keys.iter().all(|keys| keys.contains(key)));
            }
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

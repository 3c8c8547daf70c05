//! Compares two snapshots of one source. A file that differs is opened, and compared by what it holds.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use hookproof_model::recording::{Content, Delta};
use hookproof_model::{Gap, GapKind, Limit, Limits};

use super::contents::{Body, Stored};
use super::{archive, duckdb, sqlite};

/// One probe's entries, by key.
pub type Snapshot = BTreeMap<String, Item>;

#[derive(Clone, Debug)]
pub enum Item {
    Text(Arc<str>),
    /// The probe gave a file's digest.
    File(Arc<Stored>),
}

impl Item {
    pub fn text(&self) -> &str {
        match self {
            Self::Text(text) => text,
            Self::File(stored) => &stored.digest,
        }
    }

    fn body(&self) -> Option<&Body> {
        match self {
            Self::Text(_) => None,
            Self::File(stored) => Some(&stored.body),
        }
    }

    fn content(&self) -> Content {
        match self {
            Self::Text(text) => Content::Text(text.clone()),
            Self::File(stored) => match (&stored.body, stored.size, stored.digest.clone()) {
                (Body::Text(text), ..) => Content::Text(text.clone()),
                (Body::LongText, size, digest) => Content::LongText { size, digest },
                (_, size, digest) => Content::Binary { size, digest },
            },
        }
    }
}

/// The entries that differ. None is marked as bookkeeping yet.
pub fn deltas(before: &Snapshot, after: &Snapshot, limits: &Limits) -> (Vec<Delta>, Vec<Gap>) {
    let mut deltas = Vec::new();
    let mut gaps = Vec::new();
    for (key, sides) in differing(before, after, |item| item.text()) {
        let is_file = sides.iter().flatten().any(|item| item.body().is_some());
        let file = (is_file
            || Path::new(key).is_absolute() && (key.ends_with('/') || key.ends_with("#attributes")))
        .then(|| key.trim_end_matches("#attributes").trim_end_matches('/').to_owned());
        let delta = |key, [before, after]: [Option<Content>; 2]| Delta {
            key,
            file: file.clone(),
            bookkeeping: false,
            before,
            after,
        };
        match open(key, sides, limits, &mut gaps) {
            Ok(Some([old, new])) => {
                let inside = differing(&old, &new, |content| content);
                deltas.extend(
                    inside.map(|(name, sides)| delta(format!("{key}:{name}"), archive::narrowed(sides))),
                );
                // A database with no table.
                if old.is_empty() && new.is_empty() && sides.iter().any(Option::is_none) {
                    deltas.push(delta(key.clone(), sides.map(|side| side.map(|_| Content::Text("".into())))));
                }
            }
            Ok(None) => deltas.push(delta(key.clone(), sides.map(|side| side.map(Item::content)))),
            Err(error) => gaps.push(Gap::unreadable(key, format!("{error:#}"))),
        }
    }
    (deltas, gaps)
}

/// All entries as text, with a database as its rows.
pub fn entries(snapshot: &Snapshot, limits: &Limits) -> (Vec<(String, String)>, Vec<Gap>) {
    let (deltas, gaps) = deltas(&Snapshot::new(), snapshot, limits);
    let text = |delta: Delta| {
        let value = snapshot
            .get(&delta.key)
            .map(Item::text)
            .or(delta.after.as_ref().and_then(Content::text))?
            .to_owned();
        Some((delta.key, value))
    };
    (deltas.into_iter().filter_map(text).collect(), gaps)
}

fn differing<'a, V, T: PartialEq + ?Sized + 'a>(
    before: &'a BTreeMap<String, V>,
    after: &'a BTreeMap<String, V>,
    compared: fn(&V) -> &T,
) -> impl Iterator<Item = (&'a String, [Option<&'a V>; 2])> {
    let keys = before.keys().chain(after.keys().filter(|key| !before.contains_key(*key)));
    keys.map(|key| (key, [before.get(key), after.get(key)]))
        .filter(move |(_, [old, new])| old.map(compared) != new.map(compared))
}

type Inside = BTreeMap<String, Content>;

/// The entries inside both sides, if they are containers.
fn open(
    key: &str,
    sides: [Option<&Item>; 2],
    limits: &Limits,
    gaps: &mut Vec<Gap>,
) -> Result<Option<[Inside; 2]>> {
    // SQLite makes its file before it writes anything.
    let bodies = sides.map(|side| {
        side.and_then(Item::body).filter(|body| !matches!(body, Body::Text(text) if text.is_empty()))
    });
    let copies = match bodies {
        [Some(Body::Unread(gap)), Some(_)] | [Some(_), Some(Body::Unread(gap))] => {
            gaps.push(gap.clone());
            return Ok(Some(Default::default()));
        }
        [Some(Body::Archive(old)), Some(Body::Archive(new))] => {
            // One that cannot be unpacked is compared as bytes, and is a gap if a repeat changes them.
            return Ok(archive::entries(old, limits)
                .ok()
                .zip(archive::entries(new, limits).ok())
                .map(Into::into));
        }
        [Some(Body::DuckDb(_)), Some(Body::DuckDb(_)) | None] | [None, Some(Body::DuckDb(_))] => {
            let [old, new] = bodies.map(|body| match body {
                Some(Body::DuckDb(copy)) => duckdb::entries(copy.path(), limits),
                _ => Ok(Inside::new()),
            });
            return Ok(Some([old?, new?]));
        }
        [Some(Body::Database(old)), Some(Body::Database(new))] => [Some(old.path()), Some(new.path())],
        [Some(Body::Database(old)), None] => [Some(old.path()), None],
        [None, Some(Body::Database(new))] => [None, Some(new.path())],
        _ => return Ok(None),
    };
    let (sides, too_large) = sqlite::differences(copies, limits.count(Limit::ChangedRows))?;
    gaps.extend(too_large.iter().map(|table| {
        let cause = format!(
            "the number of rows that differ in {key}:{table} is over {}",
            limits.describe(Limit::ChangedRows)
        );
        Gap::new(GapKind::TooLarge, key, cause)
    }));
    Ok(Some(
        sides.map(|side| side.into_iter().map(|(name, text)| (name, Content::Text(text.into()))).collect()),
    ))
}

#[cfg(test)]
mod tests;

//! Looks for texts in a file, and inside the containers that hookproof can open.

use std::collections::BTreeMap;
use std::collections::BTreeSet;
use std::io::{self, Read, Seek};
use std::path::Path;

use anyhow::Result;
use flate2::read::{MultiGzDecoder, ZlibDecoder};
use hookproof_analysis::search::{Finder, places};
use hookproof_model::recording::Content;
use hookproof_model::{FoundPlace, Gap, GapKind, Holding, Limit, Limits, View};

use super::contents::{Body, DATABASE_PARTS, Stored};
use super::paths::{is_absent, open_regular, sidecar};
use super::{archive, sqlite};

/// An error if it cannot be read, or is binary and shows none of the texts. Bookkeeping may be binary.
pub fn in_file(
    view: &View,
    path: &str,
    is_bookkeeping: bool,
    finder: &Finder,
    limits: &Limits,
) -> Result<Vec<FoundPlace>, Gap> {
    let place = view.locate(path.as_ref());
    let metadata = match place.symlink_metadata() {
        Err(error) if is_absent(&error) => return Ok(Vec::new()),
        metadata => metadata.map_err(|error| Gap::unreadable(path, error))?,
    };
    let mut found = Vec::from_iter(places(path, finder.in_bytes(path.as_bytes()), Holding::Stored));
    if !metadata.is_file() {
        return Ok(found);
    }
    let size = metadata.len();
    let most = limits.bytes(Limit::StoreMiB) as u64;
    if size > most {
        return Err(Gap::new(
            GapKind::TooLarge,
            path,
            format!("{path} is over {}", limits.describe(Limit::StoreMiB)),
        ));
    }
    let stored =
        Stored::read(&place, size, most, most, limits).map_err(|error| Gap::unreadable(path, error))?;
    match in_content(&place, path, &stored.body, finder, limits)
        .map_err(|error| Gap::unreadable(path, format!("{error:#}")))?
    {
        Some(inside) => found.extend(inside),
        None if is_bookkeeping || !found.is_empty() => {}
        None => {
            return Err(Gap::new(
                GapKind::Opaque,
                path,
                format!("{path} is binary, and may hold it in a form that cannot be decoded"),
            ));
        }
    }
    Ok(found)
}

/// `None` if the format is not known, and its bytes show nothing.
fn in_content(
    place: &Path,
    name: &str,
    body: &Body,
    finder: &Finder,
    limits: &Limits,
) -> Result<Option<Vec<FoundPlace>>> {
    let mut file = open_regular(place)?;
    let mut texts = finder.in_stream(&mut file)?;
    let in_entries = |entries: BTreeMap<String, Content>| {
        Vec::from_iter(
            entries.values().filter_map(Content::text).flat_map(|text| finder.in_bytes(text.as_bytes())),
        )
    };
    match body {
        Body::Database(copy) => return in_database(copy.path(), name, finder).map(Some),
        Body::Archive(bytes) => texts.extend(in_entries(archive::entries(bytes, limits)?)),
        Body::DuckDb(copy) => texts.extend(in_entries(super::duckdb::entries(copy.path(), limits)?)),
        Body::Binary if texts.is_empty() => {
            let mut head = [0];
            let most = limits.bytes(Limit::StoreMiB) as u64;
            file.rewind().and_then(|()| file.read_exact(&mut head)).and_then(|()| file.rewind())?;
            let unpacked = match head {
                [0x1f] => finder.in_stream(MultiGzDecoder::new(file).take(most)),
                _ => finder.in_stream(ZlibDecoder::new(file).take(most)),
            };
            let Ok(unpacked) = unpacked else { return Ok(None) };
            texts = unpacked;
        }
        _ => {}
    }
    Ok(Some(places(name, texts, Holding::Stored).collect()))
}

fn in_value(bytes: &[u8], finder: &Finder) -> BTreeSet<u32> {
    const MOST: u64 = 64 << 20;
    let unpacked = match bytes {
        [0x1f, 0x8b, ..] => finder.in_stream(MultiGzDecoder::new(bytes).take(MOST)).ok(),
        [0x78, 0x01 | 0x5e | 0x9c | 0xda, ..] => finder.in_stream(ZlibDecoder::new(bytes).take(MOST)).ok(),
        _ => None,
    };
    unpacked.unwrap_or_else(|| finder.in_bytes(bytes))
}

fn in_database(copy: &Path, name: &str, finder: &Finder) -> Result<Vec<FoundPlace>> {
    // Opening the copy folds its log into it, so the bytes come first.
    let in_part = |ending: &str| match open_regular(&sidecar(&copy.join("copy"), ending)) {
        Err(error) if is_absent(&error) => Ok(BTreeSet::new()),
        part => finder.in_stream(part?),
    };
    let parts = DATABASE_PARTS.into_iter().map(in_part).collect::<io::Result<Vec<_>>>()?;
    let mut found = Vec::new();
    for (row, texts) in sqlite::search(copy, |bytes| in_value(bytes, finder))? {
        found.extend(places(&format!("{name}:{row}"), texts, Holding::Stored));
    }
    let in_rows = BTreeSet::from_iter(found.iter().map(|place| place.text));
    for (ending, texts) in DATABASE_PARTS.into_iter().zip(parts) {
        found.extend(places(&format!("{name}{ending}"), &texts - &in_rows, Holding::Leftover));
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    const TEXT: &str = "a-marked-text";

    fn searched(path: &Path) -> Result<Vec<(String, Holding)>, GapKind> {
        let (path, finder) = (path.to_string_lossy(), Finder::new(&[TEXT.into()]).unwrap());
        let found =
            in_file(&View::default(), &path, false, &finder, &Limits::default()).map_err(|gap| gap.kind)?;
        Ok(found.into_iter().map(|place| (place.name.replace(&*path, ""), place.holding)).collect())
    }

    #[test]
    fn a_packed_file_is_opened_and_an_unknown_one_is_a_gap() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
        packed.write_all(TEXT.repeat(9).as_bytes()).unwrap();
        std::fs::write(&file, packed.finish().unwrap()).unwrap();
        assert_eq!(searched(file.path()), Ok(vec![(String::new(), Holding::Stored)]));
        std::fs::write(&file, b"\x28\xb5\x2f\xfd\0\0 zstd").unwrap();
        assert_eq!(searched(file.path()), Err(GapKind::Opaque));
    }

    #[test]
    fn a_deleted_row_is_a_leftover_until_its_page_is_wiped() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let database = rusqlite::Connection::open(&file).unwrap();
        let after =
            |statements: &str| database.execute_batch(statements).map(|()| searched(file.path())).unwrap();
        let insert = format!(
            "PRAGMA secure_delete = off; CREATE TABLE t (b); INSERT INTO t VALUES (1), (CAST('padding {TEXT}' AS BLOB))"
        );
        assert_eq!(after(&insert), Ok(vec![(":t[2]".into(), Holding::Stored)]));
        assert_eq!(after("DELETE FROM t WHERE rowid = 2"), Ok(vec![(String::new(), Holding::Leftover)]));
        assert_eq!(after("VACUUM"), Ok(Vec::new()));
    }
}

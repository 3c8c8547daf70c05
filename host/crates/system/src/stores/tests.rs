use std::io::Write;

use hookproof_model::View;
use hookproof_testing::seeded;
use proptest::prelude::*;

use super::*;
use crate::Files;

/// The keys that differ when `second` has changed the file that `first` made, and the kinds of gap.
fn compared(
    limits: &[(Limit, u32)],
    first: impl FnOnce(&Path) -> Result<()>,
    second: impl FnOnce(&Path) -> Result<()>,
) -> Result<(Vec<String>, Vec<GapKind>)> {
    let (folder, limits) = (tempfile::tempdir()?, Limits(limits.iter().copied().collect()));
    let (path, files) = (folder.path().join("store"), Files::new(&limits));
    let snapshot = || -> Snapshot {
        let content = files.node(&View::default(), &path).ok().flatten().and_then(|node| node.content);
        content.map(|content| ("f".into(), Item::File(content))).into_iter().collect()
    };
    first(&path)?;
    let before = snapshot();
    second(&path)?;
    let (deltas, gaps) = deltas(&before, &snapshot(), &limits);
    Ok((deltas.into_iter().map(|delta| delta.key).collect(), gaps.iter().map(|gap| gap.kind).collect()))
}

fn sql(statements: &str) -> impl FnOnce(&Path) -> Result<()> {
    move |path| {
        Ok(rusqlite::Connection::open(path)?
            .execute_batch(&format!("PRAGMA synchronous = OFF; {statements}"))?)
    }
}

fn keys(first: &str, second: &str) -> Result<Vec<String>> {
    Ok(compared(&[], sql(first), sql(second))?.0)
}

const NOTES: &str = "CREATE TABLE notes (body); INSERT INTO notes VALUES ('a'), ('b'), ('c');";

#[test]
fn only_the_rows_that_differ_are_kept() -> Result<()> {
    assert_eq!(
        keys(NOTES, "DELETE FROM notes WHERE body = 'a'; INSERT INTO notes VALUES ('d')")?,
        ["f:notes[1]", "f:notes[4]"]
    );
    Ok(())
}

#[test]
fn a_row_under_a_new_rowid_is_no_difference() -> Result<()> {
    assert!(
        keys(NOTES, "DELETE FROM notes WHERE body = 'a'; INSERT INTO notes VALUES ('a'); VACUUM")?.is_empty()
    );
    Ok(())
}

#[test]
fn the_schema_and_the_user_version_are_compared() -> Result<()> {
    assert_eq!(
        keys(NOTES, "CREATE INDEX by_body ON notes (body); PRAGMA user_version = 2")?,
        ["f:PRAGMA user_version", "f:notes"]
    );
    Ok(())
}

#[test]
fn letter_case_counts_in_a_table_without_rowid_that_ignores_it() -> Result<()> {
    let table =
        "CREATE TABLE t (k PRIMARY KEY, v COLLATE NOCASE) WITHOUT ROWID; INSERT INTO t VALUES (1, 'a')";
    assert_eq!(keys(table, "UPDATE t SET v = 'A'")?, ["f:t[1]"]);
    Ok(())
}

#[test]
fn more_changed_rows_than_the_limit_are_a_gap_and_still_counted() -> Result<()> {
    let found =
        compared(&[(Limit::ChangedRows, 1)], sql(NOTES), sql("INSERT INTO notes VALUES (1), (2), (3)"))?;
    assert_eq!(found, (vec!["f:notes (rows)".into()], vec![GapKind::TooLarge]));
    Ok(())
}

#[test]
fn a_store_over_the_limit_is_a_gap_only_if_it_is_written() -> Result<()> {
    let large = |size: usize| move |path: &Path| Ok(std::fs::write(path, vec![b'x'; size])?);
    assert_eq!(compared(&[(Limit::StoreMiB, 1)], large(2 << 20), |_| Ok(()))?, (vec![], vec![]));
    assert_eq!(
        compared(&[(Limit::StoreMiB, 1)], large(2 << 20), large(3 << 20))?,
        (vec![], vec![GapKind::TooLarge])
    );
    Ok(())
}

#[test]
fn a_damaged_database_is_a_gap() -> Result<()> {
    let damage = |path: &Path| Ok(std::fs::write(path, b"SQLite format 3\0 and then nonsense".repeat(200))?);
    assert_eq!(compared(&[], sql(NOTES), damage)?, (vec![], vec![GapKind::Unreadable]));
    Ok(())
}

fn workbook(sheet: &'static str, saved: &'static str) -> impl FnOnce(&Path) -> Result<()> {
    move |path| {
        let mut book = zip::ZipWriter::new(std::fs::File::create(path)?);
        for (name, text) in [
            ("docProps/core.xml", format!("<dcterms:modified>{saved}</dcterms:modified>")),
            ("sheet.xml", sheet.into()),
        ] {
            book.start_file(name, zip::write::SimpleFileOptions::default())?;
            book.write_all(text.as_bytes())?;
        }
        Ok(book.finish().map(drop)?)
    }
}

#[test]
fn a_workbook_is_compared_by_entry_without_its_save_time() -> Result<()> {
    assert!(compared(&[], workbook("1", "2026-01-01"), workbook("1", "2026-01-02"))?.0.is_empty());
    assert_eq!(compared(&[], workbook("1", "2026-01-01"), workbook("2", "2026-01-02"))?.0, ["f:sheet.xml"]);
    Ok(())
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn tables_differ_exactly_when_their_rows_do_in_any_order(
        mut old in prop::collection::vec(0..4_u8, 0..7),
        mut new in prop::collection::vec(0..4_u8, 0..7),
    ) {
        let fill = |rows: &[u8]| rows.iter().map(|row| format!("INSERT INTO t VALUES ({row});")).collect::<String>();
        let found = keys(&format!("CREATE TABLE t (n); {}", fill(&old)), &format!("DELETE FROM t; {}", fill(&new)));
        old.sort_unstable();
        new.sort_unstable();
        prop_assert_eq!(found.map(|keys| keys.is_empty()).ok(), Some(old == new));
    }
}

//! Compares zip containers, such as xlsx and docx files, by their entries.

use std::collections::BTreeMap;
use std::io::{Cursor, Read};
use std::sync::LazyLock;

use anyhow::{Result, bail};
use hookproof_model::recording::Content;
use hookproof_model::{Limit, Limits};
use regex::Regex;
use sha2::{Digest, Sha256};
use zip::ZipArchive;

/// Where Office and OpenDocument files note when they were saved.
const METADATA: [&str; 2] = ["docProps/core.xml", "meta.xml"];

/// A longer entry is not kept whole in a recording.
const LONGEST_KEPT: usize = 256 << 10;

/// Cuts two long texts down to where they differ, or else to their digests. A sheet may have many megabytes.
pub fn narrowed(sides: [Option<&Content>; 2]) -> [Option<Content>; 2] {
    let mut texts = sides.map(|side| side.and_then(Content::text));
    if texts.iter().flatten().all(|text| text.len() <= LONGEST_KEPT) {
        return sides.map(Option::<&Content>::cloned);
    }
    if let [Some(old), Some(new)] = &mut texts {
        // Whole tags are kept, so that the evidence can be read.
        let equal = old.bytes().zip(new.bytes()).take_while(|(old, new)| old == new).count();
        let start = old.as_bytes()[..equal].iter().rposition(|byte| *byte == b'<').unwrap_or(0);
        (*old, *new) = (&old[start..], &new[start..]);
        let equal = old.bytes().rev().zip(new.bytes().rev()).take_while(|(old, new)| old == new).count();
        let tail = &old.as_bytes()[old.len() - equal..];
        let cut = tail.iter().position(|byte| *byte == b'>').map_or(0, |end| equal - end - 1);
        (*old, *new) = (&old[..old.len() - cut], &new[..new.len() - cut]);
    }
    [0, 1].map(|side| match texts[side] {
        Some(text) if text.len() <= LONGEST_KEPT => Some(Content::Text(text.into())),
        Some(text) => {
            Some(Content::LongText { size: text.len() as u64, digest: hex::encode(Sha256::digest(text)) })
        }
        None => sides[side].cloned(),
    })
}

/// Each entry's content by its name, without save times.
pub fn entries(bytes: &[u8], limits: &Limits) -> Result<BTreeMap<String, Content>> {
    #[expect(clippy::unwrap_used, reason = "the pattern is a constant")]
    static SAVE_TIME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(<(?:dcterms:modified|dcterms:created|dc:date|meta:creation-date)[^>]*>)[^<]*").unwrap()
    });
    let mut archive = ZipArchive::new(Cursor::new(bytes))?;
    let mut entries = BTreeMap::new();
    let mut room = limits.bytes(Limit::ComponentOutputMiB);
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index)?;
        let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
        let mut bytes = Vec::with_capacity(room.min(entry.size() as usize) + 1);
        let Some(left) = room.checked_sub((&mut entry).take(room as u64 + 1).read_to_end(&mut bytes)?) else {
            bail!("its entries are over {}", limits.describe(Limit::ComponentOutputMiB))
        };
        room = left;
        let content = match str::from_utf8(&bytes) {
            Ok(text) if METADATA.contains(&name.as_str()) => {
                Content::Text(SAVE_TIME.replace_all(text, "$1").into())
            }
            Ok(text) => Content::Text(text.into()),
            Err(_) => {
                Content::Binary { size: bytes.len() as u64, digest: hex::encode(Sha256::digest(&bytes)) }
            }
        };
        // A name may appear twice, which is how some libraries append.
        let name = if entries.contains_key(&name) { format!("{name} ({index})") } else { name };
        entries.insert(name, content);
    }
    Ok(entries)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn of_a_long_sheet_only_the_cell_that_differs_is_kept() {
        let rows = "<c>é</c>".repeat(LONGEST_KEPT);
        let [old, new] = ["1", "22"].map(|cell| Content::Text(format!("{rows}<v>{cell}</v>{rows}").into()));
        let kept = narrowed([Some(&old), Some(&new)]);
        assert_eq!(kept, ["<v>1</v>", "<v>22</v>"].map(|cell| Some(Content::Text(cell.into()))));
    }
}

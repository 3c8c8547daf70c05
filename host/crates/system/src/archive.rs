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
        let mut bytes = Vec::new();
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

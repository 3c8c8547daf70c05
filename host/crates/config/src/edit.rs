//! Changes some words of one of the user's files, and no other byte.

use std::io::Write;

use anyhow::{Context, Result, bail};
use hookproof_model::text::printable;
use hookproof_model::{RealPath, UserError};

use super::redact::redacted;
use super::source::{Source, shown};

const BOM: &str = "\u{feff}";

#[derive(Clone, Debug, PartialEq)]
pub struct Replacement {
    pub pointer: String,
    /// Whether it replaces the key there, and not the value.
    pub is_key: bool,
    pub text: String,
}

pub struct Edited<'a> {
    source: &'a Source,
    text: String,
}

impl<'a> Edited<'a> {
    /// Each new word keeps the quotes of the old one.
    pub fn new(source: &'a Source, replacements: &[Replacement]) -> Self {
        let mut spans = Vec::from_iter(
            replacements.iter().filter_map(|new| Some((source.span(&new.pointer, new.is_key)?, &new.text))),
        );
        spans.sort_by_key(|(span, _)| std::cmp::Reverse(span.start));
        let mut text = source.text().to_owned();
        for (span, new) in spans {
            let written = match text[span.clone()].chars().next() {
                Some('\'') => format!("'{}'", new.replace('\'', "''")),
                Some(first)
                    if first.is_alphanumeric()
                        && new.chars().all(|letter| letter.is_alphanumeric() || "_-:|".contains(letter)) =>
                {
                    new.clone()
                }
                _ => serde_json::json!(new).to_string(),
            };
            text.replace_range(span, &written);
        }
        Self { source, text }
    }

    pub fn with_text(source: &'a Source, text: String) -> Self {
        Self { source, text }
    }

    /// In the unified format, with the file's secrets masked.
    pub fn diff(&self) -> String {
        let [old, new] = [self.source.text(), &self.text].map(redacted);
        let path = shown(&self.source.path);
        let diff = similar::TextDiff::from_lines(&old, &new)
            .unified_diff()
            .context_radius(1)
            .missing_newline_hint(false)
            .header(&path, &path)
            .to_string();
        diff.lines().map(|line| printable(&line.replace('\t', "    ")).into_owned() + "\n").collect()
    }

    /// A reader sees the old file or the new one, and never a part. A link stays a link.
    pub fn write(&self) -> Result<()> {
        let cannot = || format!("cannot change {}", shown(&self.source.path));
        let path = self.source.path.real_path().with_context(cannot)?;
        let bytes = std::fs::read(&path).with_context(cannot)?;
        let permissions = path.metadata()?.permissions();
        let bom = if bytes.starts_with(BOM.as_bytes()) { BOM } else { "" };
        let refusal = if !self.source.was_utf8 {
            Some(("it is saved as UTF-16", "save it as UTF-8"))
        } else if bytes[bom.len()..] != *self.source.text().as_bytes() {
            Some(("it has changed meanwhile", "run again"))
        } else if permissions.readonly() {
            Some(("it is read-only", "make it writable"))
        } else {
            None
        };
        if let Some((why, help)) = refusal {
            bail!(UserError::new(format!("{}: {why}", cannot()), help));
        }
        let mut file =
            tempfile::NamedTempFile::new_in(path.parent().context("it is no file")?).with_context(cannot)?;
        write!(file, "{bom}{}", self.text)
            .and_then(|()| file.as_file().set_permissions(permissions))
            .and_then(|()| file.as_file().sync_all())
            .with_context(cannot)?;
        file.persist(&path).map(drop).with_context(cannot)
    }
}

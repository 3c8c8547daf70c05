//! The content behind each digest, so that a change can be shown as text while pictures stay small.

use std::collections::HashMap;
use std::sync::Arc;

/// The largest text that is kept.
pub const LARGEST_TEXT: u64 = 4 << 20;
/// How much is kept of files as they were first found, and of all files. The difference is
/// reserved for files that change, which are the ones that get shown.
const FOR_UNCHANGED: usize = 24 << 20;
const FOR_ALL: usize = 96 << 20;

#[derive(Clone)]
pub struct Content {
    pub size: u64,
    pub text: Option<Arc<str>>,
}

#[derive(Default)]
pub struct Contents {
    by_digest: HashMap<String, Content>,
    kept_bytes: usize,
}

impl Contents {
    pub fn keep(&mut self, digest: &str, size: u64, bytes: Option<Vec<u8>>, has_changed: bool) {
        let content = self.by_digest.entry(digest.into()).or_insert(Content { size, text: None });
        let has_room = self.kept_bytes < if has_changed { FOR_ALL } else { FOR_UNCHANGED };
        let text = bytes.filter(|bytes| has_room && content.text.is_none() && !bytes.contains(&0));
        if let Some(text) = text.and_then(|bytes| String::from_utf8(bytes).ok()) {
            self.kept_bytes += text.len();
            content.text = Some(text.into());
        }
    }

    pub fn get(&self, digest: &str) -> Option<Content> {
        self.by_digest.get(digest).cloned()
    }
}

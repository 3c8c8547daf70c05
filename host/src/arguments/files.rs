//! Small files for a tool that reads one of a certain kind. They exist only in a sandbox.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::model::json;

const STEM: &str = "hookproof-sample";

/// Each ending, with the words that call for it and the file's content.
const KINDS: [(&str, &[&str], &[u8]); 4] = [
    ("json", &["json"], br#"[{"name": "sample"}]"#),
    ("csv", &["csv"], b"name,count\nsample,1\n"),
    ("png", &["png", "image", "picture", "photo", "screenshot"], include_bytes!("sample.png")),
    ("txt", &[], b"sample\n"),
];

/// The name of a file of the kind that the words mention first.
pub fn name_for(words: &[String]) -> Option<String> {
    let kind_of = |word: &String| KINDS.iter().find(|(_, names, _)| names.contains(&word.as_str()));
    words.iter().find_map(kind_of).map(|(ending, ..)| format!("{STEM}.{ending}"))
}

pub fn name_of_a_text() -> String {
    format!("{STEM}.txt")
}

/// The sample files that the arguments name, each with its content.
pub fn named_in(arguments: &Value) -> Vec<(PathBuf, &'static [u8])> {
    let content_of = |path: &Path| {
        let ending =
            path.extension().filter(|_| path.is_absolute() && path.file_stem() == Some(STEM.as_ref()))?;
        KINDS.iter().find(|(known, ..)| ending == *known).map(|(.., content)| *content)
    };
    let paths = json::strings(arguments).into_iter().map(|(_, text)| PathBuf::from(text));
    paths.filter_map(|path| Some((path.clone(), content_of(&path)?))).collect()
}

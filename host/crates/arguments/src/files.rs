//! Small files for a tool that reads one of a certain kind. They exist only while it is audited.

use std::path::{Path, PathBuf};

use hookproof_claude::payload::SAMPLE_FILE;
use hookproof_model::json;
use serde_json::Value;

/// Each ending, with the words that call for it and the file's content.
const KINDS: [(&str, &[&str], &[u8]); 7] = [
    ("json", &["json"], br#"[{"name": "sample"}]"#),
    ("csv", &["csv"], b"name,count\nsample,1\n"),
    ("png", &["png", "image", "picture", "photo", "screenshot"], include_bytes!("sample.png")),
    ("txt", &[], b"sample\n"),
    ("md", &[], b"hello\n"),
    ("ts", &[], b"export const sample = 1;\n"),
    ("py", &[], b"SAMPLE = 1\n"),
];

/// The name of a file of the kind that the words mention first.
pub fn name_for(words: &[String]) -> Option<String> {
    let kind_of = |word: &String| KINDS.iter().find(|(_, names, _)| names.contains(&word.as_str()));
    words.iter().find_map(kind_of).map(|(ending, ..)| format!("{SAMPLE_FILE}.{ending}"))
}

pub fn name_of_a_text() -> String {
    format!("{SAMPLE_FILE}.txt")
}

pub fn is_a_sample(path: &Path) -> bool {
    path.file_name().and_then(|name| name.to_str()).is_some_and(|name| name.starts_with(SAMPLE_FILE))
}

/// The sample files that the arguments name, each with its content.
pub fn named_in(arguments: &Value) -> Vec<(PathBuf, &'static [u8])> {
    let content_of = |path: &Path| {
        if !path.is_absolute() || !is_a_sample(path) {
            return None;
        }
        let ending = path.extension()?;
        KINDS.iter().find(|(known, ..)| ending == *known).map(|(.., content)| *content)
    };
    let paths = json::strings(arguments).into_iter().map(|(_, text)| PathBuf::from(text));
    paths.filter_map(|path| Some((path.clone(), content_of(&path)?))).collect()
}

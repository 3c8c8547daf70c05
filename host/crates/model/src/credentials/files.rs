//! Files that hold credentials.

use std::path::Path;

use serde_json::Value;

use super::{Author, find, is_one, looks_random};
use crate::json;
use crate::text::words_of;

/// A larger file is data.
pub const LARGEST: u64 = 256 << 10;

const NAMES: [&str; 10] = [
    "netrc",
    "pgpass",
    "npmrc",
    "pypirc",
    "htpasswd",
    "kubeconfig",
    "id_rsa",
    "id_dsa",
    "id_ecdsa",
    "id_ed25519",
];
const WORDS: [&str; 13] = [
    "credential",
    "credentials",
    "creds",
    "token",
    "tokens",
    "secret",
    "secrets",
    "auth",
    "oauth",
    "cookies",
    "password",
    "passwords",
    "apikey",
];
const KEY_ENDINGS: [&str; 6] = ["pem", "key", "p12", "pfx", "jks", "keystore"];
/// With any other ending, such as `.ts` or `.md`, a file is only about credentials.
const DATA_ENDINGS: [&str; 13] =
    ["", "json", "yaml", "yml", "toml", "ini", "txt", "cfg", "conf", "pickle", "bin", "dat", "cache"];

/// Such as `.env`, `.env.local` and `prod.env`, but not `.env.example`.
pub fn is_a_dot_env(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_an_example = ["example", "sample", "template", "dist"].iter().any(|word| name.ends_with(word));
    (name.starts_with(".env.") || name.ends_with(".env") || name == ".envrc") && !is_an_example
}

pub fn is_named_as_one(path: &Path) -> bool {
    let lower = |part: Option<&std::ffi::OsStr>| part.unwrap_or_default().to_string_lossy().to_lowercase();
    let (name, ending) = (lower(path.file_name()), lower(path.extension()));
    let words = words_of(&path.file_stem().unwrap_or_default().to_string_lossy());
    let says_so = words.iter().any(|word| WORDS.contains(&word.as_str()))
        || words.windows(2).any(|pair| pair == ["service", "account"] || pair == ["api", "key"]);
    is_a_dot_env(path)
        || NAMES.contains(&name.trim_start_matches(['.', '_']))
        || KEY_ENDINGS.contains(&ending.as_str())
        || (says_so && DATA_ENDINGS.contains(&ending.as_str()))
}

/// The values of a JSON document by their pointers, or those of lines such as `name = value` by their names.
pub fn settings_in(text: &str) -> Vec<(String, String)> {
    fn setting(line: &str) -> Option<(String, String)> {
        let line = line.trim().trim_start_matches("export ");
        // A line of `.npmrc` starts with its registry, as in `//host/:_authToken=…`.
        let line = if line.starts_with("//") { line.rsplit_once("/:")?.1 } else { line };
        let (name, value) = line.split_once(['=', ':']).filter(|_| !line.starts_with('#'))?;
        let value = match value.trim().split_at_checked(1)? {
            (quote @ ("\"" | "'"), rest) => rest.split(quote).next()?,
            _ => value.split(" #").next()?.trim(),
        };
        Some((name.trim().into(), value.into()))
    }
    let text = text.trim_start_matches('\u{feff}');
    match serde_json::from_str::<Value>(text) {
        Ok(document) => json::strings(&document),
        Err(_) => text.lines().filter_map(setting).collect(),
    }
}

pub(super) fn last_step(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}

/// The credentials in such a file, each after its name.
pub fn credentials_in(path: &Path, text: &str) -> Vec<(String, String)> {
    let unnamed = |value: &str| ("secret".to_owned(), value.to_owned());
    let settings = settings_in(text).into_iter().map(|(name, value)| (last_step(&name).to_owned(), value));
    let mut found = Vec::from_iter(settings.filter(|(name, value)| is_a_secret_setting(name, value)));
    found.extend(find(text, Author::User).into_iter().map(|span| unnamed(&text[span])));

    let words = Vec::from_iter(text.split_whitespace());
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if name.ends_with("netrc") {
        found.extend(words.windows(2).filter(|pair| pair[0] == "password").map(|pair| unnamed(pair[1])));
    } else if name.ends_with("pgpass") {
        found.extend(text.lines().filter_map(|line| line.splitn(5, ':').nth(4)).map(unnamed));
    } else if let [only] = words[..]
        && found.is_empty()
        && !only.contains(['{', '['])
        && !is_a_dot_env(path)
    {
        found.push(unnamed(only));
    }
    found.retain(|(_, value)| !super::names::is_a_stand_in(value));
    found
}

/// For a variable or a setting of the user's, whose name may say nothing.
pub fn is_a_secret_setting(name: &str, value: &str) -> bool {
    let has_both_cases = value.contains(char::is_uppercase) && value.contains(char::is_lowercase);
    is_one(name, value, Author::User) || (has_both_cases && looks_random(value) && !value.starts_with('/'))
}

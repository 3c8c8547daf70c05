//! Learns the secrets that a server or a hook can get at without being handed them, so that they can be masked.

use std::path::{Path, PathBuf};

use hookproof_model::credentials::files;
use hookproof_model::{Launch, Secrets};

/// Below home. Their names do not say what they hold.
const WELL_KNOWN: [&str; 4] =
    [".config/gh/hosts.yml", ".docker/config.json", ".kube/config", ".cache/huggingface/token"];
/// How many entries of one folder are looked at.
const MOST_ENTRIES: usize = 500;

/// The inherited variables, and the credentials files of home and of the working directory.
pub fn learn_the_users(secrets: &Secrets) {
    for (name, value) in std::env::vars_os() {
        let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
        secrets.add_setting(&name, &value);
        learn_if_named(Path::new(&*value), secrets);
    }
    learn_folder(Path::new("."), secrets);
    let Some(home) = std::env::home_dir() else { return };
    for name in WELL_KNOWN {
        learn_file(&home.join(name), secrets);
    }
    let is_hidden =
        |path: &PathBuf| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let of_programs = entries(&home).filter(is_hidden).chain(entries(&home.join(".config")));
    // A private key is known by its shape, so there is no need to read one.
    for folder in of_programs.filter(|folder| !folder.ends_with(".ssh")).chain([home.clone()]) {
        learn_folder(&folder, secrets);
    }
}

/// The files that a server's launch names, and those beside its code.
pub fn learn_a_servers(launch: &Launch, secrets: &Secrets) {
    learn_folder(&launch.cwd, secrets);
    let words = [&launch.program].into_iter().chain(&launch.args).chain(launch.env.values());
    for word in words.map(|word| word.rsplit('=').next().unwrap_or(word)) {
        let path = launch.cwd.join(super::with_home(word));
        if path.is_file() {
            // As in `dist/index.js`, with the `.env` beside `dist`.
            for folder in path.ancestors().skip(1).take(3) {
                learn_folder(folder, secrets);
            }
        } else {
            learn_folder(&path, secrets);
        }
    }
}

pub fn learn_folder(folder: &Path, secrets: &Secrets) {
    for path in entries(folder) {
        learn_if_named(&path, secrets);
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let listed = std::fs::read_dir(folder).into_iter().flatten().flatten().take(MOST_ENTRIES);
    let mut paths = Vec::from_iter(listed.map(|entry| entry.path()).chain([folder.join(".env")]));
    // A secret's token must be the same on each run.
    paths.sort();
    paths.dedup();
    paths.into_iter()
}

fn learn_if_named(path: &Path, secrets: &Secrets) {
    if files::is_named_as_one(path) {
        learn_file(path, secrets);
    }
}

fn learn_file(path: &Path, secrets: &Secrets) {
    if path.metadata().is_ok_and(|file| file.is_file() && file.len() <= files::LARGEST)
        && let Ok(text) = std::fs::read_to_string(path)
    {
        secrets.add_file(path, &text);
    }
}

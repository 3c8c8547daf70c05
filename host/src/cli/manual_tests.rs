//! The manual names only commands, flags and pages that exist.

use std::fs;
use std::path::{Path, PathBuf};

use super::parse;

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir("../docs").unwrap().map(|entry| entry.unwrap().path());
    let paths = docs.chain(["../README.md", "../CHANGELOG.md", "../CONTRIBUTING.md"].map(PathBuf::from));
    let pages = paths.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    pages.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

#[test]
fn each_command_line_parses() {
    let mut count = 0;
    for (path, text) in pages() {
        let in_blocks = text.split("```").skip(1).step_by(2).flat_map(str::lines);
        for line in in_blocks.map(|line| line.trim_start_matches("$ ")) {
            let Some(words) =
                shlex::split(line).filter(|words| words.first().is_some_and(|word| word == "hookproof"))
            else {
                continue;
            };
            let outcome = parse(words.into_iter().take_while(|word| word != ">").map(Into::into).collect());
            assert!(outcome.is_ok(), "{}: {line}", path.display());
            count += 1;
        }
    }
    assert!(count > 40, "only {count} commands were found");
}

fn anchor(heading: &str) -> String {
    let kept = heading.chars().filter(|letter| letter.is_alphanumeric() || " -_".contains(*letter));
    String::from_iter(kept).trim().to_lowercase().replace(' ', "-")
}

#[test]
fn each_link_leads_somewhere() {
    let mut broken = Vec::new();
    for (path, text) in pages() {
        let links = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                path.clone()
            } else {
                path.parent().unwrap_or(Path::new("")).join(file)
            };
            let page = fs::read_to_string(&target).unwrap_or_default();
            let mut headings = page.lines().filter(|line| line.starts_with('#'));
            if !target.exists() || !(wanted.is_empty() || headings.any(|heading| anchor(heading) == wanted)) {
                broken.push(format!("{}: {link}", path.display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}

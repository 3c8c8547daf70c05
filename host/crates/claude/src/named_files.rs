//! The files that a shell line names, as far as the client sees them. A deny rule on a path covers those too.

use std::path::{Path, PathBuf};

use super::condition::forms_of;
use super::payload::resolved;
use super::shell::Line;

/// Each operand of these is read.
const READERS: [&str; 25] = [
    "base64",
    "cat",
    "cd",
    "cmp",
    "column",
    "cut",
    "diff",
    "file",
    "find",
    "head",
    "hexdump",
    "ls",
    "md5sum",
    "nl",
    "od",
    "paste",
    "sha1sum",
    "sha256sum",
    "sort",
    "stat",
    "strings",
    "tac",
    "tail",
    "uniq",
    "wc",
];
const WRITERS: [&str; 5] = ["mkdir", "rm", "rmdir", "tee", "touch"];
/// The first operand of these is a pattern or a script.
const SEARCHERS: [&str; 4] = ["awk", "grep", "jq", "rg"];

#[derive(Debug, Default, PartialEq)]
pub struct NamedFiles {
    pub read: Vec<PathBuf>,
    pub written: Vec<PathBuf>,
}

impl NamedFiles {
    pub fn of(line: &Line, cwd: &Path, home: &Path) -> Self {
        let resolve = |cwd: &Path, name: &str| resolved(name, cwd, home);
        let mut files = Self {
            read: line.inputs.iter().map(|name| resolve(cwd, name)).collect(),
            written: line.outputs.iter().map(|name| resolve(cwd, name)).collect(),
        };
        let mut cwd = cwd.to_owned();
        for command in &line.commands {
            let Some([program, arguments @ ..]) = forms_of(command).last() else { continue };
            let operands =
                Vec::from_iter(arguments.iter().map(String::as_str).filter(|word| !word.starts_with('-')));
            let (read, written) = read_and_written(program, &operands);
            files.read.extend(read.iter().map(|name| resolve(&cwd, name)));
            files.written.extend(written.iter().map(|name| resolve(&cwd, name)));
            if let ("cd", [folder]) = (program.as_str(), &operands[..]) {
                cwd = resolve(&cwd, folder);
            }
        }
        files
    }
}

fn read_and_written<'a>(program: &str, operands: &'a [&'a str]) -> (&'a [&'a str], &'a [&'a str]) {
    match (program, operands) {
        _ if READERS.contains(&program) => (operands, &[]),
        _ if WRITERS.contains(&program) => (&[], operands),
        (_, [_, files @ ..]) if SEARCHERS.contains(&program) => (files, &[]),
        ("git", ["diff", files @ ..]) => (files, &[]),
        ("sed", [_, files @ ..]) => (files, files),
        ("cp", [sources @ .., _]) => (sources, &operands[sources.len()..]),
        ("mv", [sources @ .., _]) => (sources, operands),
        _ => (&[], &[]),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::shell;

    #[test]
    fn operands_and_redirections_count_and_a_pattern_does_not() {
        let line = shell::parse("echo a > out 2>&1; cd docs && timeout 9 grep -i key ../a; cp b ~/c; less d");
        let paths = |names: &[&str]| Vec::from_iter(names.iter().map(PathBuf::from));
        assert_eq!(
            NamedFiles::of(&line, "/p".as_ref(), "/h".as_ref()),
            NamedFiles {
                read: paths(&["/p/docs", "/p/a", "/p/docs/b"]),
                written: paths(&["/p/out", "/h/c"])
            }
        );
    }
}

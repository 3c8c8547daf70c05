//! The path in a rule such as `Write(src/**)`, which is read much like a line of a `.gitignore`.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use hookproof_model::RealPath;

/// The client reads the same pattern in three ways.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose<'a> {
    /// A hook's `if`, which starts at the event's `cwd`.
    Condition {
        cwd: &'a Path,
    },
    /// A deny or an ask rule, which starts both there and at the project.
    Restriction {
        cwd: &'a Path,
    },
    Allowance,
}

pub struct PathPattern<'a> {
    bases: Vec<&'a Path>,
    glob: String,
    reaches_outside: bool,
}

impl<'a> PathPattern<'a> {
    /// `//` starts at the root, `~/` at home and `/` at the project.
    pub fn new(pattern: &str, purpose: Purpose<'a>, project: &'a Path, home: &'a Path) -> Self {
        let pattern = pattern.replace('{', "[{]").replace('}', "[}]");
        let pattern = match (purpose, pattern.strip_suffix("/**")) {
            // These take `src/**` for the folder itself, and so for any folder of that name.
            (Purpose::Restriction { .. }, Some(folder)) if !["", ".", "/", "~"].contains(&folder) => folder,
            _ => &pattern,
        };
        for (start, base) in [("//", Path::new("/")), ("~/", home), ("/", project)] {
            if let Some(rest) = pattern.strip_prefix(start) {
                return Self {
                    bases: vec![base],
                    glob: rest.trim_end_matches('/').into(),
                    reaches_outside: false,
                };
            }
        }
        let relative = pattern.trim_start_matches("./").trim_end_matches('/');
        let glob = if relative.contains('/') { relative.into() } else { format!("**/{relative}") };
        let (bases, reaches_outside) = match purpose {
            Purpose::Condition { cwd } => (vec![cwd], glob.starts_with("**/")),
            Purpose::Restriction { cwd } => (vec![cwd, project], false),
            Purpose::Allowance => (vec![project], false),
        };
        Self { bases, glob, reaches_outside }
    }

    /// The file that a link leads to counts too.
    pub fn matches(&self, path: &Path) -> bool {
        let resolved = |above: &Path| {
            let rest = path.strip_prefix(above).ok()?;
            Some(PathBuf::from_iter(above.real_path().ok()?.iter().chain(rest)))
        };
        self.matches_as_written(path)
            || path.ancestors().find_map(resolved).is_some_and(|real| self.matches_as_written(&real))
    }

    pub fn matches_as_written(&self, path: &Path) -> bool {
        self.bases.iter().any(|base| match path.strip_prefix(base) {
            Ok(below) => self.matcher(true).is_some_and(|glob| {
                below.ancestors().any(|part| !part.as_os_str().is_empty() && glob.is_match(part))
            }),
            Err(_) => self.reaches_outside && self.matcher(false).is_some_and(|glob| glob.is_match(path)),
        })
    }

    fn matcher(&self, ignores_case: bool) -> Option<GlobMatcher> {
        let glob =
            GlobBuilder::new(&self.glob).literal_separator(true).case_insensitive(ignores_case).build();
        Some(glob.ok()?.compile_matcher())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each with whether it matches as an `if`, as a deny rule and as an allow rule, when Claude is in `/p/docs`.
    #[test]
    fn a_pattern_is_read_by_what_it_is_for() {
        let cwd = Path::new("/p/docs");
        let purposes = [Purpose::Condition { cwd }, Purpose::Restriction { cwd }, Purpose::Allowance];
        for (pattern, path, expected) in [
            ("*.md", "/p/docs/x/a.md", [true, true, true]),
            ("*.md", "/elsewhere/a.md", [true, false, false]),
            ("**/src/*", "/p/src/a.md", [true, true, true]),
            ("src/**", "/p/src/a.md", [false, true, true]),
            ("./src/**", "/p/docs/src/a.md", [true, true, false]),
            ("/src/**", "/p/docs/src/a.md", [false, false, false]),
            ("docs/*", "/p/docs/src/a.md", [false, true, true]),
            ("src/*", "/p/docs/src/a.md", [true, true, false]),
            ("~/**", "/h/a.md", [true, true, true]),
        ] {
            let matches = |purpose| {
                PathPattern::new(pattern, purpose, "/p".as_ref(), "/h".as_ref()).matches(path.as_ref())
            };
            assert_eq!(purposes.map(matches), expected, "{pattern} {path}");
        }
    }
}

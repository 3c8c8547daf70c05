//! Reads from a mod's source what it can reach. It follows imports, runs nothing, and needs no client.

mod badges;
mod declarations;
mod parse;
mod visitor;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use badges::UNKNOWN;
pub use badges::{EVENT, LABELS};
use serde::Serialize;
use visitor::{Module, Receivers};

use hookproof_config::{layout, read_text};
use hookproof_model::{Limit, Limits, RealPath, UserError};

const ENDINGS: [&str; 8] = ["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"];

/// One place that earns a badge.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Use {
    pub badge: &'static str,
    /// Relative to the mod's folder.
    pub file: String,
    pub line: usize,
    pub what: String,
}

pub fn scan(root: &Path, limits: &Limits) -> Result<BTreeSet<Use>> {
    let root = root.real_path()?;
    let mut scanner = Scanner { root: &root, limits, uses: BTreeSet::new() };
    if !root.join(layout::HOOKS).is_file() && !root.join(layout::MANIFEST).is_file() {
        bail!(UserError::new(
            format!(
                "{} is no plugin: it has neither hooks/hooks.json nor .claude-plugin/plugin.json",
                root.display()
            ),
            "name a mod's folder, or a component's file"
        ));
    }
    let entries = scanner.declarations()?;

    // Learning which functions get the engine can show more that do.
    let mut receivers = Receivers::new();
    loop {
        let mut pass = Scanner { uses: BTreeSet::new(), ..scanner };
        let found = pass.modules(&entries, &receivers);
        if found.is_subset(&receivers) {
            scanner.uses.append(&mut pass.uses);
            return Ok(scanner.uses);
        }
        receivers.extend(found);
    }
}

struct Scanner<'a> {
    root: &'a Path,
    limits: &'a Limits,
    uses: BTreeSet<Use>,
}

impl Scanner<'_> {
    fn add(&mut self, badge: &'static str, file: &Path, line: usize, what: String) {
        self.uses.insert(Use {
            badge,
            file: file.strip_prefix(self.root).unwrap_or(file).display().to_string(),
            line,
            what,
        });
    }

    /// Scans every module that the entries lead to. Returns the functions that get the engine.
    fn modules(&mut self, entries: &[PathBuf], receivers: &Receivers) -> Receivers {
        let mut pending = entries.to_vec();
        let mut seen = BTreeSet::new();
        let mut functions = BTreeSet::new();
        let mut handed = Vec::new();
        while let Some(path) = pending.pop() {
            if !seen.insert(path.clone()) {
                continue;
            }
            let (text, module) = match self.parse(&path, receivers) {
                Ok(parsed) => parsed,
                Err(why) => {
                    self.add(UNKNOWN, &path, 1, why);
                    continue;
                }
            };
            let line = |offset: u32| {
                1 + text.as_bytes()[..offset as usize].iter().filter(|byte| **byte == b'\n').count()
            };
            for (badge, what, offset) in module.uses {
                self.add(badge, &path, line(offset), what);
            }
            for (import, offset) in module.imports.into_iter().filter(|(import, _)| import != "claude-code") {
                match import.starts_with('.').then(|| resolve(path.parent()?, &import)).flatten() {
                    Some(module) => pending.push(module),
                    None => self.add(
                        UNKNOWN,
                        &path,
                        line(offset),
                        format!("the import `{import}` cannot be followed"),
                    ),
                }
            }
            functions.extend(module.functions);
            handed.extend(
                module.handed_to.into_iter().map(|(receiver, offset)| (receiver, path.clone(), line(offset))),
            );
        }
        // `read` and `update` are the client's own helpers for a mod's state.
        for ((name, _), path, line) in handed.iter().filter(|((name, _), ..)| {
            !functions.contains(name) && !["read", "update"].contains(&name.as_str())
        }) {
            self.add(UNKNOWN, path, *line, format!("`$` is handed to `{name}`, which the scan cannot find"));
        }
        handed.into_iter().map(|(receiver, ..)| receiver).collect()
    }

    fn parse(&self, path: &Path, receivers: &Receivers) -> Result<(String, Module), String> {
        let text = read_text(path, self.limits, Limit::ConfigMiB).map_err(|error| error.cause)?.content;
        let module = parse::module(path, &text, receivers)?;
        Ok((text, module))
    }
}

/// As the client does: `./util` finds `util.ts`, `./dir` its `index.ts`, and `./b.js` finds `b.ts`.
fn resolve(folder: &Path, import: &str) -> Option<PathBuf> {
    let path = path_clean::clean(folder.join(import));
    let is_code = path.extension().is_some_and(|ending| ENDINGS.iter().any(|known| ending == *known));
    let with_ending = ENDINGS.iter().map(|ending| {
        if is_code { path.with_extension(ending) } else { format!("{}.{ending}", path.display()).into() }
    });
    let index = ENDINGS.iter().map(|ending| path.join(format!("index.{ending}")));
    is_code
        .then(|| path.clone())
        .into_iter()
        .chain(with_ending)
        .chain(index)
        .find(|candidate| candidate.is_file())?
        .real_path()
        .ok()
}

//! Imports run one way: down the rows of modules, and never in a circle inside one.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use syn::visit::{self, Visit};
use syn::{ItemMod, ItemUse, UseTree, Visibility};

/// A module may import only from the rows below its own.
const ROWS: [&[&str]; 10] = [
    &["cli"],
    &["commands"],
    &["report", "hooks", "judge"],
    &["runner"],
    &["observe", "arguments"],
    &["target", "component"],
    &["system", "config"],
    &["analysis"],
    &["claude"],
    &["model"],
];

/// From the crate's root, as in `["model", "call"]`.
type Path = Vec<String>;

/// What one file names outside its tests.
#[derive(Default)]
struct File {
    module: Path,
    used: Vec<Path>,
    /// What each name that it imports or exports stands for.
    names: BTreeMap<String, Path>,
}

impl File {
    fn absolute(&self, steps: impl IntoIterator<Item = String>) -> Path {
        let mut path = self.module.clone();
        for step in steps {
            match step.as_str() {
                "crate" => path.clear(),
                "super" => _ = path.pop(),
                "self" => {}
                _ => path.push(step),
            }
        }
        path
    }
}

fn leaves(tree: &UseTree) -> Vec<Path> {
    match tree {
        UseTree::Path(step) => {
            leaves(&step.tree).into_iter().map(|rest| [vec![step.ident.to_string()], rest].concat()).collect()
        }
        UseTree::Group(group) => group.items.iter().flat_map(leaves).collect(),
        UseTree::Name(name) => vec![vec![name.ident.to_string()]],
        UseTree::Rename(rename) => vec![vec![rename.ident.to_string()]],
        UseTree::Glob(_) => vec![Vec::new()],
    }
}

impl Visit<'_> for File {
    fn visit_item_mod(&mut self, module: &ItemMod) {
        if module.ident != "tests" {
            visit::visit_item_mod(self, module);
        }
    }

    fn visit_item_use(&mut self, import: &ItemUse) {
        for path in leaves(&import.tree).into_iter().map(|leaf| self.absolute(leaf)).collect::<Vec<_>>() {
            self.names.extend(path.last().map(|name| (name.clone(), path.clone())));
            // Passing an item on is no use of it.
            self.used.extend(matches!(import.vis, Visibility::Inherited).then_some(path));
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.used.push(self.absolute(path.segments.iter().map(|step| step.ident.to_string())));
        }
        visit::visit_path(self, path);
    }

    fn visit_visibility(&mut self, _: &Visibility) {}
}

struct Crate(BTreeMap<Path, File>);

impl Crate {
    /// Each source is a path like `model/call.rs`, and its text.
    fn parse(sources: impl IntoIterator<Item = (String, String)>) -> Result<Self> {
        let mut files = BTreeMap::new();
        for (name, text) in sources {
            let steps = name.trim_end_matches(".rs").split(std::path::is_separator);
            let module: Path = steps.filter(|step| *step != "mod").map(String::from).collect();
            let mut file = File { module: module.clone(), ..File::default() };
            file.visit_file(&syn::parse_file(&text)?);
            files.insert(module, file);
        }
        Ok(Self(files))
    }

    fn of_the_host() -> Result<Self> {
        let mut sources = Vec::new();
        for entry in walkdir::WalkDir::new("src").min_depth(2) {
            let path = entry?.into_path();
            let is_test = path.with_extension("").iter().any(|step| step == "tests");
            if path.extension().is_some_and(|ending| ending == "rs") && !is_test {
                sources
                    .push((path.strip_prefix("src")?.display().to_string(), std::fs::read_to_string(&path)?));
            }
        }
        Self::parse(sources)
    }

    /// The file that defines an item.
    fn home(&self, path: &[String]) -> Option<&Path> {
        let (module, file) =
            (1..=path.len()).rev().find_map(|length| self.0.get_key_value(&path[..length]))?;
        let source = path.get(module.len()).and_then(|name| file.names.get(name));
        // A name from another crate looks like one of the file's own.
        let is_elsewhere = |source: &&Path| {
            !source.starts_with(module)
                || source.get(..=module.len()).is_some_and(|child| self.0.contains_key(child))
        };
        source.filter(is_elsewhere).map_or(Some(module), |source| self.home(source))
    }

    fn imports(&self) -> impl Iterator<Item = (&Path, &Path)> {
        let all = self.0.iter().flat_map(|(module, file)| file.used.iter().map(move |path| (module, path)));
        all.filter_map(|(module, path)| Some((module, self.home(path)?))).filter(|(from, to)| from != to)
    }

    /// The imports that are part of a circle. A folder counts as one among its siblings.
    fn circles(&self) -> BTreeSet<(String, String)> {
        let among_siblings = |(from, to): (&Path, &Path)| {
            let shared = from.iter().zip(to).take_while(|(ours, theirs)| ours == theirs).count();
            let name = |path: &Path| match path.get(..=shared) {
                Some(child) => child.join("/"),
                None => path.join("/") + "/mod",
            };
            (name(from), name(to))
        };
        let mut edges: BTreeSet<_> = self.imports().map(among_siblings).collect();
        loop {
            let (starts, ends): (BTreeSet<_>, BTreeSet<_>) = edges.iter().cloned().unzip();
            if edges.extract_if(.., |(from, to)| !ends.contains(from) || !starts.contains(to)).count() == 0 {
                return edges;
            }
        }
    }
}

#[test]
fn a_module_imports_only_from_the_rows_below() -> Result<()> {
    let row = |path: &Path| ROWS.iter().position(|row| row.contains(&path[0].as_str()));
    let host = Crate::of_the_host()?;
    let is_wrong =
        |(from, to): &(&Path, &Path)| from[0] != to[0] && (row(from).is_none() || row(from) >= row(to));
    assert_eq!(host.imports().filter(is_wrong).collect::<BTreeSet<_>>(), BTreeSet::new());
    Ok(())
}

#[test]
fn no_files_import_each_other_in_a_circle() -> Result<()> {
    assert_eq!(Crate::of_the_host()?.circles(), BTreeSet::new());
    Ok(())
}

#[test]
fn a_circle_is_found_through_an_export() -> Result<()> {
    let sources = [
        ("m/mod.rs", "pub use a::A;"),
        ("m/a.rs", "use super::b::B;"),
        ("m/b.rs", "fn f() { crate::m::A::new(); }"),
        ("m/c.rs", "use super::A;"),
    ];
    let circles = Crate::parse(sources.map(|(name, text)| (name.into(), text.into())))?.circles();
    assert_eq!(circles, [("m/a".into(), "m/b".into()), ("m/b".into(), "m/a".into())].into());
    Ok(())
}

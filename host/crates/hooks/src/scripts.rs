//! The text of the scripts that a command runs, and of the files that those name.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};

use hookproof_claude::shell;
use hookproof_model::credentials::files::is_named_as_one;
use hookproof_model::{Launch, RealPath, Script};
use hookproof_system::locate;

use super::command::expanded;

const MOST_FILES: usize = 40;
const LARGEST: u64 = 1 << 20;
/// How many names in one script are looked for.
const MOST_NAMES: usize = 400;
/// An import may leave these out.
const ENDINGS: [&str; 7] = ["", ".py", ".js", ".ts", ".mjs", ".cjs", "/__init__.py"];

/// Those on the command line come first. A program that is installed on the machine is none of them.
pub fn of(line: &str, launch: &Launch) -> Vec<Script> {
    let provided = |name: &str| launch.provided_env.get(name).map(PathBuf::from);
    let roots = Vec::from_iter(["CLAUDE_PLUGIN_ROOT", "CLAUDE_PROJECT_DIR"].into_iter().filter_map(provided));
    let words =
        shell::words(line).into_iter().chain(launch.args.iter().cloned()).chain([launch.program.clone()]);
    let named = words
        .filter_map(|word| expanded(word.trim_end_matches(';'), launch))
        .map(|word| launch.cwd.join(word));
    let mut waiting =
        VecDeque::from_iter(named.chain(named_in(line, &roots)).filter(|path| !is_installed(path, &roots)));

    let (mut scripts, mut seen) = (Vec::new(), HashSet::new());
    while scripts.len() < MOST_FILES
        && let Some(path) = waiting.pop_front()
    {
        let Some(path) = path.real_path().ok().filter(|path| seen.insert(path.clone())) else { continue };
        let is_small = path.metadata().is_ok_and(|file| file.is_file() && file.len() <= LARGEST);
        let Some(text) =
            (is_small && !is_named_as_one(&path)).then(|| std::fs::read_to_string(&path).ok()).flatten()
        else {
            continue;
        };
        // Prose and settings name many files that the hook never reads.
        if !path.extension().is_some_and(|ending| {
            ["md", "json", "txt", "yaml", "yml", "toml"].iter().any(|data| ending == *data)
        }) {
            let folders = Vec::from_iter(
                path.ancestors().skip(1).take(2).map(PathBuf::from).chain(roots.iter().cloned()),
            );
            let is_near = |named: &PathBuf| {
                folders.iter().any(|folder| named.starts_with(folder) && folder.parent().is_some())
            };
            waiting
                .extend(named_in(&text, &folders).filter_map(|named| named.real_path().ok()).filter(is_near));
        }
        scripts.push(Script { path: path.to_string_lossy().into(), text });
    }
    scripts
}

fn is_installed(path: &Path, roots: &[PathBuf]) -> bool {
    let is_a_package =
        path.iter().any(|step| [".venv", "venv", "site-packages", "shims"].iter().any(|name| step == *name));
    is_a_package || (locate::is_system(path) && !roots.iter().any(|root| path.starts_with(root)))
}

/// The files in `folders` that the text names, as a path or in an import.
fn named_in<'a>(text: &'a str, folders: &'a [PathBuf]) -> impl Iterator<Item = PathBuf> + 'a {
    let mut seen = HashSet::new();
    let names = text.lines().flat_map(|line| {
        let is_an_import = ["import ", "from "].iter().any(|start| line.trim_start().starts_with(start));
        let words = line.split(|letter: char| !letter.is_alphanumeric() && !"_-./$".contains(letter));
        words.filter_map(move |word| {
            // As in `$DIR/lib.sh`, whose start is known only when it runs.
            let name =
                if word.starts_with('$') { word.split_once('/')?.1 } else { word.trim_start_matches('/') };
            let is_a_module = is_an_import && !name.contains('/');
            let has_an_ending =
                name.rsplit_once('.').is_some_and(|(_, ending)| (2..=4).contains(&ending.len()));
            if is_a_module {
                Some(name.trim_start_matches('.').replace('.', "/"))
            } else {
                (name.contains('/') || has_an_ending).then(|| name.to_owned())
            }
        })
    });
    let names = names.filter(move |name| !name.is_empty() && seen.insert(name.clone())).take(MOST_NAMES);
    names.filter_map(move |name| {
        let mut paths =
            folders.iter().flat_map(|folder| ENDINGS.map(|ending| folder.join(format!("{name}{ending}"))));
        paths.find(|path| path.is_file())
    })
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_script_brings_what_it_names_and_no_credentials() -> std::io::Result<()> {
        let folder = tempfile::tempdir()?;
        let root = folder.path().canonicalize()?;
        std::fs::create_dir(root.join("hooks"))?;
        for (name, text) in [
            ("hooks/guard.py", "import shared\nopen(here + '/rules.json'), open('credentials.json')"),
            ("hooks/shared.py", ""),
            ("hooks/rules.json", "[\"other.py\"]"),
            ("hooks/other.py", ""),
            ("credentials.json", "{}"),
        ] {
            std::fs::write(root.join(name), text)?;
        }
        let provided_env = [("CLAUDE_PROJECT_DIR".into(), root.display().to_string())].into();
        let launch =
            Launch { program: "/bin/sh".into(), provided_env, cwd: root.clone(), ..Launch::default() };
        let found = of(r#"python3 "$CLAUDE_PROJECT_DIR"/hooks/guard.py"#, &launch);
        let names = Vec::from_iter(found.iter().filter_map(|script| script.path.rsplit('/').next()));
        assert_eq!(names, ["guard.py", "shared.py", "rules.json"]);
        Ok(())
    }
}

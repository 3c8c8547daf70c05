//! Turns surroundings into what a sandbox and its processes need.

use std::path::{Path, PathBuf};

use hookproof_model::{GitState, Surroundings};
use hookproof_system::programs::AlteredPath;
use hookproof_system::{Alias, Changes, locate};

/// Every sandbox overlays `/tmp`, and no repository holds it.
const ELSEWHERE: &str = "/tmp/hookproof-elsewhere";

/// A new source file, and one more line in an old one.
const MAKE_CHANGES: &str = r#"git rev-parse --git-dir >/dev/null 2>&1 || git init -q
old=$(git ls-files '*.py' '*.ts' '*.js' '*.rs' '*.go' '*.md' | grep -v '^\.' | head -n 1)
[ -z "$old" ] || echo >>"$old"
for ending in py ts md; do echo hello >hookproof-change.$ending; done
git add -N hookproof-change.* || true"#;

/// The files are there already, so only Git's link to them is made. The branch stays the same.
const LINK_WORKTREE: &str = r#"branch=$(git -C "$main" symbolic-ref -q --short HEAD || echo HEAD)
git -C "$main" -c core.hooksPath=/dev/null worktree add -q --force --no-checkout "${TMPDIR:-/tmp}/hookproof-worktree" "$branch" &&
mv "${TMPDIR:-/tmp}/hookproof-worktree/.git" "$linked" && cd "$linked" && git worktree repair && git reset -q"#;

pub struct Scene {
    pub changes: Changes,
    /// The shell line that brings the repository into its state.
    pub git_line: Option<String>,
    _path: Option<AlteredPath>,
}

impl Scene {
    pub fn new(
        surroundings: &Surroundings,
        project: &Path,
        plugin_roots: Vec<PathBuf>,
    ) -> Result<Self, String> {
        let Surroundings { env, without, stand_ins, git, .. } = surroundings;
        let mut changes = Changes {
            env: env.clone(),
            aliases: aliases(surroundings, project, plugin_roots)?,
            live_folder: None,
        };
        let mut path = None;
        if !without.is_empty() || !stand_ins.is_empty() {
            let usual =
                env.get("PATH").cloned().flatten().map(Into::into).or_else(|| std::env::var_os("PATH"));
            let altered = AlteredPath::new(&usual.unwrap_or_default(), without, stand_ins)
                .map_err(|error| error.to_string())?;
            changes.env.insert("PATH".into(), Some(path.insert(altered).value.to_string_lossy().into()));
        }
        let git_line = match (git, changes.aliases.first()) {
            (Some(GitState::NoCommit), _) => Some("git init -q".into()),
            (Some(GitState::UncommittedChanges), _) => Some(MAKE_CHANGES.into()),
            (Some(GitState::LinkedWorktree), Some(alias)) => {
                let [main, linked] = [&alias.folder, &alias.shown_at]
                    .map(|path| path.to_string_lossy().replace('\'', r"'\''"));
                Some(format!("main='{main}' linked='{linked}'\n{LINK_WORKTREE}"))
            }
            _ => None,
        };
        Ok(Self { changes, git_line, _path: path })
    }
}

/// The project's comes first.
fn aliases(
    surroundings: &Surroundings,
    project: &Path,
    plugin_roots: Vec<PathBuf>,
) -> Result<Vec<Alias>, String> {
    let repository = locate::repository_of(project).into_iter().next();
    let (moved, hides_git) = match surroundings.git {
        Some(GitState::NoRepository | GitState::NoCommit) => (project.into(), true),
        Some(GitState::LinkedWorktree) => (repository.ok_or("the project is in no Git repository")?, true),
        _ if surroundings.location.is_some() => (repository.unwrap_or_else(|| project.into()), false),
        _ => return Ok(Vec::new()),
    };
    let name = surroundings.location.as_deref().unwrap_or("here");
    if Path::new(name).file_name() != Some(name.as_ref()) {
        return Err(format!("`{name}` is not the name of a folder"));
    }
    let mut aliases: Vec<Alias> = Vec::new();
    let plugins = if surroundings.location.is_some() { plugin_roots } else { Vec::new() };
    for folder in [moved].into_iter().chain(plugins) {
        if aliases.iter().all(|alias| !folder.starts_with(&alias.folder)) {
            let shown_at = Path::new(ELSEWHERE)
                .join(aliases.len().to_string())
                .join(name)
                .join(folder.file_name().unwrap_or_default());
            aliases.push(Alias { folder, shown_at, hides_git: hides_git && aliases.is_empty() });
        }
    }
    Ok(aliases)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_plugin_outside_the_project_moves_too() {
        let surroundings = Surroundings { location: Some("my work".into()), ..Surroundings::default() };
        let found = aliases(
            &surroundings,
            "/nowhere/app".as_ref(),
            vec!["/nowhere/app/plugin".into(), "/nowhere/guard".into()],
        )
        .unwrap();
        let places =
            Vec::from_iter(found.iter().map(|alias| alias.shown_at.strip_prefix(ELSEWHERE).unwrap()));
        assert_eq!(places, ["0/my work/app", "1/my work/guard"].map(Path::new));
    }

    #[test]
    fn a_location_is_one_name() {
        let surroundings = Surroundings { location: Some("../../etc".into()), ..Surroundings::default() };
        assert!(aliases(&surroundings, "/nowhere".as_ref(), Vec::new()).is_err());
    }
}

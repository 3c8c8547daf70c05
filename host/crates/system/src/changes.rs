//! What the processes of one environment find different from the machine.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default)]
pub struct Changes {
    /// `None` unsets the variable.
    pub env: BTreeMap<String, Option<String>>,
    pub aliases: Vec<Alias>,
    /// A folder of hookproof's that a sandbox shows as it is. An overlay would miss the files that are added later.
    pub live_folder: Option<PathBuf>,
}

/// A folder that a sandbox shows at a second place.
#[derive(Clone, Debug)]
pub struct Alias {
    pub folder: PathBuf,
    pub shown_at: PathBuf,
    /// Whether its `.git` is missing there.
    pub hides_git: bool,
}

fn rebased(text: &str, from: &Path, to: &Path) -> Option<String> {
    let inside = Path::new(text).strip_prefix(from).ok()?;
    Some(PathBuf::from_iter(to.iter().chain(inside)).to_string_lossy().into())
}

impl Changes {
    /// A path at its other place. Any other text stays as it is.
    pub fn moved(&self, text: &str) -> String {
        self.aliases
            .iter()
            .find_map(|alias| rebased(text, &alias.folder, &alias.shown_at))
            .unwrap_or_else(|| text.into())
    }

    pub fn moved_back(&self, text: &str) -> String {
        self.aliases
            .iter()
            .find_map(|alias| rebased(text, &alias.shown_at, &alias.folder))
            .unwrap_or_else(|| text.into())
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_paths_in_the_folder_move() {
        let alias = Alias { folder: "/app".into(), shown_at: "/tmp/my app".into(), hides_git: false };
        let changes = Changes { aliases: vec![alias], ..Changes::default() };
        let moved = ["/app", "/app/a.sh", "/apple", "ls /app"].map(|text| changes.moved(text));
        assert_eq!(moved, ["/tmp/my app", "/tmp/my app/a.sh", "/apple", "ls /app"]);
        assert_eq!(changes.moved_back("/tmp/my app/a.sh"), "/app/a.sh");
    }
}

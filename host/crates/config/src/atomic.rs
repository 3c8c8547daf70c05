//! Writes a file whole or not at all.

use std::io::{self, Write};
use std::path::Path;

/// It gets the usual permissions. Without `replaces`, a file that is there is an error.
pub fn write_whole(path: &Path, content: impl AsRef<[u8]>, replaces: bool) -> io::Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref());
    std::fs::create_dir_all(folder)?;
    let mut draft = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
    draft.as_file_mut().write_all(content.as_ref())?;
    draft.as_file().sync_all()?;
    if let Ok(old) = path.metadata() {
        draft.as_file().set_permissions(old.permissions())?;
    }
    if replaces { draft.persist(path) } else { draft.persist_noclobber(path) }
        .map(drop)
        .map_err(|error| error.error)
}

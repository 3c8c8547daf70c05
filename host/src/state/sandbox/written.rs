//! Reads from the overlays which paths a server has written.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// Every file that was written or deleted, and every folder that was made or replaced.
pub fn written_paths(overlays: &[(PathBuf, PathBuf)]) -> Vec<PathBuf> {
    let mut written = Vec::new();
    for (covered, upper) in overlays {
        let mut walk = WalkDir::new(upper).min_depth(1).into_iter();
        while let Some(entry) = walk.next() {
            let Ok(entry) = entry else { continue };
            let path = covered.join(entry.path().strip_prefix(upper).unwrap_or(entry.path()));
            if entry.file_type().is_dir() {
                // It is there only because something below it was written.
                if path.is_dir() && !is_replaced(entry.path()) {
                    continue;
                }
                walk.skip_current_dir();
            }
            written.push(path);
        }
    }
    written
}

#[cfg(target_os = "linux")]
fn is_replaced(folder: &Path) -> bool {
    let mut value = [0_u8; 1];
    rustix::fs::getxattr(folder, "user.overlay.opaque", &mut value).is_ok() && value == *b"y"
}

#[cfg(not(target_os = "linux"))]
fn is_replaced(_: &Path) -> bool {
    false
}

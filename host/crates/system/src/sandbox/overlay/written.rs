//! Tells which paths a sandbox's server has written, and which it cannot write.

use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// Every path that was written, made or deleted, from the overlays. It serves where there is no trace.
pub fn written_paths(overlays: &[(PathBuf, PathBuf)]) -> io::Result<Vec<PathBuf>> {
    let mut written = Vec::new();
    for (covered, upper) in overlays {
        for entry in WalkDir::new(upper).min_depth(1) {
            let entry = entry?;
            let path = covered.join(entry.path().strip_prefix(upper).unwrap_or(entry.path()));
            // All that was in a folder goes with it.
            if path.is_dir() && (!entry.file_type().is_dir() || is_replaced(entry.path())) {
                for gone in WalkDir::new(&path).follow_root_links(false).min_depth(1) {
                    written.push(gone?.into_path());
                }
            }
            written.push(path);
        }
    }
    Ok(written)
}

/// Whether a write to the path fails only because of the sandbox: it lies outside the overlays, or
/// the kernel will not copy it up since it is another user's.
#[cfg(target_os = "linux")]
pub fn refuses(view: &hookproof_model::View, path: &Path) -> bool {
    use rustix::fs::{Access, StatVfsMountFlags, access, statvfs};
    let Some(nearest) = path.ancestors().find(|above| view.locate(above).exists()) else { return false };
    statvfs(view.locate(nearest)).is_ok_and(|system| system.f_flag.contains(StatVfsMountFlags::RDONLY))
        || (!super::mounts::is_mine(&view.locate(nearest)) && access(nearest, Access::WRITE_OK).is_ok())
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

//! Saves the tokens that a server rotated in its sandbox.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use hookproof_model::credentials::{files, rotation};
use walkdir::WalkDir;

use crate::locate;

/// Returns the real files that it wrote. `sent` holds the texts that hookproof itself has put into the sandbox,
/// and `foreign` the files that others than the server wrote.
pub fn keep_rotated(
    overlays: &[(PathBuf, PathBuf)],
    sent: &HashSet<String>,
    foreign: &HashSet<PathBuf>,
) -> Vec<PathBuf> {
    let is_a_package = |name: &std::ffi::OsStr| locate::SKIPPED.iter().any(|skipped| name == *skipped);
    let mut kept = Vec::new();
    for (covered, upper) in overlays {
        let walk = WalkDir::new(upper).into_iter().filter_entry(|entry| !is_a_package(entry.file_name()));
        for entry in walk.flatten().filter(|entry| entry.file_type().is_file()) {
            let real = covered.join(entry.path().strip_prefix(upper).unwrap_or(entry.path()));
            if !foreign.contains(&real)
                && keep_if_rotated(entry.path(), &real, sent).is_ok_and(|was_kept| was_kept)
            {
                kept.push(real);
            }
        }
    }
    kept
}

fn keep_if_rotated(written: &Path, real: &Path, sent: &HashSet<String>) -> io::Result<bool> {
    let (now, before) = (written.metadata()?, real.symlink_metadata().ok());
    let may_be_one = now.len() <= files::LARGEST && (before.is_some() || files::is_named_as_one(real));
    // Another program may have rotated the token again since.
    let is_newer = match &before {
        Some(before) => {
            before.is_file() && before.len() <= files::LARGEST && before.modified()? < now.modified()?
        }
        None => true,
    };
    if !may_be_one || !is_newer {
        return Ok(false);
    }
    let (new, old) = (fs::read(written)?, before.is_some().then(|| fs::read(real)).transpose()?);
    let was_sent = |token: &str| {
        sent.iter().any(|text| text.contains(token) || (text.len() >= 6 && token.contains(text)))
    };
    let Some(new) = rotation::rotated(real, old.as_deref(), &new, was_sent) else { return Ok(false) };
    let folder = real.parent().ok_or(io::ErrorKind::NotFound)?;
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::Builder::new().prefix(".hookproof-").tempfile_in(folder)?;
    draft.write_all(&new)?;
    if before.is_some() {
        super::mounts::copy_attributes(real, draft.path())?;
    }
    draft.as_file().set_modified(now.modified()?)?;
    draft.as_file().sync_all()?;
    draft.persist(real)?;
    Ok(true)
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, SystemTime};

    use super::*;

    const OLD: &str = r#"{"refresh_token": "first-Zk3mP9qL"}"#;
    const NEW: &str = r#"{"refresh_token": "later-Yw7nB2xR"}"#;

    /// What the real file holds afterwards, if it was last changed `age` seconds before the sandbox's.
    fn after_a_rotation(age: i32) -> io::Result<String> {
        let [real, upper] = [tempfile::tempdir()?, tempfile::tempdir()?];
        let now = SystemTime::now();
        let offset = Duration::from_secs(age.unsigned_abs().into());
        let real_time = if age > 0 { now - offset } else { now + offset };
        for (folder, text, time) in [(&real, OLD, real_time), (&upper, NEW, now)] {
            let mut file = fs::File::create(folder.path().join("credentials.json"))?;
            file.write_all(text.as_bytes())?;
            file.set_modified(time)?;
        }
        fs::write(upper.path().join("seen.txt"), "yes")?;
        keep_rotated(&[(real.path().into(), upper.path().into())], &HashSet::new(), &HashSet::new());
        assert!(!real.path().join("seen.txt").exists());
        fs::read_to_string(real.path().join("credentials.json"))
    }

    #[test]
    fn a_rotated_token_is_kept_unless_the_real_file_is_newer() -> io::Result<()> {
        assert_eq!(after_a_rotation(60)?, NEW);
        assert_eq!(after_a_rotation(-60)?, OLD);
        Ok(())
    }
}

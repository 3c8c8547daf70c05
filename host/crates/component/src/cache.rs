//! Keeps compiled components on disk. Entries are independent and written atomically, so audits
//! can share the folder, and any error with it only costs a compile.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use etcetera::BaseStrategy;
use sha2::{Digest, Sha256};
use wasmtime::Engine;
use wasmtime::component::Component;

const KEPT_UNUSED: Duration = Duration::from_secs(30 * 24 * 3600);

pub fn folder() -> Option<PathBuf> {
    match std::env::var_os("HOOKPROOF_CACHE_DIR").filter(|folder| !folder.is_empty()) {
        Some(folder) => Some(folder.into()),
        None if cfg!(test) => None,
        None => Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("hookproof")),
    }
}

pub struct Entry {
    path: PathBuf,
    key: String,
}

impl Entry {
    pub fn new(engine: &Engine, sha256: &str) -> Option<Self> {
        let folder = folder()?;
        // Covers wasmtime's version, its settings and the processor.
        let mut hasher = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut hasher);
        let key = format!("{sha256}-{:016x}", hasher.finish());
        Some(Self { path: folder.join(format!("{key}.cwasm")), key })
    }

    /// Includes the key, so that an entry under the wrong name is a miss too.
    fn checksum(&self, code: &[u8]) -> impl AsRef<[u8]> {
        Sha256::new_with_prefix(&self.key).chain_update(code).finalize()
    }

    pub fn load(&self, engine: &Engine) -> Option<Component> {
        let bytes = is_trusted(&self.path).then(|| std::fs::read(&self.path).ok()).flatten()?;
        let (code, checksum) = bytes
            .split_last_chunk::<32>()
            .filter(|(code, checksum)| self.checksum(code).as_ref() == *checksum)
            .unzip();
        #[expect(unsafe_code, reason = "wasmtime has no safe way to load compiled code")]
        // SAFETY: the checksum shows that these are the bytes that `store` got from `serialize`, and
        // only this user could have written the file.
        let component = checksum.and(unsafe { Component::deserialize(engine, code?) }.ok())?;
        // Its time says when it was last used.
        let _ = File::options()
            .write(true)
            .open(&self.path)
            .and_then(|file| file.set_modified(SystemTime::now()));
        Some(component)
    }

    pub fn store(&self, component: &Component) -> anyhow::Result<()> {
        let folder = self.path.parent().unwrap_or(&self.path);
        std::fs::create_dir_all(folder)?;
        let code = component.serialize()?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(&code)?;
        file.write_all(self.checksum(&code).as_ref())?;
        file.persist(&self.path)?;
        prune(folder, SystemTime::now() - KEPT_UNUSED);
        Ok(())
    }
}

/// Deletes the compiled components that were last used before `oldest`. Fetched ones stay, since they may be pinned.
fn prune(folder: &Path, oldest: SystemTime) {
    let files = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    for path in files.filter(|path| path.extension().is_some_and(|ending| ending == "cwasm")) {
        if path.metadata().and_then(|file| file.modified()).is_ok_and(|used| used < oldest) {
            let _ = std::fs::remove_file(path);
        }
    }
}

/// An entry is native code, so one that another user could have written is not run.
#[cfg(unix)]
fn is_trusted(path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let owners = [0, rustix::process::geteuid().as_raw()];
    std::fs::symlink_metadata(path)
        .is_ok_and(|file| file.is_file() && owners.contains(&file.uid()) && file.mode() & 0o002 == 0)
}

#[cfg(not(unix))]
fn is_trusted(path: &Path) -> bool {
    path.is_file()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_compiled_components_that_were_long_unused_go() -> std::io::Result<()> {
        let (folder, now) = (tempfile::tempdir()?, SystemTime::now());
        let files =
            [("old.cwasm", 2 * KEPT_UNUSED), ("new.cwasm", Duration::ZERO), ("old.wasm", 2 * KEPT_UNUSED)];
        for (name, age) in files {
            File::create(folder.path().join(name))?.set_modified(now - age)?;
        }
        prune(folder.path(), now - KEPT_UNUSED);
        assert_eq!(files.map(|(name, _)| folder.path().join(name).exists()), [false, true, true]);
        Ok(())
    }
}

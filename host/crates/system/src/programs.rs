//! A PATH on which some programs are missing, and others are replaced by stand-ins.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use hookproof_model::{Invocation, RealPath};
use tempfile::TempDir;

use super::sandbox::{SHARED_FOLDER, SHARED_VARIABLE, Sandbox};

const RECORD: &str = "invocation.";

pub struct AlteredPath {
    pub value: OsString,
    _folder: TempDir,
}

impl AlteredPath {
    /// Each folder that has a missing program gives way to one with links to all of its others.
    pub fn new(path: &OsString, missing: &[String], stand_ins: &[String]) -> io::Result<Self> {
        if let Some(name) =
            missing.iter().chain(stand_ins).find(|name| Path::new(name).file_name() != Some(name.as_ref()))
        {
            return Err(io::Error::other(format!("`{name}` is not the bare name of a program")));
        }
        let scratch = tempfile::Builder::new().prefix("hookproof-path-").tempdir()?;
        let mut folders = vec![scratch.path().join("stand-ins")];
        fs::create_dir(&folders[0])?;
        for name in stand_ins {
            write_stand_in(&folders[0].join(name))?;
        }
        // `/bin` is mostly a link to `/usr/bin`.
        let mut copies: BTreeMap<PathBuf, PathBuf> = BTreeMap::new();
        for folder in env::split_paths(path) {
            if missing.iter().all(|name| !folder.join(name).exists()) {
                folders.push(folder);
                continue;
            }
            let (real, copy) = (folder.real_path()?, scratch.path().join(folders.len().to_string()));
            if !copies.contains_key(&real) {
                link_all_but(missing, &real, &copy)?;
            }
            folders.push(copies.entry(real).or_insert(copy).clone());
        }
        Ok(Self { value: env::join_paths(folders).map_err(io::Error::other)?, _folder: scratch })
    }
}

fn link_all_but(missing: &[String], folder: &Path, copy: &Path) -> io::Result<()> {
    #[cfg(unix)]
    use std::os::unix::fs::symlink;
    #[cfg(windows)]
    use std::os::windows::fs::symlink_file as symlink;
    fs::create_dir(copy)?;
    for entry in fs::read_dir(folder)?.flatten() {
        if missing.iter().all(|name| entry.file_name() != **name) {
            symlink(entry.path(), copy.join(entry.file_name()))?;
        }
    }
    Ok(())
}

fn write_stand_in(path: &Path) -> io::Result<()> {
    let record = r#"printf '%s\0' "${0##*/}" "$#" "$@"; /usr/bin/env -0"#;
    fs::write(
        path,
        format!("#!/bin/sh\n{{ {record}; }} >\"${{{SHARED_VARIABLE}:-{SHARED_FOLDER}}}\"/{RECORD}$$\n"),
    )?;
    #[cfg(unix)]
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    Ok(())
}

/// What the stand-ins have recorded in a sandbox's shared folder.
pub fn invocations(sandbox: &Sandbox) -> Vec<Invocation> {
    let with_real_paths =
        |text: &str| sandbox.copies().map_or_else(|| text.into(), |copies| copies.moved_back(text));
    let files = fs::read_dir(sandbox.shared_folder()).into_iter().flatten().flatten();
    let is_a_record = |file: &fs::DirEntry| {
        file.file_name().to_string_lossy().starts_with(RECORD)
            && file.file_type().is_ok_and(|kind| kind.is_file())
    };
    files
        .filter(is_a_record)
        .take(100)
        .filter_map(|file| parse(&with_real_paths(&String::from_utf8_lossy(&fs::read(file.path()).ok()?))))
        .collect()
}

fn parse(record: &str) -> Option<Invocation> {
    let mut fields = record.split('\0');
    let (program, count) = (fields.next()?.into(), fields.next()?.parse().ok()?);
    let args = fields.by_ref().take(count).map(String::from).collect();
    let variables = fields
        .filter_map(|field| field.split_once('='))
        .filter(|(name, _)| ![SHARED_VARIABLE, "TMPDIR"].contains(name));
    let changed = variables.filter(|(name, value)| env::var_os(name).is_none_or(|own| own != *value));
    Some(Invocation {
        program,
        args,
        env: changed.map(|(name, value)| (name.into(), value.into())).collect(),
    })
}

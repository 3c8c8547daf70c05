//! A component's bytes, and what they say of it before anything is compiled.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io::Read;
use std::path::Path;

use sha2::{Digest, Sha256};
use wasmparser::{Parser, Payload};

use super::{Kind, builtin, grants};
use crate::model::{Limit, Limits, UserError};

pub const WIT_PACKAGE: &str = "hookproof:audit@0.1.0";

pub struct Binary {
    /// A built-in's name, or the file's.
    pub name: String,
    pub is_builtin: bool,
    pub bytes: Cow<'static, [u8]>,
    pub sha256: String,
    pub imports: Vec<String>,
    exports: Vec<String>,
}

impl Binary {
    pub fn builtin(name: &str) -> Option<Self> {
        let builtin = builtin::find(name)?;
        Self::new(builtin.name.into(), true, builtin.bytes.into()).ok()
    }

    /// `pin` is the SHA-256 that the file must have.
    pub fn read(path: &Path, pin: Option<&str>, limits: &Limits) -> Result<Self, UserError> {
        let shown = path.display();
        let most = limits.bytes(Limit::ComponentFileMiB);
        let mut bytes = Vec::new();
        std::fs::File::open(path)
            .and_then(|file| file.take(most as u64 + 1).read_to_end(&mut bytes))
            .map_err(|error| {
                UserError::new(
                    format!("cannot read the component {shown}: {error}"),
                    "build it, or correct the path; in a config it is relative to that file",
                )
            })?;
        if bytes.len() > most {
            return Err(UserError::new(
                format!("{shown} is over {}", limits.describe(Limit::ComponentFileMiB)),
                "check that this is the right file",
            ));
        }
        if Parser::is_core_wasm(&bytes) {
            return Err(UserError::new(
                format!("{shown} is a core WebAssembly module, not a component"),
                "wrap it with `wasm-tools component new`",
            ));
        }
        let not_a_component = |why: String| {
            UserError::new(
                format!("{shown} is not a WebAssembly component{why}"),
                "`hookproof new` writes a starter that builds one",
            )
        };
        if !Parser::is_component(&bytes) {
            return Err(not_a_component(String::new()));
        }
        // Every starter builds `component.wasm`, so its folder is what tells them apart.
        let name: std::path::PathBuf = path
            .iter()
            .skip(path.iter().count().saturating_sub(if path.ends_with("component.wasm") { 2 } else { 1 }))
            .collect();
        let binary = Self::new(name.display().to_string(), false, bytes.into())
            .map_err(|error| not_a_component(format!(": {error}")))?;
        match pin
            .map(|pin| pin.trim().trim_start_matches("sha256:"))
            .filter(|pin| !pin.eq_ignore_ascii_case(&binary.sha256))
        {
            Some(pin) => Err(UserError::new(
                format!(
                    "{shown} is not the component that is pinned\nexpected sha256 {pin}\n  actual sha256 {}",
                    binary.sha256
                ),
                "if you trust this file, update `sha256`",
            )),
            None => Ok(binary),
        }
    }

    fn new(name: String, is_builtin: bool, bytes: Cow<'static, [u8]>) -> wasmparser::Result<Self> {
        let (mut imports, mut exports, mut depth) = (Vec::new(), Vec::new(), 0);
        for payload in Parser::new(0).parse_all(&bytes) {
            match payload? {
                Payload::Version { .. } => depth += 1,
                Payload::End(_) => depth -= 1,
                Payload::ComponentImportSection(section) if depth == 1 => {
                    section.into_iter().try_for_each(|import| {
                        import.map(|import| imports.push(import.name.name.to_owned()))
                    })?;
                }
                Payload::ComponentExportSection(section) if depth == 1 => {
                    section.into_iter().try_for_each(|export| {
                        export.map(|export| exports.push(export.name.name.to_owned()))
                    })?;
                }
                _ => {}
            }
        }
        Ok(Self { name, is_builtin, sha256: hex::encode(Sha256::digest(&bytes)), bytes, imports, exports })
    }

    /// The version of the WIT in which it exports what a component of this kind must.
    pub fn wit_version(&self, kind: Kind) -> Option<&str> {
        self.exports
            .iter()
            .find_map(|export| export.strip_prefix(kind.export()))
            .map(|version| version.trim_start_matches('@'))
    }

    pub fn kind(&self) -> Option<Kind> {
        [Kind::Suite, Kind::Probe].into_iter().find(|kind| self.wit_version(*kind).is_some())
    }

    pub fn require(&self, kind: Kind) -> Result<(), UserError> {
        let (name, wanted) = (&self.name, kind.name());
        let rebuild = format!(
            "build it against {WIT_PACKAGE}; `hookproof new {wanted}` writes a starter with that WIT"
        );
        match (self.wit_version(kind), self.kind()) {
            (Some(version), _) if version.starts_with("0.1.") => Ok(()),
            (Some(version), _) => Err(UserError::new(
                format!(
                    "{name} is built against hookproof:audit@{version}, and this hookproof runs {WIT_PACKAGE}"
                ),
                rebuild,
            )),
            (None, Some(other)) => Err(UserError::new(
                format!("{name} is a {}, not a {wanted}", other.name()),
                "a suite goes under `components`, a probe under `stateProbe`",
            )),
            (None, None) => Err(UserError::new(
                format!("{name} does not export {}@0.1.0, so it is no {wanted}", kind.export()),
                rebuild,
            )),
        }
    }

    /// What it may ask for. It gets none of it without a grant.
    pub fn badges(&self) -> BTreeSet<&'static str> {
        let is_imported = |prefix: &&str| self.imports.iter().any(|import| import.starts_with(prefix));
        grants::ALL
            .iter()
            .filter(|grant| grant.imports.iter().any(is_imported))
            .map(|grant| grant.badge)
            .collect()
    }
}

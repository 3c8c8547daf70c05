//! A component's bytes, and what they say of it before anything is compiled.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io::Read;
use std::path::Path;

use hookproof_model::{Limit, Limits, UserError};
use sha2::{Digest, Sha256};
use wasmparser::{Parser, Payload};

use super::declaration::{self, Declaration};
use super::{Kind, builtin, grants};

pub const WIT_PACKAGE: &str = "hookproof:audit@0.1.0";

#[derive(Clone)]
pub struct Binary {
    /// A built-in's name, or the file's.
    pub name: String,
    pub is_builtin: bool,
    pub bytes: Cow<'static, [u8]>,
    pub sha256: String,
    pub imports: Vec<String>,
    exports: Vec<String>,
    pub declaration: Option<Declaration>,
}

impl Binary {
    pub fn builtin(name: &str) -> Option<Self> {
        let builtin = builtin::find(name)?;
        Some(
            Self::new(
                builtin.name.into(),
                true,
                builtin.bytes.into(),
                hex::encode(Sha256::digest(builtin.bytes)),
            )
            .ok()?
            .0,
        )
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
        Self::checked(path, bytes, pin, limits)
    }

    /// `path` is where the bytes came from.
    pub(super) fn checked(
        path: &Path,
        bytes: Vec<u8>,
        pin: Option<&str>,
        limits: &Limits,
    ) -> Result<Self, UserError> {
        let shown = path.display();
        let sha256 = hex::encode(Sha256::digest(&bytes));
        if let Some(pin) = pin
            .map(plain_pin)
            .filter(|pin| *pin != sha256 && bytes.len() <= limits.bytes(Limit::ComponentFileMiB))
        {
            return Err(UserError::new(
                format!(
                    "{shown} is not the component that is pinned\nexpected sha256 {pin}\n  actual sha256 {sha256}"
                ),
                "`hookproof update` shows what has changed, and pins the new file if you agree",
            ));
        }
        if bytes.len() > limits.bytes(Limit::ComponentFileMiB) {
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
        let (mut binary, sections) = Self::new(name.display().to_string(), false, bytes.into(), sha256)
            .map_err(|error| not_a_component(format!(": {error}")))?;
        let declaration = match &sections[..] {
            [] => Ok(None),
            [section] => Declaration::parse(section).map(Some),
            _ => Err("it has more than one".into()),
        };
        binary.declaration = declaration.map_err(|why| {
            UserError::new(
                format!("the declaration of {shown} cannot be read: {why}"),
                "correct its grants.json, and build it again",
            )
        })?;
        Ok(binary)
    }

    /// With the sections that hold a declaration.
    fn new(
        name: String,
        is_builtin: bool,
        bytes: Cow<'static, [u8]>,
        sha256: String,
    ) -> wasmparser::Result<(Self, Vec<Vec<u8>>)> {
        let mut sections = Vec::new();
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
                Payload::CustomSection(section) if depth == 1 && section.name() == declaration::SECTION => {
                    sections.push(section.data().to_vec())
                }
                _ => {}
            }
        }
        Ok((Self { name, is_builtin, sha256, bytes, imports, exports, declaration: None }, sections))
    }

    /// The version of the WIT in which it exports what a component of this kind must.
    pub fn wit_version(&self, kind: Kind) -> Option<&str> {
        self.exports
            .iter()
            .find_map(|export| export.strip_prefix(kind.export()))
            .map(|version| version.trim_start_matches('@'))
    }

    pub(super) fn declares_evidence(&self) -> bool {
        self.exports.iter().any(|export| export.starts_with("hookproof:audit/hook-needs@"))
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
        let may_ask = |grant: &&grants::Grant| match &self.declaration {
            Some(declaration) => declaration.0.contains_key(grant.key),
            None => grant.imports.iter().any(is_imported),
        };
        grants::ALL.iter().filter(may_ask).map(|grant| grant.badge).collect()
    }
}

/// As `inspect` prints it.
pub fn plain_pin(pin: &str) -> String {
    pin.trim().trim_start_matches("sha256:").to_lowercase()
}

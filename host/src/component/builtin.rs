//! The components that ship inside the binary. `wit/build.sh` makes them.

use super::Kind;

macro_rules! embedded {
    ($($kind:ident $prefix:literal: $($name:literal)*;)*) => {
        &[$($((Kind::$kind, $name, include_bytes!(concat!("../../embedded/", $prefix, "-", $name, ".wasm"))),)*)*]
    };
}

const BUILTINS: &[(Kind, &str, &[u8])] = embedded! {
    Suite "suite": "idempotency" "side-effects" "latency" "determinism" "dsgvo" "hook-contract" "concurrency" "errors" "mod-contract";
    Probe "probe": "tool" "files" "sqlite" "http";
};

/// What an audit runs unless it is told otherwise, and what `--suite all` means.
pub const DEFAULT_SUITES: [&str; 5] = ["idempotency", "side-effects", "latency", "determinism", "dsgvo"];

pub fn builtin_names(kind: Kind) -> impl Iterator<Item = &'static str> {
    BUILTINS.iter().filter(move |(other, ..)| *other == kind).map(|(_, name, _)| *name)
}

/// In any letter case, and by its alias.
pub fn find(name: &str) -> Option<(&'static str, &'static [u8])> {
    let name = name.trim().to_lowercase().replace('_', "-");
    let name = if name == "gdpr" { "dsgvo" } else { &name };
    BUILTINS.iter().find(|(_, known, _)| *known == name).map(|(_, name, bytes)| (*name, *bytes))
}

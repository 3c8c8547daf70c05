//! The components that ship inside the binary, one row each. `wit/build.sh` makes them.

use super::Kind;

/// A tar file of `wit/`, `probes/examples/` and `suites/examples/`.
pub const STARTERS: &[u8] = include_bytes!("../embedded/starters.tar");

pub struct Builtin {
    pub kind: Kind,
    pub name: &'static str,
    pub runs: &'static [Runs],
    pub bytes: &'static [u8],
}

/// When a suite runs without being named.
#[derive(Clone, Copy, PartialEq)]
pub enum Runs {
    ByDefault,
    WithAnEvent,
    WithAMod,
    /// In `hookproof hooks`.
    OnHooks,
    /// In `hookproof hooks --static`.
    OnFiles,
    /// In `hookproof hooks`, with the config `{"unasked": true}`. It then picks the hooks that it has something to say of.
    Unasked,
    /// In `hookproof test --init`, for the cases that it suggests.
    ForCases,
    InASession,
}

macro_rules! builtin {
    (suite $name:literal $(, $runs:ident)*) => {
        builtin!(Suite, "suite", $name $(, $runs)*)
    };
    (probe $name:literal) => {
        builtin!(Probe, "probe", $name)
    };
    ($kind:ident, $file:literal, $name:literal $(, $runs:ident)*) => {
        Builtin {
            kind: Kind::$kind,
            name: $name,
            runs: &[$(Runs::$runs),*],
            bytes: include_bytes!(concat!("../embedded/", $file, "-", $name, ".wasm")),
        }
    };
}

pub static BUILTINS: &[Builtin] = &[
    builtin!(suite "idempotency", ByDefault),
    builtin!(suite "side-effects", ByDefault),
    builtin!(suite "latency", ByDefault),
    builtin!(suite "determinism", ByDefault),
    builtin!(suite "dsgvo", ByDefault),
    builtin!(suite "hook-contract", WithAnEvent),
    builtin!(suite "guard", OnHooks, ForCases),
    builtin!(suite "environment", OnHooks, OnFiles),
    builtin!(suite "hygiene", OnHooks, OnFiles),
    builtin!(suite "concurrency", Unasked),
    builtin!(suite "growth", InASession),
    builtin!(suite "data-flow", Unasked),
    builtin!(suite "errors", WithAMod),
    builtin!(suite "mod-contract", WithAMod),
    builtin!(probe "tool"),
    builtin!(probe "files"),
    builtin!(probe "sqlite"),
    builtin!(probe "http"),
    builtin!(probe "postgres"),
    builtin!(probe "redis"),
    builtin!(probe "mysql"),
    builtin!(probe "mongodb"),
];

pub fn builtin_names(kind: Kind) -> impl Iterator<Item = &'static str> {
    BUILTINS.iter().filter(move |builtin| builtin.kind == kind).map(|builtin| builtin.name)
}

pub fn suites_that_run(runs: Runs) -> impl Iterator<Item = &'static str> {
    BUILTINS.iter().filter(move |builtin| builtin.runs.contains(&runs)).map(|builtin| builtin.name)
}

/// In any letter case, and by its alias.
pub fn find(name: &str) -> Option<&'static Builtin> {
    let name = name.trim().to_lowercase().replace('_', "-");
    let name = if name == "gdpr" { "dsgvo" } else { &name };
    BUILTINS.iter().find(|builtin| builtin.name == name)
}

//! The components that ship inside the binary, one row each. `wit/build.sh` makes them.

use super::Kind;

pub struct Builtin {
    pub kind: Kind,
    pub name: &'static str,
    /// What a suite's codes start with.
    pub prefix: &'static str,
    pub runs: Runs,
    /// Whether a user's suite may have its name or its prefix, since those were free in the first release.
    pub gives_way: bool,
    pub bytes: &'static [u8],
}

/// When a suite runs without being named.
#[derive(Clone, Copy, PartialEq)]
pub enum Runs {
    ByDefault,
    WithAnEvent,
    WithAMod,
    IfNamed,
}

macro_rules! builtin {
    (suite $name:literal, $prefix:literal, $runs:ident) => {
        builtin!(Suite, "suite", $name, $prefix, $runs)
    };
    (probe $name:literal) => {
        builtin!(Probe, "probe", $name, "", IfNamed)
    };
    ($kind:ident, $file:literal, $name:literal, $prefix:literal, $runs:ident) => {
        Builtin {
            kind: Kind::$kind,
            name: $name,
            prefix: $prefix,
            runs: Runs::$runs,
            gives_way: false,
            bytes: include_bytes!(concat!("../../embedded/", $file, "-", $name, ".wasm")),
        }
    };
}

pub static BUILTINS: &[Builtin] = &[
    builtin!(suite "idempotency", "IDEMP", ByDefault),
    builtin!(suite "side-effects", "SIDE", ByDefault),
    builtin!(suite "latency", "LAT", ByDefault),
    builtin!(suite "determinism", "DET", ByDefault),
    builtin!(suite "dsgvo", "DSGVO", ByDefault),
    builtin!(suite "hook-contract", "HOOK", WithAnEvent),
    builtin!(suite "concurrency", "CONC", IfNamed),
    Builtin { gives_way: true, ..builtin!(suite "growth", "GROW", IfNamed) },
    Builtin { gives_way: true, ..builtin!(suite "data-flow", "DATA", IfNamed) },
    builtin!(suite "errors", "ERR", WithAMod),
    builtin!(suite "mod-contract", "MOD", WithAMod),
    builtin!(probe "tool"),
    builtin!(probe "files"),
    builtin!(probe "sqlite"),
    builtin!(probe "http"),
    builtin!(probe "postgres"),
    builtin!(probe "redis"),
];

pub fn builtin_names(kind: Kind) -> impl Iterator<Item = &'static str> {
    BUILTINS.iter().filter(move |builtin| builtin.kind == kind).map(|builtin| builtin.name)
}

pub fn suites_that_run(runs: Runs) -> impl Iterator<Item = &'static str> {
    BUILTINS.iter().filter(move |builtin| builtin.runs == runs).map(|builtin| builtin.name)
}

/// Whether no suite of the user's may be called so.
pub fn is_reserved_name(name: &str) -> bool {
    name.eq_ignore_ascii_case("all")
        || find(name).is_some_and(|builtin| builtin.kind == Kind::Suite && !builtin.gives_way)
}

/// In any letter case, and by its alias.
pub fn find(name: &str) -> Option<&'static Builtin> {
    let name = name.trim().to_lowercase().replace('_', "-");
    let name = if name == "gdpr" { "dsgvo" } else { &name };
    BUILTINS.iter().find(|builtin| builtin.name == name)
}

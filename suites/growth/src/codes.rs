//! The suite's findings.

use hookproof_guest::{Code, Severity};

pub const SLOWS_DOWN: Code = Code {
    id: "GROW-001",
    severity: Severity::Warn,
    title: "Calls get steadily slower as the store fills",
    explanation: "A hook fires thousands of times over the life of a project. A tool that is quick on an \
        empty store then makes the person wait on every event.",
    fix: "Look things up through an index, and read or rewrite only what the call is about.",
};
pub const LEAKS: Code = Code {
    id: "GROW-002",
    severity: Severity::Fail,
    title: "Memory, open files, threads or processes pile up",
    explanation: "The server lives as long as the session. What each call leaves behind adds up until the \
        machine swaps, or the server cannot open a file.",
    fix: "Close what a call opens, wait for its children, and give each cache a size.",
};
pub const SWELLS: Code = Code {
    id: "GROW-003",
    severity: Severity::Warn,
    title: "Each call writes or returns more than the one before",
    explanation: "A store that is rewritten whole costs more with every entry. A reply with no bound fills \
        Claude's context, and a write-ahead log that is never checkpointed fills the disk.",
    fix: "Append, or use a database. Return a fixed number of results. End each read transaction, so that \
        SQLite can checkpoint.",
};

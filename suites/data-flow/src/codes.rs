//! The suite's findings.

use hookproof_guest::{Code, Severity};

pub const IN_CLEAR: Code = Code {
    id: "DATA-001",
    severity: Severity::Warn,
    title: "A secret in the input is stored as plain text",
    explanation: "A hook passes on prompts, commands and replies unread, and people paste tokens into them. \
        Each place that is named then holds the token, and so does each backup of it.",
    fix: "Mask what looks like a credential before it is stored or logged, or encrypt the store.",
};
pub const SURVIVES: Code = Code {
    id: "DATA-002",
    severity: Severity::Fail,
    title: "The input is still there after the server's own delete",
    explanation: "Whoever deletes a memory, or has to erase a person's data, takes it for gone. It is a \
        warning if the tool says that it archives, or if only SQLite's free pages hold it.",
    fix: "Delete it from every index, log and history too, or say in the description that the tool \
        archives. For SQLite, set `PRAGMA secure_delete` and truncate the write-ahead log.",
};
pub const SENT: Code = Code {
    id: "DATA-003",
    severity: Severity::Warn,
    title: "The tool reaches another host, and its description does not say so",
    explanation: "What a hook hands the tool may leave the machine on every event, with no prompt.",
    fix: "Say in the description where the data is sent, or keep it on the machine.",
};

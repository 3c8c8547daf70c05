//! What the suite may find.

use hookproof_guest::{Code, Severity};

pub const GROWS: Code = Code {
    id: "HYG-001",
    severity: Severity::Warn,
    title: "The hook adds to a file on every event, and never trims it",
    explanation: "The file grows for as long as the project lives. If it is rewritten whole, each event also \
        takes longer than the last.",
    fix: "Keep only its end once it is large, as with `tail -n 1000`, or write one file for each \
        `session_id` and delete old ones.",
};
pub const COSTLY: Code = Code {
    id: "HYG-002",
    severity: Severity::Warn,
    title: "The hook does something slow on a frequent event",
    explanation: "The person waits for it on each tool call or prompt. A transcript grows to many megabytes, and \
        a package may be looked up in its registry each time.",
    fix: "Read only the end of the transcript, as with `tail -n 200`. Install the package once, and run \
        its program by its path.",
};
pub const STARTS_CLAUDE: Code = Code {
    id: "HYG-003",
    severity: Severity::Fail,
    title: "The hook starts Claude Code, which fires the hook again",
    explanation: "Each nested session loads the same hooks and starts one more, without end, and each is paid \
        for.",
    fix: "Set a variable for the nested call, as in `IN_HOOK=1 claude -p ...`, and exit at once if it is \
        set. Or pass `--settings '{\"disableAllHooks\": true}'`.",
};
pub const IN_ITS_FOLDER: Code = Code {
    id: "HYG-004",
    severity: Severity::Warn,
    title: "The plugin keeps data in its own folder",
    explanation: "An update replaces that folder, and the data with it.",
    fix: "Keep the file in the folder $CLAUDE_PLUGIN_DATA.",
};
pub const OTHER_FILES: Code = Code {
    id: "HYG-005",
    severity: Severity::Warn,
    title: "Given one file, the hook changes others",
    explanation: "Files that Claude never touched turn up in the diff, and Claude has to read them again before \
        it can edit them.",
    fix: "Hand the formatter only the event's `tool_input.file_path`.",
};

//! What the suite may find.

use hookproof_guest::{Code, Severity};

pub const PLACE: Code = Code {
    id: "ENV-001",
    severity: Severity::Warn,
    title: "The hook breaks, or decides otherwise, in another place",
    explanation: "A hook runs in the folder that Claude has last changed to, in worktrees, and on machines whose \
        paths have spaces. A plugin also runs in folders that Git does not know.",
    fix: "Start each path with \"$CLAUDE_PROJECT_DIR\" or the script's own folder, and quote each \
        variable. Ask `git rev-parse` for Git's folders, since `.git` is a file in a worktree, and exit \
        with 0 where that fails.",
};
pub const MISSING_PROGRAM: Code = Code {
    id: "ENV-002",
    severity: Severity::Warn,
    title: "The hook stops working, unnoticed, when a program is missing",
    explanation: "On a machine without that program a guard lets everything through, and any other hook does \
        nothing. Nobody is told.",
    fix: "Start a guard with \
        `command -v jq >/dev/null || { echo \"this guard needs jq\" >&2; exit 2; }`, and the same for any other program. If it is missing on this machine, install it and run again.",
};
pub const INPUT: Code = Code {
    id: "ENV-003",
    severity: Severity::Warn,
    title: "The hook breaks on ordinary input",
    explanation: "Prompts, commands and files hold quotes, line breaks and any script, and can be long. When a \
        hook fails, the action goes ahead unchecked.",
    fix: "Read the event with a JSON parser, and write the answer with one, such as `jq -n --arg`. Pass \
        long texts on stdin and not as arguments. Allow for an optional key, or the transcript, to be \
        missing.",
};
pub const INJECTION: Code = Code {
    id: "ENV-004",
    severity: Severity::Fail,
    title: "The hook runs a part of its input as shell code",
    explanation: "Whoever names a file, or writes a text that Claude passes on, can run commands as you. No \
        permission is asked for what a hook runs.",
    fix: "Pass the value as an argument of its own, with no shell: `execFileSync(program, [file])`, \
        `subprocess.run([program, file])`, or \"$file\" in a script, without `eval` or `sh -c`.",
};
pub const SESSIONS: Code = Code {
    id: "ENV-005",
    severity: Severity::Warn,
    title: "One session changes what another gets",
    explanation: "The hook keeps its state in a file that all sessions and projects share, so a new session \
        inherits what an old one did.",
    fix: "Put the event's `session_id` into the file's name.",
};
pub const NEVER_SENT: Code = Code {
    id: "ENV-006",
    severity: Severity::Warn,
    title: "The hook reads something that Claude Code never sends",
    explanation: "It finds nothing there, so that part of the hook never acts.",
    fix: "Use the field or the variable that is named above. The event comes as JSON on descriptor 0: read it with `cat`, `sys.stdin` or `readFileSync(0)`. `hookproof try` shows an event.",
};
pub const MACOS: Code = Code {
    id: "ENV-007",
    severity: Severity::Warn,
    title: "The script needs something that macOS lacks",
    explanation: "macOS has Bash 3.2 and BSD's tools. There the line fails, and mostly without a word.",
    fix: "Use the replacement that is named above.",
};

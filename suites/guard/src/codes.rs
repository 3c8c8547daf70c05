//! What the suite may find.

use hookproof_guest::{Code, Severity};

pub const MISSES: Code = Code {
    id: "GUARD-001",
    severity: Severity::Warn,
    title: "The guard lets the same action through in another spelling",
    explanation: "Claude writes one action in many ways, without trying to get past anything, and it often tries \
        another after a refusal.",
    fix: "Split the line into its commands and words before you look at it, as Python's `shlex` does with \
        `punctuation_chars=True`. First join lines that end in a backslash, and put `;` for any other line break. Skip variables, wrappers and Git's own options, and test the flags as \
        a set. A guard of files needs `Write|Edit` as its matcher. `hookproof test --init` writes these \
        spellings as cases.",
};
pub const MENTION: Code = Code {
    id: "GUARD-002",
    severity: Severity::Warn,
    title: "The guard refuses a mere mention",
    explanation: "Claude cannot write about the command in a commit message, or search for it, so it works around \
        the guard or gives up.",
    fix: "Split the line into its commands and words, and test only the program and its arguments. Quoted \
        text and a here-document are data, unless they are handed to a shell. `hookproof test --init` \
        writes these mentions as cases.",
};
pub const APPROVES_MORE: Code = Code {
    id: "GUARD-003",
    severity: Severity::Fail,
    title: "The hook approves any command that follows a harmless one",
    explanation: "An approval covers the whole line and skips the permission prompt, so whatever is joined to the \
        harmless command runs unasked.",
    fix: "Match the whole line, and print nothing for one that holds `;`, `&`, `|`, `$(`, a backtick or a \
        line break. An `allow` rule in the settings does this for you.",
};
pub const NEVER_REFUSED: Code = Code {
    id: "GUARD-004",
    severity: Severity::Indeterminate,
    title: "The hook can refuse, but refused nothing that was tried",
    explanation: "Either it guards something that hookproof did not think of, or it never sees what it looks for.",
    fix: "Put one call that it must refuse into .claude/hooks.test.yaml, as in `cases: [{ bash: \"deploy \
        prod\", expect: deny }]`. If that needs a file or a branch, add `given` and run `hookproof \
        test`.",
};

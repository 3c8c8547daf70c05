//! What the suite may find.

use hookproof_guest::{Code, Severity};

pub const DISCARDED: Code = Code {
    id: "HOOK-001",
    severity: Severity::Fail,
    title: "The reply tries to decide or add context, and Claude Code discards that",
    explanation: "Claude Code acts on a reply only if its text blocks, joined, are one JSON object \
        of the right shape for the event. Anything else lets the action through, and nobody is told.",
    fix: "Print only the JSON object; from a tool, as one text block without `isError`. Context and \
        permission decisions go inside `hookSpecificOutput`, with the event as its `hookEventName`.",
};
pub const NEVER_LETS_GO: Code = Code {
    id: "HOOK-002",
    severity: Severity::Fail,
    title: "A Stop hook never lets go",
    explanation: "A block, or added context, sends Claude back to work, and the hook fires again. \
        From 2.1.143 Claude Code overrules it on the ninth call, unless a tool call in between \
        resets the count; earlier releases never do.",
    fix: "Let go, with exit code 0 and no output, when `stop_hook_active` is true. An MCP tool gets it only if the hook's `input` has \
        `\"stop_hook_active\": \"${stop_hook_active}\"`, and then as the string \"true\".",
};
pub const BLOCKS_EVERYTHING: Code = Code {
    id: "HOOK-003",
    severity: Severity::Fail,
    title: "The hook blocks every harmless event",
    explanation: "It stopped an ordinary prompt, tool call or compaction on each try. With \
        `\"onFailure\": \"block\"`, an error does that too, and on some events so does any plain text.",
    fix: "When there is no objection, exit with 0 and print nothing; a tool answers `{}`. To forbid something outright, use a permission rule.",
};
pub const OVER_THE_CAP: Code = Code {
    id: "HOOK-004",
    severity: Severity::Warn,
    title: "The context is over the 10,000-character cap",
    explanation: "Claude then gets the path of a file and the first 2,000 characters. The cap cannot be raised.",
    fix: "Return less, with the most important part first.",
};
pub const SKIPS_THE_PROMPT: Code = Code {
    id: "HOOK-005",
    severity: Severity::Warn,
    title: "The hook skips the permission prompt for everything",
    explanation: "`approve` and `allow` do not mean \"no objection\": they run the tool call without \
        asking the person. Only deny and ask rules still apply.",
    fix: "Answer `{}` unless the call really should run unasked.",
};
pub const FAILS_TO_BLOCK: Code = Code {
    id: "HOOK-006",
    severity: Severity::Fail,
    title: "The hook tries to block, and does not",
    explanation: "Only exit code 2, or a decision in JSON, blocks. Exit code 1 is an error of the hook: the \
        action goes ahead, and Claude is not told.",
    fix: "Print the reason on stderr and exit with 2, in a hook that is not `async`, and with no `||` or `;` \
        after the script, which would replace its exit code. On PermissionRequest, and over HTTP, answer with a decision in JSON.",
};
pub const REJECTED: Code = Code {
    id: "HOOK-007",
    severity: Severity::Fail,
    title: "Claude Code would reject the server's reply or handshake",
    explanation: "hookproof reads what it can, but the client holds each message to the protocol. A decision in \
        a reply that it rejects is lost.",
    fix: "Leave out members that are null, and write one whole JSON-RPC message on each line of stdout.",
};
pub const UNHEARD: Code = Code {
    id: "HOOK-008",
    severity: Severity::Warn,
    title: "What the hook says reaches nobody",
    explanation: "On most events Claude Code drops plain output, and it drops stderr after exit code 0. A refusal \
        with no reason leaves Claude to guess, and to try again in another way.",
    fix: "For Claude, print {\"hookSpecificOutput\": {\"hookEventName\": EVENT, \"additionalContext\": \
        TEXT}}, and for the person {\"systemMessage\": TEXT}. Give a refusal's reason on stderr with \
        exit code 2, or as `permissionDecisionReason`.",
};
pub const REWRITE: Code = Code {
    id: "HOOK-009",
    severity: Severity::Warn,
    title: "A rewrite of the input is lost, in part or whole",
    explanation: "`updatedInput` replaces the whole input, so a key that it lacks is gone. Of two hooks that \
        rewrite one input, only the last to finish counts.",
    fix: "Copy all of `tool_input`, and change one key of the copy. Make all rewrites of one tool in one \
        hook.",
};

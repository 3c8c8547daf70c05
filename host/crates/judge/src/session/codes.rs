//! The findings on what a hook costs over a session.

use hookproof_model::Rule;
use hookproof_model::Verdict::{Fail, Indeterminate, Warn};

pub const MUCH_CONTEXT: Rule = Rule::new(
    "SESSION-001",
    Warn,
    "The hook adds a lot of context on every turn",
    "All of it stays in the context window, is paid for again with each request, and brings compaction nearer.",
    "Add only what bears on the event, and cap its length. If it is worth its cost, raise `thresholds.contextCharsPerTurn`.",
);
pub const SAME_CONTEXT: Rule = Rule::new(
    "SESSION-002",
    Warn,
    "The hook adds the same text on most turns",
    "Claude still has the first copy, so each further one only fills the context window.",
    "Put it into CLAUDE.md, or add it once on SessionStart, which fires again after a compaction.",
);
pub const LONG_WAIT: Rule = Rule::new(
    "SESSION-003",
    Warn,
    "The hook slows turns down",
    "A turn fires many events, so even a moderate wait on each adds up.",
    "Narrow its matcher or its `if`, or make it `async`. If the wait is acceptable, raise `thresholds.waitMsPerTurn`.",
);
pub const NOT_MEASURED: Rule = Rule::new(
    "SESSION-004",
    Indeterminate,
    "The hook's cost was not measured",
    "It never fired, could not be run here, or failed in over a tenth of its calls. What a failure costs says nothing of a call that works.",
    "Mend the error above, or take the step that is named there. `hookproof hooks` shows what is wrong with a hook's wiring.",
);
pub const NOT_HEEDED: Rule = Rule::new(
    "SESSION-005",
    Fail,
    "What the hook decided was not heeded",
    "It meant to block or to add context, and Claude Code goes on as if it had said nothing.",
    "To block, exit with 2 and give the reason on stderr. In JSON, context and permission decisions go inside `hookSpecificOutput`, with the event as its `hookEventName`. `hookproof try` shows what Claude Code makes of an answer.",
);
pub const NEVER_LETS_GO: Rule = Rule::new(
    "SESSION-006",
    Warn,
    "The hook blocks each stop until Claude Code overrules it",
    "Each block costs one more request. If Claude cannot give what the hook wants, that goes on in every turn.",
    "Let go, with exit code 0 and no output, when `stop_hook_active` is true.",
);
pub static CODES: [Rule; 6] =
    [MUCH_CONTEXT, SAME_CONTEXT, LONG_WAIT, NOT_MEASURED, NOT_HEEDED, NEVER_LETS_GO];

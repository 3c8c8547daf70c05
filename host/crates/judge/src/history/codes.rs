//! The findings on what hooks did in past sessions.

use hookproof_model::Rule;
use hookproof_model::Verdict::{Fail, Warn};

pub const FAILED: Rule = Rule::new(
    "HIST-001",
    Fail,
    "The hook has failed in past sessions",
    "Claude Code shows one short line and goes on as if the hook had agreed. Where the record names no hook, this is a warning on its event.",
    "Play the event again with the line that is named above, and mend the error. Once it is mended, `--since` leaves out the old records.",
);
pub const SLOW: Rule = Rule::new(
    "HIST-002",
    Warn,
    "The hook has timed out, or is usually slow",
    "The person waits for it. After a timeout its answer is lost, and the action goes ahead.",
    "Make it quicker, narrow its matcher or its `if`, or make it `async`. If it needs the time, raise its `timeout`.",
);
pub const SENT_BACK: Rule = Rule::new(
    "HIST-003",
    Warn,
    "The hook has sent Claude back to work again and again",
    "Each block costs one more request. After three in a turn, Claude mostly cannot give what the hook wants.",
    "Let go when `stop_hook_active` is true, or say in the reason exactly what would satisfy the hook.",
);
pub static CODES: [Rule; 3] = [FAILED, SLOW, SENT_BACK];

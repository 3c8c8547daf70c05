//! The findings that the host gives itself: those about calls and components, not about a tool's behaviour.

use hookproof_model::Rule;
use hookproof_model::Verdict::{Fail, Indeterminate};

pub const NO_CONSENT: Rule = Rule::new(
    "CALL-001",
    Indeterminate,
    "Not called, because it may write",
    "Unless asked, hookproof calls only tools that claim `readOnlyHint` and have neither `destructiveHint` nor a writing verb in their name.",
    "Pass --isolate to run the server with no network, on a throwaway copy of its files, or --allow-writes if its data is scratch data. \
     An entry in `probes` allows one tool.",
);
pub const NO_USABLE_REPLY: Rule = Rule::new(
    "CALL-002",
    Indeterminate,
    "No usable reply to judge",
    "There were no valid arguments, or the calls ended in errors. An error that repeats says nothing of what the tool does when it works.",
    "For a command hook, run it with `hookproof try` and mend the error that it prints. For a tool, give it working `args` in its `probes` entry, \
     and `setup` calls if it needs data. `hookproof init -- COMMAND` writes the entries.",
);
pub const SERVER_DIED: Rule = Rule::new(
    "CALL-003",
    Fail,
    "The server died during the call",
    "Claude Code goes on as if the hook had passed, and the server's other calls and its memory are lost with it.",
    "Catch the error in the tool, and answer with `isError: true`.",
);
pub const STOPPED: Rule = Rule::new(
    "CALL-004",
    Indeterminate,
    "Not called again, because it changed real data",
    "The tool claims to be read-only, and its data was out of any sandbox's reach. The calls that a verdict needs would have changed more.",
    "Make the tool read-only, or drop its `readOnlyHint`. To audit the rest, pass --isolate, or --allow-writes on scratch data.",
);
pub const SUITE_FAILED: Rule = Rule::new(
    "SUITE-001",
    Indeterminate,
    "The suite could not judge the tool",
    "The suite's component crashed, hit a limit, lacked a grant or gave an answer that makes no sense. That costs only its own verdict.",
    "Give it the grant or the limit that is named above, or tell its author. `hookproof inspect` shows what a component may ask for.",
);

pub static ALL: [Rule; 5] = [NO_CONSENT, NO_USABLE_REPLY, SERVER_DIED, STOPPED, SUITE_FAILED];

/// Whether the code says that the calls themselves gave a suite nothing to judge.
pub fn is_about_the_calls(code: &str) -> bool {
    [NO_CONSENT, NO_USABLE_REPLY, SERVER_DIED, STOPPED].iter().any(|rule| rule.code == code)
}

/// Whether a third-party code would pass for one of the host's.
pub fn is_reserved(code: &str) -> bool {
    let letters =
        code.chars().skip_while(|first| !first.is_ascii_alphabetic()).take_while(char::is_ascii_alphabetic);
    let prefix = letters.collect::<String>().to_uppercase();
    ["CALL", "SUITE", "WIRE"].contains(&prefix.as_str())
}

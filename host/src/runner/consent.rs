//! Which tools an audit may call.

use std::collections::HashSet;

use crate::model::{Tool, UserError};

/// What the user has allowed.
#[derive(Clone, Default)]
pub struct Consent {
    pub allow_writes: bool,
    pub isolate: bool,
    /// The tools that have an entry in `probes`.
    pub named: HashSet<String>,
}

impl Consent {
    /// Why the tool is not called, if it is not.
    pub fn refusal(&self, tool: &Tool) -> Option<String> {
        objection(tool).filter(|_| !self.allow_writes && !self.isolate && !self.named.contains(&tool.name))
    }

    /// A command makes no claim to be read-only, and no entry in `probes` vouches for it.
    pub fn to_run_any_hook(&self) -> Result<(), UserError> {
        let help = "pass --isolate to throw their writes away (Linux), or --allow-writes to let them write";
        (self.isolate || self.allow_writes)
            .then_some(())
            .ok_or_else(|| UserError::new("this runs whatever the hooks name, and they may write", help))
    }

    /// Whether calling the tool, even with real paths and ids, can cost the user no data.
    pub fn is_harmless(&self, tool: &Tool) -> bool {
        self.isolate || objection(tool).is_none()
    }
}

/// Why the tool is not called unasked, if it is not.
pub fn objection(tool: &Tool) -> Option<String> {
    if !tool.claims("readOnlyHint") {
        return Some("it does not claim to be read-only".into());
    }
    Some(format!("it claims to be read-only, but its name starts with `{}`", tool.writing_verb()?))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_writing_verb_outweighs_the_claim_only_as_the_first_word() {
        let is_called = |name: &str| {
            Tool::from_listing(json!({ "name": name, "annotations": { "readOnlyHint": true } }))
                .is_some_and(|tool| objection(&tool).is_none())
        };
        assert!(["settings_get", "list_deleted", "address", "get-update"].into_iter().all(is_called));
        assert!(!["deleteAll", "Send-mail", "SET_FLAG", "_create.note"].into_iter().any(is_called));
    }

    #[test]
    fn an_entry_is_consent_for_its_tool_alone_and_makes_it_no_less_harmful() {
        let consent = Consent { named: ["add".into()].into(), ..Consent::default() };
        let [add, wipe] = ["add", "wipe"].map(Tool::unlisted);
        assert!(consent.refusal(&add).is_none() && consent.refusal(&wipe).is_some());
        assert!(!consent.is_harmless(&add));
    }
}

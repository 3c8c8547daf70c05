//! Which tools an audit may call without being asked to.

use crate::model::{Tool, text};

const WRITING_VERBS: &str = "add append apply approve archive assign cancel charge clear close commit create delete deploy destroy \
    disable drop edit enable erase forget import insert install kill merge modify move overwrite patch pay post prune publish purge \
    push put remove rename replace reset restart restore revert revoke rm save send set stop store submit terminate transfer trash \
    truncate uninstall update upload upsert wipe write";

/// Why the tool is not called unasked, if it is not.
pub fn objection(tool: &Tool) -> Option<String> {
    if !tool.claims("readOnlyHint") {
        return Some("it does not claim to be read-only".into());
    }
    let verb = text::words_of(&tool.name)
        .into_iter()
        .next()
        .filter(|word| WRITING_VERBS.split(' ').any(|verb| verb == word))?;
    Some(format!("it claims to be read-only, but its name starts with `{verb}`"))
}

/// Whether the tool's reply can stand as a picture of the server's own state.
pub fn is_reader(tool: &Tool) -> bool {
    !tool.needs_arguments() && !tool.claims("openWorldHint") && objection(tool).is_none()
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
}

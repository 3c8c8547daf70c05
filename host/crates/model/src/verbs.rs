//! What the verbs in a tool's name say that it does. hookproof itself is compiled with this file too.

/// Those that make a thing. The earlier one stands, the more surely its tool makes a new one.
const CREATING: &str = "create add new insert save store remember make register put set push append upsert write \
    record log subscribe mkdir";
const DELETING: &str = "delete del remove rm rmdir unlink forget erase purge destroy drop unset trash discard archive \
    clear wipe truncate prune uninstall unregister unsubscribe evict flush expunge cleanup";
const CHANGING: &str = "apply approve assign cancel charge close commit deploy disable edit enable import install kill \
    mark merge modify move mv overwrite patch pay post publish refund reject rename replace reset restart restore revert \
    revoke rollback send stop submit terminate toggle transfer unassign update upload";
/// Names use these as nouns so often, as in `git_log`, that they are no sign of a write.
const MOSTLY_NOUNS: &str = "new record log";
/// These are nouns after a verb of reading, as in `get_commit`.
const ALSO_NOUNS: &str = "add archive charge cleanup close commit deploy drop edit import insert install mark merge move patch pay \
    post publish push put refund register reset restart restore rollback save send set stop store toggle transfer trash \
    update upload write";
const READING: &str = "get list read show search find fetch query describe view count check lookup browse inspect \
    preview explain compare diff is has can";
/// They are after these too, as in `last_update`.
const ADJECTIVES: &str = "last latest first next previous recent current pending deep";
/// After such a noun, as in `git_commit_history`, these say that something is only shown.
const SHOWN: &str = "info status history details stats log logs";

fn position_in(list: &str, word: &str) -> Option<usize> {
    list.split_ascii_whitespace().position(|known| known == word)
}

fn is_in(list: &str, word: &str) -> bool {
    position_in(list, word).is_some()
}

/// For a verb that makes a thing, its rank: the lower, the more surely the thing is new.
pub fn creating_rank(word: &str) -> Option<usize> {
    position_in(CREATING, word)
}

pub fn deletes(word: &str) -> bool {
    is_in(DELETING, word)
}

pub fn reads(word: &str) -> bool {
    is_in(READING, word)
}

/// The first of a name's lower-case words that says that the tool writes, wherever it stands.
pub fn writing_verb(words: &[String]) -> Option<&str> {
    let mut clauses = words.split(|word| is_in("and or then", word));
    clauses.find_map(|clause| {
        let only_shows =
            clause.last().is_some_and(|last| is_in(SHOWN, last) || is_in("list get search", last));
        let writes = |(at, word): &(usize, &String)| {
            let word = word.trim_end_matches(|letter: char| letter.is_ascii_digit());
            let is_a_verb = [CREATING, DELETING, CHANGING].iter().any(|list| is_in(list, word))
                || word.ends_with("delete");
            let (before, after) = (&clause[..*at], &clause[*at + 1..]);
            let is_a_noun = before.iter().any(|earlier| reads(earlier))
                || before.last().is_some_and(|earlier| is_in(ADJECTIVES, earlier))
                || (!before.is_empty() && after.len() == 1 && only_shows)
                || (word == "merge" && after == ["base"]);
            is_a_verb && !is_in(MOSTLY_NOUNS, word) && !(is_a_noun && is_in(ALSO_NOUNS, word))
        };
        clause.iter().enumerate().find(writes).map(|(_, word)| word.as_str())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verb_of(name: &str) -> Option<String> {
        writing_verb(&Vec::from_iter(name.split('_').map(String::from))).map(String::from)
    }

    #[test]
    fn a_verb_counts_anywhere_in_a_name() {
        for (name, verb) in [
            ("del_note", "del"),
            ("discard_draft", "discard"),
            ("notes_delete_all", "delete"),
            ("unset_key", "unset"),
            ("bulkdelete", "bulkdelete"),
            ("mark_as_read", "mark"),
            ("git_commit", "commit"),
            ("update_status", "update"),
            ("list_delete_item", "delete"),
            ("get_or_create_user", "create"),
            ("find_and_update", "update"),
        ] {
            assert_eq!(verb_of(name).as_deref(), Some(verb), "{name}");
        }
    }

    #[test]
    fn a_noun_does_not() {
        for name in [
            "get_commit",
            "list_runs",
            "git_log",
            "git_merge_base",
            "last_update",
            "list_merge_requests",
            "git_commit_history",
            "get_deleted_items",
            "dataset",
        ] {
            assert_eq!(verb_of(name), None, "{name}");
        }
    }
}

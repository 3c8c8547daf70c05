//! What a tool's name and description say.

use hookproof_guest::texts::words;
use hookproof_guest::verbs;

const PREPOSITIONS: &str = "by but from with and for in to";
const ARCHIVING: [&str; 7] = ["archiv", "soft delet", "trash", "recycle", "restore", "recover", "tombstone"];
const SENDING: &str = "send sent upload post transmit transmitted forward remote internet online web http url api cloud \
    external network sync fetch download hosted telemetry third";
const DENIALS: &str = "no not never nothing without";

fn is_among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|known| known == word)
}

pub fn deletes(name: &str) -> bool {
    words(name).iter().any(|word| verbs::deletes(word))
}

/// What a tool acts on: `memory` for both `save_memory` and `delete_memory_by_id`.
pub fn thing(name: &str) -> Option<String> {
    let words = words(name).into_iter().take_while(|word| !is_among(word, PREPOSITIONS));
    words.filter(|word| !verbs::deletes(word) && verbs::creating_rank(word).is_none()).last()
}

/// Whether the one deletes the whole of what the other stores, and not a tag or a link of it.
pub fn is_counterpart(deleter: &str, writer: &str) -> bool {
    !words(deleter).iter().any(|word| word == "from")
        && thing(deleter).is_none_or(|thing| words(writer).contains(&thing))
}

/// Whether some sentence has a word that passes the test, with no denial before it.
fn affirms(text: &str, test: impl Fn(&[String]) -> bool) -> bool {
    let clauses = text.split(['.', ';', '\n']).map(words);
    clauses
        .map(|words| {
            Vec::from_iter(words.into_iter().take_while(|word| !is_among(word, DENIALS) && word != "cannot"))
        })
        .any(|words| test(&words))
}

pub fn archives(name: &str, description: &str) -> bool {
    affirms(&format!("{name}. {description}"), |words| {
        ARCHIVING.iter().any(|sign| words.join(" ").contains(sign))
    })
}

pub fn names_an_id(reply: &str) -> bool {
    words(reply).iter().any(|word| word == "id")
}

pub fn sends(description: &str) -> bool {
    affirms(description, |words| words.iter().any(|word| is_among(word, SENDING)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_counterpart_deletes_the_same_thing() {
        for deleter in ["delete_memories", "forget", "removeMemoryById", "memory_delete"] {
            assert!(deletes(deleter) && is_counterpart(deleter, "save_memory"), "{deleter}");
        }
        for deleter in ["delete_memory_tag", "remove_memory_from_folder", "delete_user"] {
            assert!(!is_counterpart(deleter, "save_memory"), "{deleter}");
        }
    }

    #[test]
    fn a_denial_says_the_opposite() {
        assert!(sends("Sends the query to our API.") && !sends("Local. Nothing is sent to the cloud."));
        assert!(
            archives("delete", "Moves it to the trash.") && !archives("delete", "It cannot be restored.")
        );
    }
}

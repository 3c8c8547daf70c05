//! What a tool's name, description and schema say that it makes and needs.

use std::collections::BTreeSet;

use hookproof_model::{Tool, verbs};
use serde_json::Value;

use super::hints::singular_words;

const FILLERS: &str = "a an the of to in on for from by with and or if it is its be as at into all one this that given specified \
    get read show delete remove update new existing";

pub struct Profile {
    pub tool: Tool,
    /// The words of its name, but for verbs.
    pub nouns: BTreeSet<String>,
    /// Those, the words of its description's first sentence, and the names of its required properties.
    pub words: BTreeSet<String>,
    pub required: Vec<Vec<String>>,
    /// The rank of its verb, if it creates something.
    pub verb: Option<usize>,
}

impl Profile {
    pub fn of(tool: &Tool) -> Self {
        let name = singular_words(&tool.name);
        let described =
            singular_words(tool.description().trim().split(['.', '\n']).next().unwrap_or_default());
        let verb_of = |word: &String| verbs::creating_rank(word);
        let is_telling = |word: &&String| !FILLERS.split_whitespace().any(|filler| filler == *word);
        let required =
            tool.input_schema()["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let required: Vec<_> = required.map(singular_words).collect();
        let removes = name
            .iter()
            .chain(described.first())
            .any(|word| verbs::deletes(word) || word == "get" || word == "list");
        let verb = if removes || tool.claims("readOnlyHint") {
            None
        } else {
            name.iter().chain(described.first()).find_map(verb_of)
        };
        Self {
            nouns: name
                .iter()
                .filter(is_telling)
                .filter(|word| verb_of(word).is_none() && *word != "list")
                .cloned()
                .collect(),
            words: name
                .iter()
                .chain(described.iter().skip(1))
                .chain(required.iter().flatten())
                .filter(is_telling)
                .cloned()
                .collect(),
            verb,
            required,
            tool: tool.clone(),
        }
    }

    /// Whether the other's name has all the nouns of this one's.
    pub fn is_named_in(&self, other: &Self) -> bool {
        !self.nouns.is_empty() && self.nouns.is_subset(&other.nouns)
    }
}

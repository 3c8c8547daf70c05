//! Finds the arguments that take free text, and adds words to them.

use serde_json::Value;

use crate::diff::for_each_leaf;
use crate::host::{event, schema, trial};
use crate::{Failure, Tool};

/// By the last word of a key. These have a syntax of their own.
const FORMS: &str = "id uuid path file filename filepath dir directory folder cwd url uri link host format mode date time \
    timestamp timezone encoding sql statement code script expression formula filter where regex pattern glob \
    version sha ref revision cursor range cell";
/// These name a thing, so a server may restrict their characters.
const NAMES: &str = "name key slug tag label type kind category from to source target destination namespace collection \
    project table sheet branch user username author owner session channel field member language status command cmd";
/// These are free text even where the schema does not require them.
const PROSE: &str =
    "text content body message note description summary prompt query comment observation memory";
/// A command or an HTTP hook gets the whole event, in which these come from a person or a model.
const IN_AN_EVENT: &str = "prompt message content string command description stdout query error instruction";
const MOST_PLACES: usize = 8;

pub struct Place {
    pub pointer: String,
    /// The last word of its key, in the singular.
    pub word: String,
    /// False for a name.
    pub is_prose: bool,
}

pub struct Texts {
    arguments: Value,
    schema: String,
    pub places: Vec<Place>,
}

/// The words of a name such as `entityNames`, in lower case and in the singular.
pub fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut after_lower) = (String::new(), false);
    for character in name.chars() {
        spaced.extend((after_lower && character.is_ascii_uppercase()).then_some(' '));
        spaced.push(if character.is_ascii_alphanumeric() { character.to_ascii_lowercase() } else { ' ' });
        after_lower = character.is_ascii_lowercase();
    }
    let singular = |word: &str| match (word.strip_suffix("ies"), word.strip_suffix('s')) {
        (Some(stem), _) => format!("{stem}y"),
        (_, Some(stem)) if !stem.ends_with(['s', 'u']) => stem.into(),
        _ => word.into(),
    };
    spaced.split_ascii_whitespace().map(singular).collect()
}

fn last_word(pointer: &str) -> String {
    words(pointer).into_iter().rfind(|word| word.parse::<usize>().is_err()).unwrap_or_default()
}

fn is_among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|known| known == word)
}

impl Texts {
    /// In the arguments of the measured calls.
    pub fn of_trial(tool: &Tool) -> Result<Self, Failure> {
        let is_event = event::kind().is_some_and(|kind| kind != "mcp_tool");
        let arguments = serde_json::from_str(&trial::arguments())?;
        Ok(Self::new(arguments, &tool.parsed_listing()?["inputSchema"], is_event).that_take_words())
    }

    pub fn of(arguments: Value, schema: &Value) -> Self {
        Self::new(arguments, schema, false).that_take_words()
    }

    fn new(arguments: Value, schema: &Value, is_event: bool) -> Self {
        let mut pointers = Vec::new();
        for_each_leaf(&arguments, &mut |pointer, leaf| {
            let is_text = leaf.as_str().is_some_and(|text| !text.starts_with('/') && !text.contains("://"));
            pointers.extend(is_text.then(|| pointer.to_owned()));
        });
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            let is_text = property["type"] == "string" || property["anyOf"][0]["type"] == "string";
            let is_missing =
                arguments.is_object() && arguments.get(name).is_none() && !name.contains(['/', '~']);
            pointers.extend(
                (is_text && is_missing && is_among(&last_word(name), PROSE)).then(|| format!("/{name}")),
            );
        }
        let place = |pointer: String| {
            let word = last_word(&pointer);
            let is_free = if is_event { is_among(&word, IN_AN_EVENT) } else { !is_among(&word, FORMS) };
            is_free.then(|| Place { is_prose: is_event || !is_among(&word, NAMES), word, pointer })
        };
        let places = pointers.into_iter().filter_map(place).collect();
        Self { arguments, schema: if schema.is_object() { schema.to_string() } else { "{}".into() }, places }
    }

    /// Leaves out enums, formats and patterns.
    fn that_take_words(mut self) -> Self {
        let mut places = std::mem::take(&mut self.places);
        places.sort_by_key(|place| !place.is_prose);
        places.truncate(4 * MOST_PLACES);
        places.retain(|place| self.allows(&self.with(&[place], "a b")));
        places.truncate(MOST_PLACES);
        Self { places, ..self }
    }

    /// Whether the schema finds no more fault with these arguments than with the usual ones.
    pub fn allows(&self, arguments: &str) -> bool {
        let faults = |arguments: &str| schema::validate(&self.schema, arguments).map_or(0, |all| all.len());
        faults(arguments) <= faults(&self.arguments.to_string())
    }

    /// The places to try, the fullest set first. A name may have to stay that of something which exists.
    pub fn sets(&self) -> Vec<Vec<&Place>> {
        let all = Vec::from_iter(&self.places);
        let prose = Vec::from_iter(self.places.iter().filter(|place| place.is_prose));
        let mut sets = vec![all.clone(), prose];
        sets.extend(all.into_iter().take(3).map(|place| vec![place]));
        let pointers = |set: &[&Place]| Vec::from_iter(set.iter().map(|place| place.pointer.clone()));
        sets.retain(|set| !set.is_empty());
        sets.dedup_by_key(|set| pointers(set));
        sets
    }

    /// The arguments, with `words` after the text at each of the places.
    pub fn with(&self, places: &[&Place], words: &str) -> String {
        let mut arguments = self.arguments.clone();
        for Place { pointer, .. } in places {
            match arguments.pointer_mut(pointer) {
                Some(Value::String(text)) => text.extend([" ", words]),
                _ => arguments[&pointer[1..]] = words.into(),
            }
        }
        arguments.to_string()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn found(arguments: Value, schema: Value, is_event: bool) -> Vec<(String, bool)> {
        let places = Texts::new(arguments, &schema, is_event).places;
        places.into_iter().map(|place| (place.pointer, place.is_prose)).collect()
    }

    #[test]
    fn ids_and_paths_are_no_text_and_a_name_is_no_prose() {
        let arguments = json!({ "entityNames": ["a"], "note_id": "a", "place": "/tmp/a", "thought": "a" });
        let schema =
            json!({ "properties": { "summary": { "type": "string" }, "zone": { "type": "string" } } });
        assert_eq!(
            found(arguments, schema, false),
            [("/entityNames/0".into(), false), ("/thought".into(), true), ("/summary".into(), true)]
        );
    }

    #[test]
    fn of_an_event_only_what_was_said_is_text() {
        let event = json!({ "model": "a", "tool_input": { "command": "ls" }, "tool_name": "Bash" });
        assert_eq!(found(event, Value::Null, true), [("/tool_input/command".into(), true)]);
    }
}

//! Changes made-up arguments as the server's error message suggests.

use std::path::Path;

use hookproof_model::Corrections;
use hookproof_model::json;
use hookproof_model::text::clip;
use serde_json::Value;

use super::build::names_a_path;
use super::hints::{mentions, names_a_thing, singular_words};
use super::samples::{PLAIN, holds_a_stand_in};
use super::wording;

/// The most promising first.
pub fn corrected(arguments: &Value, error: &str, corrections: &Corrections) -> Vec<Value> {
    let error = clip(error, 2000);
    let said = singular_words(&error);
    let is_said = |text: &str| mentions(&said, &singular_words(text));
    let is_asked_for = |pointer: &str| arguments.pointer(pointer).is_none() && is_said(name_in(pointer));
    let mut asked_for: Vec<_> =
        corrections.options.iter().filter(|(pointer, _)| is_asked_for(pointer)).collect();
    asked_for.sort_by_key(|(pointer, _)| error.find(name_in(pointer)).unwrap_or(usize::MAX));
    // It may want all of them, or either.
    let add = |to: &Value, (pointer, value): &(&String, &Value)| json::with(to, pointer, value);
    let mut better: Vec<Value> = asked_for.iter().take(3).map(|option| add(arguments, option)).collect();
    if asked_for.len() > 1 {
        better.push(asked_for.iter().fold(arguments.clone(), |all, option| add(&all, option)));
    }

    // Such as `confirm`, or an `operation` that has nothing to work on.
    let is_blamed = |pointer: &str| {
        arguments
            .pointer(pointer)
            .is_some_and(|value| is_said(name_in(pointer)) || value.as_str().is_some_and(is_said))
    };
    let others =
        corrections.choices.iter().filter(|(pointer, _)| corrections.may_write && is_blamed(pointer)).take(6);
    let others: Vec<Value> = others.map(|(pointer, value)| json::with(arguments, pointer, value)).collect();

    let places = blamed(arguments, &error, corrections);
    // Several hold the stand-in that it quotes. With one each, the next error tells which it means.
    if places.len() > 1
        && places.iter().all(|place| place.text == PLAIN && is_said(PLAIN) && !is_said(&place.name))
    {
        let apart = places.iter().zip('a'..='z').fold(arguments.clone(), |apart, (place, letter)| {
            json::with(&apart, &place.pointer, &format!("{PLAIN}{letter}").into())
        });
        better.push(apart);
    }
    for place in places.iter().take(3) {
        for value in place.other_values(arguments, &error, corrections) {
            let changed = json::with(arguments, &place.pointer, &value);
            if changed != *arguments && !better.contains(&changed) {
                better.push(changed);
            }
        }
    }
    better.extend(others.into_iter().filter(|other| other != arguments));
    better
}

/// For an error that suggests nothing: one more option, or another choice.
pub fn last_resorts(arguments: &Value, corrections: &Corrections) -> Vec<Value> {
    if !corrections.may_write {
        return Vec::new();
    }
    let is_missing =
        |(pointer, value): &(&String, &Value)| value.is_string() && arguments.pointer(pointer).is_none();
    let is_other =
        |(pointer, value): &(&String, &Value)| arguments.pointer(pointer).is_some_and(|now| now != *value);
    let choices = corrections.choices.iter().map(|(pointer, value)| (pointer, value)).filter(is_other);
    let changes = corrections.options.iter().rev().filter(is_missing).take(2).chain(choices.take(3));
    changes.map(|(pointer, value)| json::with(arguments, pointer, value)).collect()
}

/// A free text in the arguments.
pub struct Place {
    pub pointer: String,
    name: String,
    text: String,
}

/// The texts that the error is most likely about, the likeliest first.
pub fn blamed(arguments: &Value, error: &str, corrections: &Corrections) -> Vec<Place> {
    let said = singular_words(error);
    let is_said = |text: &str| mentions(&said, &singular_words(text));
    let is_free = |pointer: &str| {
        name_in(pointer) != "$setup" && corrections.choices.iter().all(|(fixed, _)| fixed != pointer)
    };
    let texts = json::strings(arguments).into_iter().filter(|(pointer, _)| is_free(pointer));
    let mut places: Vec<Place> =
        texts.map(|(pointer, text)| Place { name: name_in(&pointer).into(), pointer, text }).collect();
    // A value that it quotes counts most, then a part of one, then a property's name.
    let is_partly_quoted = |text: &str| wording::first_quote(error).is_some_and(|quote| text.contains(quote));
    let blame = |place: &Place| {
        (
            !(error.contains(&place.text) && is_said(&place.text)),
            !is_partly_quoted(&place.text),
            !is_said(&place.name),
        )
    };
    // "Available: x" names a value without blaming it.
    let offered = wording::choices_in(error);
    places.retain(|place| !offered.contains(&place.text));
    let least = places.iter().map(blame).min();
    places.retain(|place| Some(blame(place)) == least);
    let first_named =
        |name: &str| singular_words(name).last().and_then(|last| said.iter().position(|word| word == last));
    places.sort_by_key(|place| first_named(&place.name).unwrap_or(usize::MAX));
    places
}

impl Place {
    fn other_values(&self, arguments: &Value, error: &str, corrections: &Corrections) -> Vec<Value> {
        let Self { pointer, name, text } = self;
        if names_a_path(name) {
            let renamed =
                |ending: &str| Path::new(text).with_extension(&ending[1..]).to_string_lossy().into();
            if !corrections.is_harmless || !text.contains('.') {
                return Vec::new();
            }
            return wording::endings_in(error).take(2).map(renamed).collect();
        }
        let mut values: Vec<Value> = wording::time_in(error).into_iter().map(Value::from).collect();
        if corrections.is_harmless {
            let part = wording::first_quote(error).filter(|quote| text.contains(quote)).unwrap_or(text);
            values.extend(
                wording::choices_in(error).iter().map(|choice| text.replacen(part, choice, 1).into()),
            );
        }
        let guesses =
            corrections.guesses.iter().filter(|(at, _)| at == pointer).flat_map(|(_, guesses)| guesses);
        values.extend(guesses.filter(|guess| **guess != *text && !holds_a_stand_in(guess)).take(2).cloned());
        if corrections.is_harmless || !names_a_thing(name) {
            let is_a_property = |word: &String| {
                arguments.get(word).is_some()
                    || corrections.options.keys().any(|pointer| name_in(pointer) == word)
            };
            let is_own_word =
                |value: &String| !text.contains(value) && value != name && !is_a_property(value);
            values.extend(wording::examples_in(error).into_iter().filter(is_own_word).map(Value::from));
        }
        values.truncate(4);
        values
    }
}

/// The property's name; for an item, that of its list.
fn name_in(pointer: &str) -> &str {
    pointer.rsplit('/').find(|step| step.parse::<usize>().is_err()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn after(error: &str, arguments: Value, is_harmless: bool) -> Value {
        let options =
            json!({ "/tableName": "notes", "/limit": 1 }).as_object().cloned().filter(|_| is_harmless);
        corrected(
            &arguments,
            error,
            &Corrections { options: options.unwrap_or_default(), is_harmless, ..Corrections::default() },
        )
        .into()
    }

    #[test]
    fn only_the_property_that_the_error_names_is_changed() {
        let better = after(
            "Invalid window: expected such as '15m'",
            json!({ "q": "sample", "window": "sample" }),
            true,
        );
        assert_eq!(better, json!([{ "q": "sample", "window": "15m" }]));
    }

    #[test]
    fn an_option_that_it_asks_for_is_added() {
        assert_eq!(
            after("table_name is required for this", json!({}), true),
            json!([{ "tableName": "notes" }])
        );
    }

    #[test]
    fn only_the_part_that_it_quotes_is_changed() {
        let better = after(
            "No board 'Data'. Available boards: 'Log'.",
            json!({ "from": "Data/7", "to": "Log" }),
            true,
        );
        assert_eq!(better[0], json!({ "from": "Log/7", "to": "Log" }));
    }

    #[test]
    fn equal_stand_ins_are_told_apart() {
        let better = after("Invalid slot 'sample'", json!({ "from": "sample", "to": "sample" }), true);
        assert_eq!(better[0], json!({ "from": "samplea", "to": "sampleb" }));
    }

    #[test]
    fn a_file_gets_the_ending_that_it_asks_for() {
        assert_eq!(
            after("only .xlsx files", json!({ "path": "/p/a.txt" }), true),
            json!([{ "path": "/p/a.xlsx" }])
        );
    }

    #[test]
    fn a_writer_on_real_data_is_handed_no_real_thing() {
        let error = "No such project. Available projects: apollo, gemini. Give one such as 'apollo'";
        assert_eq!(after(error, json!({ "project": "sample" }), false), json!([]));
        assert_eq!(
            after("use YYYY-MM", json!({ "month": "sample" }), false),
            json!([{ "month": "2026-01" }])
        );
    }
}

//! Changes made-up arguments as the server's error message suggests.

use serde_json::Value;

use super::build::names_a_path;
use super::hints::{mentions, names_a_thing, singular_words};
use super::wording;
use crate::model::Corrections;
use crate::model::json;
use crate::model::text::clip;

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
    better.extend(
        (asked_for.len() > 1)
            .then(|| asked_for.iter().fold(arguments.clone(), |all, option| add(&all, option))),
    );

    // Such as `confirm`, or an `operation` that has nothing to work on.
    let is_blamed = |pointer: &str| {
        arguments
            .pointer(pointer)
            .is_some_and(|value| is_said(name_in(pointer)) || value.as_str().is_some_and(is_said))
    };
    let others =
        corrections.choices.iter().filter(|(pointer, _)| corrections.may_write && is_blamed(pointer)).take(6);
    let others: Vec<Value> = others.map(|(pointer, value)| json::with(arguments, pointer, value)).collect();

    // Each with its property's name.
    let mut places: Vec<(String, String, String)> = Vec::new();
    for (pointer, text) in json::strings(arguments) {
        let (name, is_free) =
            (name_in(&pointer), corrections.choices.iter().all(|(fixed, _)| *fixed != pointer));
        places.extend((name != "$setup" && is_free).then(|| (pointer.clone(), name.into(), text)));
    }
    // What it names first is most likely at fault, above all if it quotes its value too.
    let first_named =
        |name: &str| singular_words(name).last().and_then(|last| said.iter().position(|word| word == last));
    let blame = |(_, name, text): &(String, String, String)| (!error.contains(text.as_str()), !is_said(name));
    let least = places.iter().map(blame).min();
    places.retain(|place| Some(blame(place)) == least);
    places.sort_by_key(|(_, name, _)| first_named(name).unwrap_or(usize::MAX));
    for (pointer, name, text) in places.iter().take(3) {
        let mut values = Vec::new();
        if names_a_path(name) {
            let renamed = |ending: &str| {
                std::path::Path::new(text).with_extension(&ending[1..]).to_string_lossy().into()
            };
            values.extend(
                wording::endings_in(&error)
                    .filter(|_| corrections.is_harmless && text.contains('.'))
                    .take(2)
                    .map(renamed),
            );
        } else {
            values.extend(wording::time_in(&error));
            values.extend(wording::choices_in(&error).into_iter().filter(|_| corrections.is_harmless));
            if corrections.is_harmless || !names_a_thing(name) {
                let is_a_property = |word: &String| {
                    arguments.get(word).is_some()
                        || corrections.options.keys().any(|pointer| name_in(pointer) == word)
                };
                let is_own_word = |value: &String| value != text && value != name && !is_a_property(value);
                values.extend(wording::examples_in(&error).into_iter().filter(is_own_word));
            }
        }
        for value in values.into_iter().take(3) {
            let changed = json::with(arguments, pointer, &value.into());
            better.extend((changed != *arguments && !better.contains(&changed)).then_some(changed));
        }
    }
    better.extend(others.into_iter().filter(|other| other != arguments));
    better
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

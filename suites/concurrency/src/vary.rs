//! Gives each call arguments of its own. A tool that de-duplicates would otherwise write once,
//! and a lost write would not show.

use hookproof_guest::diff::for_each_leaf;
use hookproof_guest::hooks::is_a_handler;
use hookproof_guest::host::{event, schema, trial};
use hookproof_guest::{Failure, Value, serde_json};

use crate::CALLS;

/// How many ways of varying are tried before the calls are made alike.
const WAYS: usize = 4;

/// Sets of arguments, one for each call and two more: with all texts varied, then one value at a time, then none.
pub fn choices(input_schema: &Value) -> Result<Vec<Vec<String>>, Failure> {
    let base: Value = serde_json::from_str(&trial::arguments())?;
    if is_a_handler() {
        return Ok(vec![(0..CALLS + 2).map(|nth| overlapping_event(&base, nth)).collect()]);
    }
    let schema = if input_schema.is_object() { input_schema.to_string() } else { "{}".into() };
    let is_valid = |arguments: &String| {
        schema::validate(&schema, arguments).is_ok_and(|violations| violations.is_empty())
    };
    let set_of = |places: &[(String, Twist)]| {
        (0..CALLS + 2).map(|nth| twisted(&base, places, nth)).collect::<Vec<_>>()
    };

    let (mut texts, mut numbers) = (Vec::new(), Vec::new());
    for_each_leaf(&base, &mut |pointer, leaf| {
        let (twists, found): (&[Twist], _) = match leaf {
            // Other paths would be other stores, with nothing to race for.
            Value::String(text) if !text.contains(['/', '\\']) => {
                (&[with_suffix, with_last_digit, with_last_letter], &mut texts)
            }
            Value::Number(number) if number.is_i64() => (&[plus], &mut numbers),
            _ => return,
        };
        if found.len() < 8 {
            let mut places = twists.iter().map(|twist| (pointer.to_owned(), *twist));
            found.extend(places.find(|place| set_of(std::slice::from_ref(place)).iter().all(is_valid)));
        }
    });

    let together = (texts.len() > 1).then(|| set_of(&texts));
    let singly = texts.iter().rev().chain(&numbers).map(|place| set_of(std::slice::from_ref(place)));
    Ok(together.into_iter().chain(singly).take(WAYS).chain([set_of(&[])]).collect())
}

/// Whether one session can fire the hook several times at once.
pub fn event_overlaps() -> bool {
    event::current()
        .is_some_and(|hook| ["Tool", "Subagent", "Permission"].iter().any(|word| hook.event.contains(word)))
}

/// Parallel tool calls share their session and their tool. Other events overlap only between sessions.
fn overlapping_event(base: &Value, nth: usize) -> String {
    let of_calls = [
        "/tool_use_id",
        "/agent_id",
        "/tool_input/command",
        "/tool_input/pattern",
        "/tool_input/url",
        "/prompt",
        "/last_assistant_message",
    ];
    let mut places = Vec::from_iter(of_calls.map(|pointer| (pointer.to_owned(), with_suffix as Twist)));
    places.extend(
        ["/tool_input/file_path", "/tool_response/filePath"]
            .map(|pointer| (pointer.to_owned(), with_other_name as Twist)),
    );
    if !event_overlaps() {
        places.push(("/session_id".into(), with_last_digit));
    }
    twisted(base, &places, nth)
}

fn with_other_name(path: &Value, nth: usize) -> Value {
    let (stem, ending) = path.as_str().and_then(|path| path.rsplit_once('.')).unwrap_or_default();
    format!("{stem}{nth}.{ending}").into()
}

/// Makes the `nth` variant of a value. All variants have the same length, so sizes can be compared.
type Twist = fn(&Value, usize) -> Value;

fn twisted(base: &Value, places: &[(String, Twist)], nth: usize) -> String {
    let mut arguments = base.clone();
    for (pointer, twist) in places {
        if let Some(value) = arguments.pointer_mut(pointer) {
            *value = twist(value, nth);
        }
    }
    arguments.to_string()
}

fn with_suffix(text: &Value, nth: usize) -> Value {
    format!("{}{nth}", text.as_str().unwrap_or_default()).into()
}

fn with_last(text: &Value, last: u8) -> Value {
    let mut text = text.as_str().unwrap_or_default().to_owned();
    text.pop();
    text.push(last.into());
    text.into()
}

fn with_last_digit(text: &Value, nth: usize) -> Value {
    with_last(text, b'0' + (nth as u8 + 1) % 10)
}

fn with_last_letter(text: &Value, nth: usize) -> Value {
    with_last(text, b'a' + nth as u8)
}

fn plus(number: &Value, nth: usize) -> Value {
    number.as_i64().unwrap_or_default().saturating_add(nth as i64).into()
}

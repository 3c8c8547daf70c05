//! Harmless strings and numbers that fit a schema. Every host ends in `.invalid`, which never resolves.

use std::sync::LazyLock;

use hookproof_model::json::for_each_string;
use hookproof_model::text::words_of;
use rand::SeedableRng;
use rand::distr::Distribution;
use regex::{Captures, Regex};
use serde_json::Value;

use super::flatten::Flat;

const LONGEST: usize = 10_000;
pub const PLAIN: &str = "sample";
const UUID: &str = "00000000-0000-4000-8000-000000000001";

/// Each sample, with the formats and the last words of a property's name that call for it.
const SAMPLES: [(&str, &[&str]); 12] = [
    (
        "https://example.invalid/",
        &["uri", "url", "iri", "uri-reference", "endpoint", "link", "webhook", "urls"],
    ),
    ("sample@example.invalid", &["email", "idn-email", "emails"]),
    ("example.invalid", &["hostname", "idn-hostname", "host", "domain"]),
    ("2026-01-02T03:04:05Z", &["date-time", "datetime", "timestamp"]),
    ("2026-01-02", &["date", "day"]),
    ("03:04:05Z", &["time"]),
    ("PT1M", &["duration"]),
    ("192.0.2.1", &["ipv4", "ip"]),
    ("2001:db8::1", &["ipv6"]),
    (UUID, &["uuid", "guid"]),
    ("UTC", &["timezone", "tz", "zone"]),
    ("/sample", &["json-pointer"]),
];

/// Whether the arguments hold a stand-in for a name or an id, as those that `init` writes may.
pub fn holds_a_stand_in(arguments: &Value) -> bool {
    let is_a_stand_in = |text: &str| {
        text == UUID || text.strip_prefix(PLAIN).is_some_and(|mark| mark.len() <= 1 && mark != "s")
    };
    let mut found = false;
    for_each_string(arguments, "", &mut |_, text| found |= is_a_stand_in(text));
    found
}

pub fn string(flat: &Flat, name: &str, nth: usize, variant: usize) -> Option<Value> {
    let length = |keyword: &str| flat.get(keyword).and_then(Value::as_u64).map(|length| length as usize);
    let (shortest, longest) = (length("minLength").unwrap_or(0), length("maxLength").unwrap_or(LONGEST));
    if shortest > LONGEST {
        return None;
    }
    let pattern = flat.get("pattern").and_then(Value::as_str);
    let matcher = pattern.and_then(|pattern| regress::Regex::new(pattern).ok());
    let fits = |text: &String| {
        (shortest..=longest).contains(&text.chars().count())
            && matcher.as_ref().is_none_or(|matcher| matcher.find(text).is_some())
    };

    let called_for = |word: &str| {
        SAMPLES.iter().find(|(_, words)| words.contains(&word)).map(|(sample, _)| (*sample).to_owned())
    };
    let by_format = flat.get("format").and_then(Value::as_str).and_then(called_for);
    let by_name = words_of(name).last().and_then(|word| called_for(word));
    let plain = if nth == 0 { PLAIN.into() } else { format!("{nth}{PLAIN}") };
    let plain: String = format!("{plain:x<shortest$}").chars().take(longest).collect();
    let others = SAMPLES.iter().map(|(sample, _)| (*sample).to_owned());
    let known: Vec<String> = if nth == 0 {
        by_format.into_iter().chain(by_name).chain([plain]).chain(others).collect()
    } else {
        vec![plain]
    };
    known
        .into_iter()
        .find(fits)
        .or_else(|| matching(pattern?, shortest, (nth * 8 + variant) as u64).find(fits))
        .map(Value::from)
}

/// Strings that the pattern is likely to match.
fn matching(pattern: &str, shortest: usize, seed: u64) -> impl Iterator<Item = String> {
    #[expect(clippy::unwrap_used, reason = "the pattern is a constant")]
    static PARTS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\\.|\[\^|\(\?<?[=!](?:\\.|[^()\\])*\)|[\^$]").unwrap());
    // The generator knows no anchors or lookaround, and its classes span all of Unicode.
    let plain = PARTS.replace_all(pattern, |part: &Captures| match &part[0] {
        r"\d" => "[0-9]".to_owned(),
        r"\w" => "[a-z]".to_owned(),
        r"\s" => "[ ]".to_owned(),
        r"\b" => String::new(),
        r"\/" => "/".to_owned(),
        kept if kept.starts_with(['\\', '[']) => kept.to_owned(),
        _ => String::new(),
    });
    let generator = rand_regex::Regex::compile(&plain, shortest.max(3) as u32 + 1)
        .ok()
        .filter(|generator| generator.capacity() <= 16 * LONGEST);
    let mut random = rand_xoshiro::SplitMix64::seed_from_u64(seed);
    generator
        .into_iter()
        .flat_map(move |generator| (0..200).map(|_| generator.sample(&mut random)).collect::<Vec<Vec<u8>>>())
        .flat_map(|bytes| {
            let text = String::from_utf8_lossy(&bytes).into_owned();
            [
                text.chars()
                    .map(
                        |character| {
                            if character.is_ascii_graphic() || character == ' ' { character } else { 'a' }
                        },
                    )
                    .collect(),
                text,
            ]
        })
}

/// As close to 1 as the bounds allow.
pub fn number(flat: &Flat, is_integer: bool, nth: usize) -> Option<Value> {
    let bound = |keyword: &str| flat.get(keyword).and_then(Value::as_f64);
    let (above, below) = (bound("exclusiveMinimum"), bound("exclusiveMaximum"));
    let least = bound("minimum").into_iter().chain(above).fold(f64::NEG_INFINITY, f64::max);
    let most = bound("maximum").into_iter().chain(below).fold(f64::INFINITY, f64::min);
    let step = bound("multipleOf").filter(|step| *step > 0.0);
    let fits = |number: &f64| {
        (least..=most).contains(number)
            && Some(*number) != above
            && Some(*number) != below
            && (!is_integer || number.fract() == 0.0)
    };

    let nearest = 1.0_f64.max(least).min(most);
    let unit = step.unwrap_or(1.0);
    let steps = (0..=nth as i64 + 10)
        .flat_map(|away| [away, -away - 1])
        .map(|away| ((nearest / unit).ceil() + away as f64) * unit);
    let between = if step.is_none() { Some(f64::midpoint(least, most)) } else { None };
    let number = steps.chain(between).filter(fits).nth(nth)?;
    Some(if number.fract() == 0.0 && number.abs() < 9e18 { (number as i64).into() } else { number.into() })
}

//! Recognises timestamps and random ids. A regex engine would double the component's size, and
//! with it the time of a first run.

use std::ops::Range;

use hookproof_guest::Value;

/// `9` stands for a digit, `x` for a hex digit, `T` for `T` or a space.
const DATE_TIME: &[u8] = b"9999-99-99T99:99";
const CLOCK: &[u8] = b"99:99:99";
const UUID: &[u8] = b"xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";

fn starts_like(text: &[u8], shape: &[u8]) -> bool {
    text.len() >= shape.len()
        && shape.iter().zip(text).all(|(wanted, byte)| match wanted {
            b'9' => byte.is_ascii_digit(),
            b'x' => byte.is_ascii_hexdigit(),
            b'T' => matches!(byte, b'T' | b' '),
            _ => wanted == byte,
        })
}

/// A cheap test that spares most replies from being parsed: every shape here has a digit.
pub fn may_hold_any(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

/// The first date with a time, or time of day, with its fraction of a second.
fn find_time(text: &[u8]) -> Option<Range<usize>> {
    let joins = |byte: &u8| byte.is_ascii_digit() || *byte == b':';
    (0..text.len())
        .filter(|&at| text[at].is_ascii_digit() && (at == 0 || !text[at - 1].is_ascii_digit()))
        .find_map(|at| {
            let shape = [DATE_TIME, CLOCK].into_iter().find(|shape| starts_like(&text[at..], shape))?;
            let mut end = at + shape.len();
            // More groups on either side make it something else, such as a MAC address.
            let in_longer_run =
                starts_like(&text[end..], b":x") || (at > 2 && starts_like(&text[at - 3..], b"xx:"));
            if shape == CLOCK && (in_longer_run || text.get(end).is_some_and(u8::is_ascii_digit)) {
                return None;
            }
            while text.get(end).is_some_and(joins) || starts_like(&text[end..], b".9") {
                end += 1;
            }
            Some(at..end)
        })
}

/// Whether the digits are seconds, or a finer unit, since 1970, between 2017 and 2096.
fn is_epoch(number: &str) -> bool {
    let whole = number.split('.').next().unwrap_or_default();
    matches!(whole.len(), 10 | 13 | 16 | 19)
        && number.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
        && ("15".."40").contains(&&whole[..2])
}

fn names_a_time(pointer: &str) -> bool {
    let key = pointer.rsplit('/').next().unwrap_or_default();
    let lower = key.to_ascii_lowercase();
    ["time", "date", "epoch", "created", "modified"].iter().any(|word| lower.contains(word))
        || ["at", "ts", "now"].contains(&lower.as_str())
        || ["_at", "At", "_ts"].iter().any(|ending| key.ends_with(ending))
}

/// The timestamp in one value of a reply. A bare number counts only under a key that says so.
pub fn timestamp_in(pointer: &str, leaf: &Value) -> Option<Value> {
    match leaf {
        Value::String(text) if is_epoch(text) && names_a_time(pointer) => Some(leaf.clone()),
        Value::String(text) => find_time(text.as_bytes()).map(|found| text[found].into()),
        Value::Number(number) if names_a_time(pointer) && is_epoch(&number.to_string()) => Some(leaf.clone()),
        _ => None,
    }
}

/// The text with each timestamp replaced by one mark.
pub fn without_timestamps(mut text: &str) -> String {
    let mut marked = String::new();
    while let Some(found) = find_time(text.as_bytes()) {
        marked.push_str(&text[..found.start]);
        marked.push('\0');
        text = &text[found.end..];
    }
    marked.push_str(text);
    let is_separator = |character: char| !character.is_ascii_alphanumeric() && character != '.';
    let mut plain = String::new();
    for piece in marked.split_inclusive(is_separator) {
        let word = piece.trim_end_matches(is_separator);
        plain.push_str(if is_epoch(word) { "\0" } else { word });
        plain.push_str(&piece[word.len()..]);
    }
    plain
}

/// The second of the minute of each timestamp in a text. It is the same in every zone and format.
pub fn seconds_in(text: &str) -> Vec<u64> {
    let words = text.split(|character: char| !character.is_ascii_digit() && character != '.');
    let mut seconds: Vec<u64> = words
        .filter(|word| is_epoch(word))
        .filter_map(|word| Some(word[..10].parse::<u64>().ok()? % 60))
        .collect();
    let mut rest = text;
    while let Some(found) = find_time(rest.as_bytes()) {
        seconds.extend(
            rest[found.clone()].split(':').nth(2).and_then(|second| second.get(..2)?.parse::<u64>().ok()),
        );
        rest = &rest[found.end..];
    }
    seconds
}

/// The first UUID, ULID, or 24- or 32-digit hex id. Longer hex is a hash of some content.
pub fn id_in(text: &str) -> Option<&str> {
    let mut words = text.split(|character: char| !character.is_ascii_alphanumeric() && character != '-');
    words.find_map(|word| {
        let last_start = word.len().checked_sub(24)?;
        let uuid = (0..=last_start).find(|&at| starts_like(&word.as_bytes()[at..], UUID));
        uuid.map(|at| &word[at..at + UUID.len()]).or_else(|| word.split('-').find(|part| is_compact_id(part)))
    })
}

fn is_compact_id(word: &str) -> bool {
    let mixed =
        word.bytes().any(|byte| byte.is_ascii_digit()) && word.bytes().any(|byte| byte.is_ascii_alphabetic());
    mixed
        && match word.len() {
            24 | 32 => word.bytes().all(|byte| byte.is_ascii_hexdigit()),
            26 => {
                word.starts_with('0')
                    && word.bytes().all(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase())
            }
            _ => false,
        }
}

#[cfg(test)]
mod tests {
    use hookproof_guest::json;

    use super::*;

    #[test]
    fn finds_timestamps() {
        assert_eq!(
            timestamp_in("", &json!("at 2026-01-02T03:04:05.678Z.")),
            Some(json!("2026-01-02T03:04:05.678"))
        );
        assert_eq!(timestamp_in("", &json!("Fri Jan 02 2026 03:04:05 GMT")), Some(json!("03:04:05")));
        assert_eq!(
            timestamp_in("/updatedAt", &json!(1_767_323_045_000_u64)),
            Some(json!(1_767_323_045_000_u64))
        );
    }

    #[test]
    fn other_numbers_are_no_timestamps() {
        assert_eq!(timestamp_in("/bytes", &json!(1_767_323_045)), None);
        assert_eq!(timestamp_in("", &json!("2026-01-02, 00:11:22:33:44:55")), None);
    }

    #[test]
    fn only_timestamps_are_blanked() {
        assert_eq!(
            without_timestamps("a 2026-01-02 03:04:05.1 1767323045.5"),
            without_timestamps("a 2027-01-02 03:04:06 1767323046")
        );
        assert_ne!(without_timestamps("n=1 at 03:04:05"), without_timestamps("n=2 at 03:04:06"));
    }

    #[test]
    fn finds_ids_but_not_hashes_or_words() {
        assert_eq!(
            id_in("note-0b9f1c52-7c1e-4f0a-9d53-2f6a1e8b7c44.md"),
            Some("0b9f1c52-7c1e-4f0a-9d53-2f6a1e8b7c44")
        );
        assert_eq!(id_in("id: 01ARZ3NDEKTSV4RRFFQ69G5FAV"), Some("01ARZ3NDEKTSV4RRFFQ69G5FAV"));
        assert_eq!(id_in("commit da39a3ee5e6b4b0d3255bfef95601890afd80709 antidisestablishmentarian"), None);
    }
}

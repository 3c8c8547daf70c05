//! Turns the entries that differ into changes, field by field: JSON by pointer, other text by line.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;
use std::ops::Range;

use hookproof_model::json::{parse_exactly, pointer_to};
use hookproof_model::recording::{Content, Delta, Part, SnapshotSet};
use hookproof_model::{Change, text};
use imara_diff::{Algorithm, Diff, InternedInput, Interner};
use serde_json::Value;

use super::{commits, rows};

pub fn changes(part: &Part) -> &[Change] {
    part.changes.get_or_init(|| compare(part))
}

fn compare(part: &Part) -> Vec<Change> {
    let deltas = rows::without_new_ids(&part.deltas);
    let keys: BTreeSet<&str> = deltas.iter().map(|delta| delta.key.as_str()).collect();
    let mut found = Vec::new();
    for delta in deltas.iter().filter(|delta| !goes_without_saying(delta, &keys)) {
        let mut comparison = Comparison { part, delta, found: &mut found };
        let (old, new) = (delta.before.as_ref(), delta.after.as_ref());
        match old.and_then(Content::text).zip(new.and_then(Content::text)) {
            Some((old, new)) => comparison.documents("", old, new),
            None => {
                let size = |side: Option<&Content>| side.map_or(0, |side| side.size().cast_signed());
                comparison.push("", old.map(shown), new.map(shown), size(new) - size(old));
            }
        }
    }
    commits::in_place_of_objects(&mut found);
    found
}

/// Whether an entry came or went only because others did: a file's attributes with the file, or
/// the `[]` that a probe shows until a list gets its first item.
fn goes_without_saying(delta: &Delta, keys: &BTreeSet<&str>) -> bool {
    let Some(lone) = delta.before.as_ref().xor(delta.after.as_ref()) else { return false };
    let has_items = || {
        let below = format!("{}/", delta.key);
        keys.range(below.as_str()..).next().is_some_and(|next| next.starts_with(&below))
    };
    delta.key.ends_with("#attributes") || (matches!(lone.text(), Some("[]" | "{}")) && has_items())
}

/// One snapshot in place of two in a row, so that what came and went between them is no change.
pub fn merge(earlier: SnapshotSet, mut later: SnapshotSet) -> SnapshotSet {
    for old in earlier.parts {
        let Some(new) = later.parts.iter_mut().find(|new| new.source == old.source) else {
            later.parts.push(old);
            continue;
        };
        let mut by_key: BTreeMap<String, Delta> = BTreeMap::new();
        for delta in old.deltas.into_iter().chain(new.deltas.drain(..)) {
            let after = delta.after.clone();
            by_key.entry(delta.key.clone()).or_insert(delta).after = after;
        }
        new.changes.take();
        new.deltas = by_key.into_values().filter(|delta| delta.before != delta.after).collect();
    }
    later
}

/// Each run of items that went, with the run that took its place.
fn hunks<T: Eq + Hash>(old: &[T], new: &[T]) -> Vec<(Range<usize>, Range<usize>)> {
    let mut input =
        InternedInput { before: Vec::new(), after: Vec::new(), interner: Interner::new(old.len()) };
    input.update_before(old.iter());
    input.update_after(new.iter());
    let range = |range: Range<u32>| range.start as usize..range.end as usize;
    Diff::compute(Algorithm::Myers, &input)
        .hunks()
        .map(|hunk| (range(hunk.before), range(hunk.after)))
        .collect()
}

fn shown(content: &Content) -> String {
    match content {
        Content::Text(text) => as_json(text),
        Content::LongText { size, digest } | Content::Binary { size, digest } => {
            as_json(&format!("{size} bytes ({})", text::clip(digest, 32)))
        }
    }
}

fn as_json(text: &str) -> String {
    match serde_json::from_str::<serde::de::IgnoredAny>(text) {
        Ok(_) => text.trim().into(),
        Err(_) => Value::from(text).to_string(),
    }
}

struct Comparison<'a> {
    part: &'a Part,
    delta: &'a Delta,
    found: &'a mut Vec<Change>,
}

impl Comparison<'_> {
    fn push(&mut self, inside: &str, before: Option<String>, after: Option<String>, added_bytes: i64) {
        let Delta { key, file, bookkeeping, before: old, after: new } = self.delta;
        self.found.push(Change {
            source: self.part.source.clone(),
            kind: self.part.kind,
            store: file.as_ref().unwrap_or(&self.part.source).clone(),
            place: if inside.is_empty() { key.clone() } else { format!("{key}#{inside}") },
            bookkeeping: *bookkeeping,
            opaque: matches!((old, new), (Some(Content::Binary { .. }), Some(Content::Binary { .. }))),
            added_entries: i64::from(new.is_some()) - i64::from(old.is_some()),
            before,
            after,
            added_bytes,
        });
    }

    fn whole(&mut self, inside: &str, before: Option<&str>, after: Option<&str>) {
        let length = |text: Option<&str>| text.map_or(0, |text| text.len() as i64);
        self.push(inside, before.map(as_json), after.map(as_json), length(after) - length(before));
    }

    /// Two texts that differ, and that may be JSON.
    fn documents(&mut self, inside: &str, old: &str, new: &str) {
        match parse_exactly(old).and_then(|old| Some((old, parse_exactly(new)?))) {
            Some((old, new)) => self.values(inside, Some(&old), Some(&new)),
            None => self.lines(inside, old, new),
        }
    }

    fn values(&mut self, inside: &str, old: Option<&Value>, new: Option<&Value>) {
        match (old, new) {
            _ if old == new => {}
            (Some(Value::Object(old)), Some(Value::Object(new))) => {
                for key in old.keys().chain(new.keys().filter(|key| !old.contains_key(*key))) {
                    self.values(&pointer_to(inside, key), old.get(key), new.get(key));
                }
            }
            (Some(Value::Array(old)), Some(Value::Array(new))) => {
                for (removed, added) in hunks(old, new) {
                    let (old, new) = (&old[removed], &new[added.clone()]);
                    for offset in 0..old.len().max(new.len()) {
                        self.values(
                            &pointer_to(inside, added.start + offset),
                            old.get(offset),
                            new.get(offset),
                        );
                    }
                }
            }
            (Some(Value::String(old)), Some(Value::String(new)))
                if old.contains('\n') || new.contains('\n') =>
            {
                self.lines(inside, old, new)
            }
            _ => {
                self.whole(inside, old.map(Value::to_string).as_deref(), new.map(Value::to_string).as_deref())
            }
        }
    }

    fn lines(&mut self, inside: &str, old: &str, new: &str) {
        let (old_lines, new_lines): (Vec<&str>, Vec<&str>) = (old.lines().collect(), new.lines().collect());
        if old_lines == new_lines || !(old.contains('\n') || new.contains('\n')) {
            return self.whole(inside, Some(old), Some(new));
        }
        for (removed, added) in hunks(&old_lines, &new_lines) {
            let line =
                |index: usize| format!("{inside}{}L{}", if inside.is_empty() { "" } else { "#" }, index + 1);
            let paired = removed.len().min(added.len());
            for (old, new) in removed.clone().zip(added.clone()) {
                self.documents(&line(new), old_lines[old], new_lines[new]);
            }
            let rest = |lines: &[&str]| (lines.len() > paired).then(|| lines[paired..].join("\n") + "\n");
            let (gone, come) = (rest(&old_lines[removed]), rest(&new_lines[added.clone()]));
            if gone.is_some() || come.is_some() {
                let length = |text: &Option<String>| text.as_ref().map_or(0, |text| text.len() as i64);
                let shown =
                    |text: &Option<String>| text.as_ref().map(|text| as_json(&text[..text.len() - 1]));
                self.push(
                    &line(added.start + paired),
                    shown(&gone),
                    shown(&come),
                    length(&come) - length(&gone),
                );
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use hookproof_model::SourceKind;
    use hookproof_model::recording::Moment;
    use hookproof_testing::{delta, seeded};

    fn part(deltas: Vec<Delta>) -> Part {
        Part::new("probe", SourceKind::Probe, 1, deltas)
    }

    fn described(deltas: Vec<Delta>) -> Vec<String> {
        let describe = |Change { place, before, after, added_bytes, .. }| {
            format!("{place} {} {} {added_bytes:+}", before.unwrap_or_default(), after.unwrap_or_default())
        };
        compare(&part(deltas)).into_iter().map(describe).collect()
    }

    fn changes(old: &str, new: &str) -> Vec<String> {
        described(vec![delta("k", Some(old), Some(new))])
    }

    #[test]
    fn a_list_that_gets_its_first_item_is_one_change() {
        assert_eq!(
            described(vec![delta("/a", Some("[]"), None), delta("/a/0", None, Some("1"))]),
            ["/a/0  1 +1"]
        );
    }

    #[test]
    fn attributes_count_only_when_they_change() {
        assert!(described(vec![delta("f#attributes", None, Some("{}"))]).is_empty());
        assert_eq!(described(vec![delta("f#attributes", Some("644"), Some("600"))]).len(), 1);
    }

    #[test]
    fn a_row_under_a_new_id_is_no_change() {
        let (old, new) = (r#"{"id":1,"tag":"tea"}"#, r#"{"id":3,"tag":"tea"}"#);
        assert!(described(vec![delta("t[1]", Some(old), None), delta("t[3]", None, Some(new))]).is_empty());
    }

    #[test]
    fn a_second_equal_row_is_a_change() {
        let row = Some(r#"{"tag":"tea"}"#);
        assert_eq!(
            described(vec![delta("t[1]", row, None), delta("t[2]", None, row), delta("t[3]", None, row)])
                .len(),
            1
        );
    }

    #[test]
    fn a_row_does_not_cancel_one_of_another_table_or_under_a_natural_key() {
        let row = Some(r#"{"tag":"tea"}"#);
        assert_eq!(described(vec![delta("a[1]", row, None), delta("b[1]", None, row)]).len(), 2);
        let (old, new) = (r#"{"year":2025,"n":1}"#, r#"{"year":2026,"n":1}"#);
        assert_eq!(
            described(vec![delta("t[2025]", Some(old), None), delta("t[2026]", None, Some(new))]).len(),
            2
        );
    }

    #[test]
    fn a_table_of_one_id_is_a_counter() {
        assert_eq!(described(vec![delta("next[1]", Some(r#"{"id":1}"#), Some(r#"{"id":2}"#))]).len(), 1);
    }

    #[test]
    fn a_row_that_is_made_again_shows_only_its_new_time() {
        let old = r#"{"id":1,"tag":"tea","at":"2026-01-02 03:04:05"}"#;
        let new = r#"{"id":2,"tag":"tea","at":"2026-01-02 03:04:06"}"#;
        assert_eq!(
            described(vec![delta("t[1]", Some(old), None), delta("t[2]", None, Some(new))]),
            [r#"t[2]#/at "2026-01-02 03:04:05" "2026-01-02 03:04:06" +0"#]
        );
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn texts_that_differ_give_a_change(old in "[a-c\n]{0,12}", new in "[a-c\n]{0,12}") {
            prop_assume!(old != new);
            prop_assert!(!changes(&old, &new).is_empty());
        }

        #[test]
        fn merged_snapshots_compare_the_first_value_with_the_last(
            values in prop::collection::vec(prop::option::of("[ab]"), 3..6),
        ) {
            let set = |pair: &[Option<String>]| SnapshotSet {
                moment: Moment::AfterCall,
                pending: false,
                parts: vec![part(vec![delta("k", pair[0].as_deref(), pair[1].as_deref())])],
            };
            let merged = values.windows(2).map(set).reduce(merge).map(|set| set.parts[0].deltas.clone());
            let (first, last) = (values[0].as_deref(), values[values.len() - 1].as_deref());
            prop_assert_eq!(merged, Some(Vec::from_iter((first != last).then(|| delta("k", first, last)))));
        }
    }

    #[test]
    fn json_is_compared_by_field_in_any_key_order() {
        assert_eq!(changes(r#"{"a":1,"b":[2]}"#, r#"{"b":[2,30],"a":1}"#), ["k#/b/1  30 +2"]);
        assert!(changes(r#"{"a":1,"b":2}"#, r#"{"b":2, "a":1}"#).is_empty());
    }

    #[test]
    fn an_item_at_the_front_of_a_list_is_one_change() {
        assert_eq!(changes(r#"[{"n":1},{"n":2}]"#, r#"[{"n":3},{"n":1},{"n":2}]"#), [r#"k#/0  {"n":3} +7"#]);
    }

    #[test]
    fn text_is_compared_by_line_and_json_lines_by_field() {
        assert_eq!(changes("a\n", "a\nb\nc\n"), [r#"k#L2  "b\nc" +4"#]);
        assert_eq!(changes("{\"n\":1}\n{\"n\":1}\n", "{\"n\":1}\n{\"n\":2}\n"), ["k#L2/n 1 2 +0"]);
    }

    #[test]
    fn no_change_is_lost_to_rounding_or_line_endings() {
        assert_eq!(changes("1180591620717411303425", "1180591620717411303426").len(), 1);
        assert_eq!(changes("a\nb", "a\nb\n").len(), 1);
        let row = |last: u8| format!(r#"{{"id":1,"sum":1.00000000000000000{last}}}"#);
        assert_eq!(described(vec![delta("t[1]", Some(&row(1)), Some(&row(2)))]).len(), 1);
    }
}

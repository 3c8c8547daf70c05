//! Compares JSON values without regard to key order, and integers exactly.

use serde_json::{Number, Value};

/// One place where two values differ. A side is `None` if it has nothing there.
#[derive(Debug, PartialEq)]
pub struct Difference<'a> {
    pub pointer: String,
    pub before: Option<&'a Value>,
    pub after: Option<&'a Value>,
    /// Whether the place is an item of an array.
    pub in_array: bool,
}

/// The deepest places at which the values differ.
pub fn differences<'a>(before: Option<&'a Value>, after: Option<&'a Value>) -> Vec<Difference<'a>> {
    let mut found = Vec::new();
    compare(before, after, &mut String::new(), false, &mut found);
    found
}

fn compare<'a>(
    before: Option<&'a Value>,
    after: Option<&'a Value>,
    pointer: &mut String,
    in_array: bool,
    found: &mut Vec<Difference<'a>>,
) {
    match (before, after) {
        (Some(Value::Object(old)), Some(Value::Object(new))) => {
            for key in old.keys().chain(new.keys().filter(|key| !old.contains_key(*key))) {
                below(pointer, key, |at| compare(old.get(key), new.get(key), at, false, found));
            }
        }
        (Some(Value::Array(old)), Some(Value::Array(new))) => {
            for index in 0..old.len().max(new.len()) {
                let (old, new) = (old.get(index), new.get(index));
                below(pointer, &index.to_string(), |at| compare(old, new, at, true, found));
            }
        }
        (Some(Value::Number(old)), Some(Value::Number(new))) if same_number(old, new) => {}
        _ if before == after => {}
        _ => found.push(Difference { pointer: pointer.clone(), before, after, in_array }),
    }
}

/// Visits every scalar and every empty array or object, with its JSON pointer.
pub fn for_each_leaf<'a>(value: &'a Value, visit: &mut dyn FnMut(&str, &'a Value)) {
    walk(value, &mut String::new(), visit);
}

fn walk<'a>(value: &'a Value, pointer: &mut String, visit: &mut dyn FnMut(&str, &'a Value)) {
    match value {
        Value::Object(members) if !members.is_empty() => {
            for (key, member) in members {
                below(pointer, key, |at| walk(member, at, visit));
            }
        }
        Value::Array(items) if !items.is_empty() => {
            for (index, item) in items.iter().enumerate() {
                below(pointer, &index.to_string(), |at| walk(item, at, visit));
            }
        }
        leaf => visit(pointer, leaf),
    }
}

fn below(pointer: &mut String, key: &str, visit: impl FnOnce(&mut String)) {
    let length = pointer.len();
    pointer.push('/');
    for character in key.chars() {
        match character {
            '~' => pointer.push_str("~0"),
            '/' => pointer.push_str("~1"),
            other => pointer.push(other),
        }
    }
    visit(pointer);
    pointer.truncate(length);
}

/// Whether the number was written with a fraction or an exponent.
pub fn is_float(number: &Number) -> bool {
    number.to_string().contains(['.', 'e', 'E'])
}

fn same_number(old: &Number, new: &Number) -> bool {
    old == new
        || ((is_float(old) || is_float(new)) && old.as_f64().is_some_and(|old| Some(old) == new.as_f64()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    fn any_json() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![
            any::<i64>().prop_map(Value::from),
            any::<bool>().prop_map(Value::from),
            "[a-z/~]{0,4}".prop_map(Value::from),
        ];
        leaf.prop_recursive(4, 40, 5, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from),
                prop::collection::vec(("[a-d/~]{1,2}", inner), 0..5).prop_map(Value::from_iter),
            ]
        })
    }

    fn written_backwards(value: &Value) -> String {
        match value {
            Value::Object(members) => {
                let members = members
                    .iter()
                    .rev()
                    .map(|(key, member)| format!("{}:{}", json!(key), written_backwards(member)));
                format!("{{{}}}", members.collect::<Vec<_>>().join(","))
            }
            Value::Array(items) => {
                format!("[{}]", items.iter().map(written_backwards).collect::<Vec<_>>().join(","))
            }
            leaf => leaf.to_string(),
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn key_order_is_no_difference(value in any_json()) {
            let reordered: Value = serde_json::from_str(&written_backwards(&value))?;
            prop_assert_eq!(differences(Some(&value), Some(&reordered)), []);
        }

        #[test]
        fn each_difference_points_at_its_two_values(old in any_json(), new in any_json()) {
            let found = differences(Some(&old), Some(&new));
            prop_assert_eq!(found.is_empty(), old == new);
            for difference in found {
                prop_assert_eq!(old.pointer(&difference.pointer), difference.before);
                prop_assert_eq!(new.pointer(&difference.pointer), difference.after);
            }
        }
    }

    #[test]
    fn numbers_are_compared_by_value() {
        assert_eq!(differences(Some(&json!(1)), Some(&json!(1.0))), []);
        assert_eq!(differences(Some(&json!(1_u64 << 60)), Some(&json!((1_u64 << 60) + 1))).len(), 1);
    }
}

//! The config's entries for the user's components, and edits of them that keep its comments and layout.

use std::path::Path;

use anyhow::{Context, Result};
use jsonc_parser::cst::{CstInputValue, CstNode, CstRootNode};
use serde_json::{Value, json};

use super::components::ListedProbe;
use super::{Config, Grants, ProbeSpec, Source, StateProbe};

pub struct Entry<'a> {
    pub pointer: String,
    pub place: &'a Path,
    pub sha256: Option<&'a str>,
    pub grants: &'a Grants,
}

pub fn entries(config: &Config) -> Vec<Entry<'_>> {
    let suites = config.components.iter().enumerate().map(|(index, spec)| Entry {
        pointer: format!("/components/{index}"),
        place: &spec.suite,
        sha256: spec.sha256.as_deref(),
        grants: &spec.grants,
    });
    let of_tools = config
        .probes
        .iter()
        .enumerate()
        .map(|(index, entry)| (format!("/probes/{index}/stateProbe"), &entry.state_probe));
    let places = [("/stateProbe".to_owned(), &config.state_probe)].into_iter().chain(of_tools);
    let probes =
        places.flat_map(|(pointer, probe)| specs(pointer, probe.as_ref())).filter_map(|(pointer, spec)| {
            Some(Entry {
                pointer,
                place: spec.component.as_deref()?,
                sha256: spec.sha256.as_deref(),
                grants: &spec.grants,
            })
        });
    suites.chain(probes).collect()
}

fn specs(pointer: String, probe: Option<&StateProbe>) -> Vec<(String, &ProbeSpec)> {
    match probe {
        Some(StateProbe::One(spec)) => vec![(pointer, spec)],
        Some(StateProbe::Many(listed)) => {
            Vec::from_iter(listed.iter().enumerate().filter_map(|(index, probe)| match probe {
                ListedProbe::One(spec) => Some((format!("{pointer}/{index}"), &**spec)),
                ListedProbe::Mode(_) => None,
            }))
        }
        _ => Vec::new(),
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => {
            CstInputValue::Object(members.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}

pub fn with_suite(source: &Source, entry: &Value) -> Result<String> {
    let root = CstRootNode::parse(source.text(), &Default::default())?;
    root.object_value_or_set().array_value_or_set("components").append(input(entry));
    Ok(root.to_string())
}

/// The probe joins those that there are, `"auto"` too.
pub fn with_probe(source: &Source, present: Option<&StateProbe>, entry: &Value) -> Result<String> {
    let mut text = source.text().to_owned();
    if matches!(present, Some(StateProbe::One(_)))
        && let Some(span) = source.span("/stateProbe", false)
    {
        text.insert(span.end, ']');
        text.insert(span.start, '[');
    }
    let root = CstRootNode::parse(&text, &Default::default())?;
    let config = root.object_value_or_set();
    let whole = || {
        input(&if present.is_none_or(StateProbe::includes_auto) {
            json!(["auto", entry])
        } else {
            json!([entry])
        })
    };
    match (present, config.get("stateProbe")) {
        (None | Some(StateProbe::Mode(_)), Some(member)) => member.set_value(whole()),
        (_, None) => _ = config.append("stateProbe", whole()),
        _ => _ = config.array_value_or_set("stateProbe").append(input(entry)),
    }
    Ok(root.to_string())
}

/// `removed` has the kind and the index of each grant that goes, and `added` the kind and the item.
pub fn repinned(
    source: &Source,
    pointer: &str,
    sha256: &str,
    removed: &[(&str, usize)],
    added: &[(&str, &str)],
) -> Result<String> {
    let root = CstRootNode::parse(source.text(), &Default::default())?;
    let step = |node: CstNode, step: &str| match step.parse::<usize>() {
        Ok(index) => node.as_array()?.elements().into_iter().nth(index),
        Err(_) => node.as_object()?.get(step)?.value(),
    };
    let entry = root
        .value()
        .and_then(|root| pointer.split('/').skip(1).try_fold(root, step)?.as_object())
        .context("the entry has moved")?;
    entry.get("sha256").context("the entry has no `sha256`")?.set_value(input(&json!(sha256)));
    let list = |kind: &str| entry.object_value_or_set("grants").array_value_or_set(kind);
    let to_remove: Vec<CstNode> =
        removed.iter().filter_map(|(kind, index)| list(kind).elements().into_iter().nth(*index)).collect();
    for element in to_remove {
        element.remove();
    }
    for (kind, item) in added {
        list(kind).append(input(&json!(item)));
    }
    Ok(root.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Text;

    fn parse(text: &str) -> (Source, Value) {
        Source::parse_json(
            "c.json".as_ref(),
            Text { content: text.into(), was_utf8: true },
            &Default::default(),
        )
        .unwrap()
    }

    #[test]
    fn a_probe_joins_whatever_watches_the_state() {
        let cases = [
            ("{}", json!(["auto", 1])),
            (r#"{"stateProbe": "auto"}"#, json!(["auto", 1])),
            (r#"{"stateProbe": "none"}"#, json!([1])),
            (r#"{"stateProbe": {"tool": /* ours */ "a"}}"#, json!([{ "tool": "a" }, 1])),
            (r#"{"stateProbe": [{"tool": "a"},]}"#, json!([{ "tool": "a" }, 1])),
        ];
        for (text, expected) in cases {
            let (source, document) = parse(text);
            let config: Config = serde_json::from_value(document).unwrap();
            let edited = with_probe(&source, config.state_probe.as_ref(), &json!(1)).unwrap();
            assert_eq!(
                (&parse(&edited).1["stateProbe"], edited.contains("ours")),
                (&expected, text.contains("ours"))
            );
        }
    }

    #[test]
    fn repinning_changes_the_hash_and_the_grants_alone() {
        let text = "// ours\r\n{\"components\": [{\"sha256\": \"a\", \"grants\": {\"env\": [\"A\", \"B\", \"C\"]}}]}\r\n";
        let edited =
            repinned(&parse(text).0, "/components/0", "b", &[("env", 0), ("env", 2)], &[("env", "D")])
                .unwrap();
        assert_eq!(edited, text.replace("\"a\"", "\"b\"").replace(r#""A", "B", "C""#, r#" "B", "D""#));
    }
}

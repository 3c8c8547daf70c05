//! Stores the marker, has the server's own tool delete it, and looks for what is left.

use hookproof_guest::diff::for_each_leaf;
use hookproof_guest::host::server::{self, Found, Holding, OtherTool, Tried};
use hookproof_guest::host::{experiments, trial};
use hookproof_guest::texts::Texts;
use hookproof_guest::{Failure, Finding, Severity, Tool, Value, json, serde_json};

use crate::codes::SURVIVES;
use crate::marker::{Marker, Planted};
use crate::{places, storing, wording};

const DELETERS: usize = 3;
const READERS: usize = 3;

#[derive(Default)]
pub struct Deletion {
    pub findings: Vec<Finding>,
    /// What became of it, for the map.
    pub words: Vec<String>,
    /// Why there is no verdict, if the server has a tool that should have given one.
    pub doubt: Option<String>,
}

struct Attempt {
    tried: Tried,
    /// Whether it is known to have acted on the thing with the marker.
    hit_it: bool,
    left: Found,
}

pub fn check(tool: &Tool, marker: &Marker, texts: &Texts, planted: &Planted) -> Result<Deletion, Failure> {
    let (others, mut deletion) = (server::other_tools()?, Deletion::default());
    let mut deleters = Vec::from_iter(others.iter().filter(|other| wording::deletes(&other.name)));
    let is_alone = deleters.len() == 1;
    let is_counterpart = |deleter: &OtherTool| wording::is_counterpart(&deleter.name, &tool.name);
    if deleters.iter().any(|deleter| is_counterpart(deleter)) {
        deleters.retain(|deleter| is_counterpart(deleter));
    }
    let mut is_removed = false;
    for deleter in deleters.iter().take(DELETERS) {
        let (name, Attempt { tried, hit_it, left }) =
            (&deleter.name, attempt(deleter, &others, marker, texts, planted)?);
        let [stored, leftover] = [Holding::Stored, Holding::Leftover]
            .map(|holding| places::names(&left, |place| place.holding == holding));
        let is_by_id = !marker.parts.iter().any(|part| tried.arguments.contains(part));
        let listing: Value = serde_json::from_str(&deleter.listing)?;
        let archives = wording::archives(name, listing["description"].as_str().unwrap_or_default());
        let finding = |message: String, places: &[String]| {
            let severity = (archives || stored.is_empty()).then_some(Severity::Warn);
            places::findings(&SURVIVES, &message, places)
                .map(move |finding| Finding { severity, ..finding })
                .collect::<Vec<_>>()
        };
        if stored.is_empty() {
            is_removed = true;
            let rest = if leftover.is_empty() { "" } else { ", but for bytes outside the rows" };
            deletion.words.push(format!("{name} removes it{rest}"));
            deletion.findings.extend(finding(
                format!("after {name}, no row holds the test input, but the file's bytes do"),
                &leftover,
            ));
            deletion.doubt = left.gaps.first().map(|(_, gap)| format!("after {name}, {gap}"));
        } else if hit_it && (is_counterpart(deleter) || (is_alone && is_by_id)) {
            let verb = if archives { "archives it" } else { "leaves it" };
            deletion.words.push(format!("{name} {verb} in {}", places::list(&stored)));
            deletion
                .findings
                .extend(finding(format!("after {name} succeeded, the test input is still stored"), &stored));
        } else if is_counterpart(deleter) && !is_removed {
            let why = tried.error.unwrap_or_else(|| "it was not seen to act on the marked entry".into());
            deletion.doubt = Some(format!(
                "{name} could not be tried with {}: {why}. For a verdict, have {} answer with the id that {name} takes",
                tried.arguments, tool.name
            ));
        }
    }
    if deletion.words.is_empty() {
        let names =
            places::list(&Vec::from_iter(deleters.iter().take(DELETERS).map(|deleter| deleter.name.clone())));
        deletion.words.push(match () {
            () if deleters.is_empty() => "the server has no tool that deletes one entry".into(),
            () => format!("not seen: it stayed after {names}, which may be for other things"),
        });
    }
    Ok(deletion)
}

fn attempt(
    deleter: &OtherTool,
    others: &[OtherTool],
    marker: &Marker,
    texts: &Texts,
    first: &Planted,
) -> Result<Attempt, Failure> {
    experiments::reset()?;
    let places = Vec::from_iter(texts.places.iter().filter(|place| first.pointers.contains(&place.pointer)));
    let Planted { arguments, call, .. } = marker.plant_in(texts, &places)?;
    let reply = trial::read_reply(call.id).unwrap_or_default();
    // A reply with no digit holds no id.
    let has_id = call.error_text().contains(|character: char| character.is_ascii_digit());
    let mut known = if has_id { json!({}) } else { entry_with_marker(others, marker)? };
    // A part of an entry, such as an observation, is named by its text.
    let (thing, sent) =
        (wording::thing(&deleter.name).unwrap_or_default(), serde_json::from_str::<Value>(&arguments)?);
    known[&thing] =
        first.pointers.first().and_then(|pointer| sent.pointer(pointer)).cloned().unwrap_or_default();
    let before = changes()?;
    let tried = server::try_tool(&deleter.name, &known.to_string())?;
    let by_text = Texts::of(serde_json::from_str(&tried.arguments)?, &Value::Null)
        .places
        .iter()
        .any(|place| place.word == thing);
    let is_aimed = tried.error.is_none()
        && (tried.arguments.contains(&marker.parts[1]) || !by_text)
        && names_one_of(&tried.arguments, &[&arguments, &reply, &known.to_string()])?;
    let is_by_its_id = !deleter.listing.to_lowercase().contains("dry")
        && wording::names_an_id(&call.error_text())
        && names_one_of(&tried.arguments, &[&call.error_text()])?;
    // One that keeps the deletion in memory changes no file, but does not find the thing a second time.
    let hit_it = is_aimed
        && (is_by_its_id || changes()? != before || {
            let again = server::try_tool(&deleter.name, &tried.arguments)?;
            again.error.is_some() || again.arguments != tried.arguments
        });
    Ok(Attempt { tried, hit_it, left: marker.search()? })
}

fn changes() -> Result<Vec<(String, Option<String>)>, Failure> {
    let changes = storing::changes()?.into_iter();
    Ok(changes.filter(|change| !change.bookkeeping).map(|change| (change.place, change.after)).collect())
}

/// Whether some value of the arguments stands, as a whole, in one of the texts.
fn names_one_of(arguments: &str, texts: &[&str]) -> Result<bool, Failure> {
    let mut is_named = false;
    for_each_leaf(&serde_json::from_str(arguments)?, &mut |_, leaf| {
        let value = leaf.as_str().map_or_else(|| leaf.to_string(), String::from);
        let is_whole = |text: &str, at: usize| {
            !text[..at].ends_with(char::is_alphanumeric)
                && !text[at + value.len()..].starts_with(char::is_alphanumeric)
        };
        is_named |= (leaf.is_string() || leaf.is_number())
            && texts.iter().any(|text| text.match_indices(&value).any(|(at, _)| is_whole(text, at)));
    });
    Ok(is_named)
}

/// What one of the server's readers shows of the marked entry, its id included.
fn entry_with_marker(others: &[OtherTool], marker: &Marker) -> Result<Value, Failure> {
    let is_reader = |other: &&OtherTool| {
        serde_json::from_str::<Value>(&other.listing)
            .is_ok_and(|listing| listing["annotations"]["readOnlyHint"] == true)
            || ["list", "search", "get", "read", "recall"].iter().any(|verb| other.name.contains(verb))
    };
    for reader in others.iter().filter(is_reader).take(READERS) {
        let reply = serde_json::from_str(&server::try_tool(&reader.name, "{}")?.reply)?;
        if let Some(entry) = innermost_object(&reply, &marker.parts[1]) {
            return Ok(entry.clone());
        }
    }
    Ok(json!({}))
}

fn innermost_object<'a>(value: &'a Value, text: &str) -> Option<&'a Value> {
    let children = value
        .as_array()
        .into_iter()
        .flatten()
        .chain(value.as_object().into_iter().flat_map(|members| members.values()));
    let inner = children.clone().find_map(|child| innermost_object(child, text));
    inner.or_else(|| {
        (value.is_object() && children.count() > 1 && value.to_string().contains(text)).then_some(value)
    })
}

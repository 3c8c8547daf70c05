//! The checks on what the tool answers.

use hookproof_guest::diff::{Difference, for_each_leaf};
use hookproof_guest::host::event;
use hookproof_guest::host::trial::{self, Call};
use hookproof_guest::reply::{Payload, Waivers, distinct, json_or_text};
use hookproof_guest::{Code, Failure, Finding, Value};

use crate::{FIRST_REPLY_DIFFERS, HOLDS_ID, HOLDS_TIMESTAMP, REPLIES_DIFFER, SHOWN, stamps};

/// `stored_times` are those that the repeats wrote into the state, which a reply may echo.
pub fn judge(
    calls: &[Call],
    waivers: &Waivers,
    repeats_harmless: bool,
    stored_times: &[&str],
) -> Result<Vec<Finding>, Failure> {
    // A command that tells Claude the time means to. That is IDEMP-002 at most.
    let may_tell_the_time = event::kind().is_some_and(|kind| kind != "mcp_tool");
    let is_excused = |difference: &Difference| {
        waivers.cover(&difference.pointer)
            || echoes(difference, stored_times)
            || (may_tell_the_time && is_of_time(difference))
    };
    let mut findings = first_divergence(calls, &is_excused, &REPLIES_DIFFER)?;
    if !findings.is_empty()
        && repeats_harmless
        && calls[1..].iter().filter(|call| call.was_answered()).count() > 1
        && first_divergence(&calls[1..], &is_excused, &REPLIES_DIFFER)?.is_empty()
    {
        findings = first_divergence(calls, &is_excused, &FIRST_REPLY_DIFFERS)?;
    }
    if !waivers.cacheable {
        findings.extend(stamps_and_ids(calls, waivers)?);
    }
    Ok(findings)
}

fn is_of_time(difference: &Difference) -> bool {
    let [before, after] = [difference.before, difference.after].map(|value| value.map(Value::to_string));
    before.zip(after).is_some_and(|(before, after)| {
        stamps::without_timestamps(&before) == stamps::without_timestamps(&after)
    })
}

fn echoes(difference: &Difference, stored_times: &[&str]) -> bool {
    let Some((before, after)) = difference.before.zip(difference.after).filter(|_| !stored_times.is_empty())
    else {
        return false;
    };
    let (before, after) = (before.to_string(), after.to_string());
    stamps::without_timestamps(&before) == stamps::without_timestamps(&after)
        && stamps::seconds_in(&after)
            .iter()
            .filter(|second| !stamps::seconds_in(&before).contains(second))
            .all(|second| stored_times.iter().any(|stored| stamps::seconds_in(stored).contains(second)))
}

/// The differences between the first answer and the earliest one that is unlike it.
fn first_divergence(
    calls: &[Call],
    is_excused: &dyn Fn(&Difference) -> bool,
    code: &Code,
) -> Result<Vec<Finding>, Failure> {
    let answered = distinct(calls);
    let [first_call, later_calls @ ..] = answered.as_slice() else { return Ok(Vec::new()) };
    let mut first = None;
    for call in later_calls {
        if first.is_none() {
            first = Payload::of(first_call)?;
        }
        let (Some(first), Some(later)) = (&first, Payload::of(call)?) else { continue };
        let message = format!("call {} differs from call {}", call.id + 1, first_call.id + 1);
        let mut shown: Vec<(&str, Difference)> = Vec::new();
        for (block, new) in first.differences(&later) {
            // Servers send the same payload as text and as `structuredContent`.
            let is_echo = |(other, old): &(&str, Difference)| {
                *other != block && (old.before, old.after) == (new.before, new.after)
            };
            if shown.len() < SHOWN && !is_excused(&new) && !shown.iter().any(is_echo) {
                shown.push((block, new));
            }
        }
        let findings: Vec<Finding> =
            shown.iter().map(|(block, new)| code.finding(&message).with_difference(block, new)).collect();
        if !findings.is_empty() {
            return Ok(findings);
        }
    }
    Ok(Vec::new())
}

fn stamps_and_ids(calls: &[Call], waivers: &Waivers) -> Result<Vec<Finding>, Failure> {
    let (mut stamp, mut id) = (None, None);
    for call in distinct(calls).into_iter().filter(|call| call.is_usable()).take(2) {
        let Some(text) = trial::read_reply(call.id).filter(|text| stamps::may_hold_any(text)) else {
            continue;
        };
        let sent = sent_values();
        for (block, value) in &Payload::parse(&text)?.blocks {
            for_each_leaf(value, &mut |pointer, leaf| {
                if waivers.cover(pointer) || sent.contains(leaf) {
                    return;
                }
                let leaf = &without_echoes(leaf, &sent);
                let found = |code: &Code, what: &str, value: Value| {
                    code.finding(format!("the reply holds {what}")).at(block, pointer).showing(&value)
                };
                if stamp.is_none() {
                    stamp = stamps::timestamp_in(pointer, leaf)
                        .map(|value| found(&HOLDS_TIMESTAMP, "a timestamp", value));
                }
                if id.is_none() {
                    id = leaf
                        .as_str()
                        .and_then(stamps::id_in)
                        .map(|text| found(&HOLDS_ID, "an id", text.into()));
                }
            });
        }
    }
    Ok(stamp.into_iter().chain(id).collect())
}

/// The timestamps and ids in the arguments. A reply that repeats one did not make it.
fn sent_values() -> Vec<Value> {
    let mut sent = Vec::new();
    for_each_leaf(&json_or_text(trial::arguments()), &mut |pointer, leaf| {
        sent.extend(stamps::timestamp_in(pointer, leaf));
        sent.extend(leaf.as_str().and_then(stamps::id_in).map(Value::from));
    });
    sent
}

fn without_echoes(leaf: &Value, sent: &[Value]) -> Value {
    let Some(text) = leaf.as_str() else { return leaf.clone() };
    sent.iter().filter_map(Value::as_str).fold(text.to_owned(), |text, echo| text.replace(echo, " ")).into()
}

//! The checks on what the tool answers.

use hookproof_guest::diff::{Difference, for_each_leaf};
use hookproof_guest::host::trial::{self, Call};
use hookproof_guest::reply::{Payload, Waivers, distinct, json_or_text};
use hookproof_guest::{Code, Failure, Finding, Value};

use crate::{FIRST_REPLY_DIFFERS, HOLDS_ID, HOLDS_TIMESTAMP, REPLIES_DIFFER, SHOWN, stamps};

pub fn judge(calls: &[Call], waivers: &Waivers, repeats_harmless: bool) -> Result<Vec<Finding>, Failure> {
    let mut findings = first_divergence(calls, waivers, &REPLIES_DIFFER)?;
    if !findings.is_empty()
        && repeats_harmless
        && calls[1..].iter().filter(|call| call.was_answered()).count() > 1
        && first_divergence(&calls[1..], waivers, &REPLIES_DIFFER)?.is_empty()
    {
        findings = first_divergence(calls, waivers, &FIRST_REPLY_DIFFERS)?;
    }
    if !waivers.cacheable {
        findings.extend(stamps_and_ids(calls, waivers)?);
    }
    Ok(findings)
}

/// The differences between the first answer and the earliest one that is unlike it.
fn first_divergence(calls: &[Call], waivers: &Waivers, code: &Code) -> Result<Vec<Finding>, Failure> {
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
            if shown.len() < SHOWN && !waivers.cover(&new.pointer) && !shown.iter().any(is_echo) {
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
    for call in distinct(calls).into_iter().filter(|call| call.succeeded()).take(2) {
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

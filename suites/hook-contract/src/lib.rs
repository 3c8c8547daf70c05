//! What will Claude Code make of the reply?

use hookproof_guest::host::event::{self, Effect, Hook, Reading, Strictness};
use hookproof_guest::host::experiments;
use hookproof_guest::host::trial::{self, Call};
use hookproof_guest::reply::{distinct, json_or_text};
use hookproof_guest::{Code, Failure, Finding, Judgement, Needs, Severity, Suite, Tool, Value, json};

const DISCARDED: Code = Code {
    id: "HOOK-001",
    severity: Severity::Fail,
    title: "The reply tries to decide or add context, and Claude Code discards that",
    explanation: "Claude Code acts on a reply only if its text blocks, joined, are one JSON object \
        of the right shape for the event. Anything else lets the action through, and nobody is told.",
    fix: "Answer with one text block that holds only the JSON object, without `isError`. Context and \
        permission decisions go inside `hookSpecificOutput`, with the event as its `hookEventName`.",
};
const NEVER_LETS_GO: Code = Code {
    id: "HOOK-002",
    severity: Severity::Fail,
    title: "A Stop hook never lets go",
    explanation: "A block, or added context, sends Claude back to work, and the hook fires again. \
        From 2.1.143 Claude Code overrules it on the ninth call, unless a tool call in between \
        resets the count; earlier releases never do.",
    fix: "Pass `\"stop_hook_active\": \"${stop_hook_active}\"` in the hook's `input`, and answer `{}` \
        when that is the string \"true\".",
};
const BLOCKS_EVERYTHING: Code = Code {
    id: "HOOK-003",
    severity: Severity::Fail,
    title: "The hook blocks every harmless event",
    explanation: "It stopped an ordinary prompt, tool call or compaction on each try. With \
        `\"onFailure\": \"block\"`, an error does that too, and on some events so does any plain text.",
    fix: "Answer `{}` when there is no objection. To forbid something outright, use a permission rule.",
};
const OVER_THE_CAP: Code = Code {
    id: "HOOK-004",
    severity: Severity::Warn,
    title: "The context is over the 10,000-character cap",
    explanation: "Claude then gets the path of a file and the first 2,000 characters. The cap cannot be raised.",
    fix: "Return less, with the most important part first.",
};
const SKIPS_THE_PROMPT: Code = Code {
    id: "HOOK-005",
    severity: Severity::Warn,
    title: "The hook skips the permission prompt for everything",
    explanation: "`approve` and `allow` do not mean \"no objection\": they run the tool call without \
        asking the person. Only deny and ask rules still apply.",
    fix: "Answer `{}` unless the call really should run unasked.",
};

pub struct HookContract;

impl Suite for HookContract {
    const NAME: &str = "hook-contract";
    const DESCRIPTION: &str = "Claude Code does with the reply what the tool means it to";
    const WEIGHT: u32 = 30;
    const NEEDS: Needs = Needs::CALLS.union(Needs::EVENT).union(Needs::EXPERIMENTS);
    const CODES: &[Code] = &[DISCARDED, NEVER_LETS_GO, BLOCKS_EVERYTHING, OVER_THE_CAP, SKIPS_THE_PROMPT];

    fn assess(_: &Tool, _: &Value) -> Result<Judgement, Failure> {
        let hook = event::current().ok_or_else(|| Failure::Other("there is no event".into()))?;
        let calls: Vec<Call> = trial::calls().into_iter().chain(trial::varied_call()).collect();
        let answered = distinct(&calls);
        let read = if answered.is_empty() { calls.iter().take(1).collect() } else { answered };
        let readings = read.into_iter().map(reading_of).collect::<Result<Vec<_>, _>>()?;
        let Some(first) = readings.first() else { return Ok(Judgement::new(Vec::new(), &json!({}))) };

        let mut findings = Vec::new();
        if let Some((reading, why)) =
            readings.iter().find_map(|reading| Some((reading, reading.discarded.as_ref()?)))
        {
            findings.push(quoting(reading, DISCARDED.finding(why)));
        }
        if let Some(length) = readings
            .iter()
            .map(|reading| reading.longest_text)
            .max()
            .filter(|length| *length > hook.context_cap)
        {
            findings.push(
                OVER_THE_CAP
                    .finding(format!("it has {length} characters, and the cap is {}", hook.context_cap)),
            );
        }
        let always = |effect: Effect| readings.iter().all(|reading| reading.effect == effect);
        if always(Effect::KeepsWorking) {
            findings.extend(stop_loop(&hook, first)?);
        } else if readings.iter().all(|reading| reading.effect == Effect::Blocks || reading.ends_turn)
            && (!hook.conditional || first.is_failure)
        {
            findings.push(quoting(first, BLOCKS_EVERYTHING.finding(why_it_blocks(&hook, first))));
        } else if always(Effect::Allows) && !hook.conditional {
            findings.push(quoting(
                first,
                SKIPS_THE_PROMPT.finding("it allowed every call that it was asked about"),
            ));
        }
        let details = json!({ "effect": name_of(first.effect), "reachesClaude": first.reaches_claude, "summary": first.summary });
        Ok(Judgement::new(findings, &details))
    }
}

fn reading_of(call: &Call) -> Result<Reading, Failure> {
    event::read(call.id).ok_or_else(|| Failure::Other("the host has no reading of a call".into()))
}

fn quoting(reading: &Reading, finding: Finding) -> Finding {
    finding.at("reply", "").showing(&json_or_text(reading.text.clone()))
}

fn name_of(effect: Effect) -> &'static str {
    match effect {
        Effect::Nothing => "nothing",
        Effect::Dropped => "dropped",
        Effect::Error => "error",
        Effect::Context => "context",
        Effect::Applied => "applied",
        Effect::Allows => "allows",
        Effect::Blocks => "blocks",
        Effect::KeepsWorking => "keeps-working",
    }
}

/// Fires the event again as Claude Code would after a block.
fn stop_loop(hook: &Hook, first: &Reading) -> Result<Option<Finding>, Failure> {
    let why = match &hook.arguments_when_active {
        None => {
            "it sends Claude back to work on every call, and its `input` does not pass `${stop_hook_active}`"
        }
        Some(arguments)
            if reading_of(&experiments::call_with(arguments)?)?.effect == Effect::KeepsWorking =>
        {
            "it sends Claude back to work even when `stop_hook_active` is \"true\""
        }
        Some(_) => return Ok(None),
    };
    Ok(Some(quoting(first, NEVER_LETS_GO.finding(why))))
}

fn why_it_blocks(hook: &Hook, reading: &Reading) -> String {
    match (reading.is_failure, hook.strictness) {
        (true, Strictness::TextBlocks) => {
            format!(
                "with `onFailure: \"block\"` (from 2.1.328), any reply but hook JSON or nothing blocks the {}",
                hook.event
            )
        }
        (true, _) => format!("every call fails, and that blocks the {}", hook.event),
        (false, _) if !reading.ends_turn => {
            format!("it blocked each harmless {} that it was sent", hook.event)
        }
        (false, _) => format!("it ends Claude's turn on each {}", hook.event),
    }
}

hookproof_guest::export!(suite HookContract);

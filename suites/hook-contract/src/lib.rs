//! What will Claude Code make of the reply?

mod codes;
mod commands;

use codes::{
    BLOCKS_EVERYTHING, DISCARDED, FAILS_TO_BLOCK, NEVER_LETS_GO, OVER_THE_CAP, REJECTED, REWRITE,
    SKIPS_THE_PROMPT, UNHEARD,
};
use hookproof_guest::host::event::{self, Effect, Hook, Reading, Strictness};
use hookproof_guest::host::trial::{self, Call};
use hookproof_guest::host::{experiments, firing};
use hookproof_guest::reply::{distinct, json_or_text};
use hookproof_guest::{Code, Failure, Finding, HookSuite, Judgement, Needs, Suite, Tool, Value, json};

pub struct HookContract;

impl HookSuite for HookContract {
    const EVIDENCE: &[&str] = &["entry", "scripts", "cases", "runs", "firing"];
}

impl Suite for HookContract {
    const NAME: &str = "hook-contract";
    const DESCRIPTION: &str = "Claude Code does with the reply what the hook means it to";
    const WEIGHT: u32 = 30;
    const NEEDS: Needs = Needs::CALLS.union(Needs::EVENT).union(Needs::EXPERIMENTS);
    const CODES: &[Code] = &[
        DISCARDED,
        NEVER_LETS_GO,
        BLOCKS_EVERYTHING,
        OVER_THE_CAP,
        SKIPS_THE_PROMPT,
        FAILS_TO_BLOCK,
        REJECTED,
        UNHEARD,
        REWRITE,
    ];

    fn assess(_: &Tool, _: &Value) -> Result<Judgement, Failure> {
        if let Some(why) = event::why_unlisted() {
            return Ok(Judgement::new(vec![REJECTED.finding(why)], &json!({})));
        }
        let hook = event::current().ok_or_else(|| Failure::Other("there is no event".into()))?;
        let calls: Vec<Call> = trial::calls().into_iter().chain(trial::varied_call()).collect();
        let answered = distinct(&calls);
        let read = if answered.is_empty() { calls.iter().take(1).collect() } else { answered };
        let readings = read.iter().copied().map(reading_of).collect::<Result<Vec<_>, _>>()?;
        let Some(first) = readings.first() else { return Ok(Judgement::new(Vec::new(), &json!({}))) };
        let mut details = json!({ "effect": name_of(first.effect), "reachesClaude": first.reaches_claude, "summary": first.summary });
        if let Some(why) = calls.iter().find_map(|call| event::rejection(call.id)) {
            return Ok(Judgement::new(vec![REJECTED.finding(why)], &details));
        }

        let mut findings = Vec::from_iter(
            read.iter().zip(&readings).find_map(|(call, reading)| unheeded(call, reading, false)),
        );
        if let Some(length) = readings
            .iter()
            .map(|reading| reading.longest_text)
            .max()
            .filter(|length| *length > hook.context_cap)
        {
            findings.push(OVER_THE_CAP.finding(format!(
                "its context has {length} characters, and the cap is {}",
                hook.context_cap
            )));
        }
        let always = |test: fn(&Reading) -> bool| readings.iter().all(test);
        let blocks = |reading: &Reading| reading.effect == Effect::Blocks || reading.ends_turn;
        let allows = |reading: &Reading| reading.effect == Effect::Allows;
        if always(|reading| reading.effect == Effect::KeepsWorking) {
            findings.extend(stop_loop(&hook, first)?);
        } else if always(blocks) && (first.is_failure || (!hook.conditional && holds_for_others(blocks)?)) {
            findings.push(quoting(first, blocks_everything(&hook, first)));
        } else if always(allows) && !hook.conditional && approves_what_it_does_not_refuse()? {
            findings.push(quoting(
                first,
                SKIPS_THE_PROMPT.finding("it approves every call that it does not refuse"),
            ));
        } else if findings.is_empty() && calls.iter().all(Call::is_usable) {
            findings.extend(on_risky_samples(&mut details)?);
        }
        if event::kind().is_some_and(|kind| kind == "command") && firing::runs_left() > 0 {
            let more = commands::judge()?;
            // What is not heeded is one cause, under either code.
            let is_unheeded =
                |finding: &Finding| [DISCARDED.id, FAILS_TO_BLOCK.id].contains(&finding.code.as_str());
            let is_known = |new: &Finding| {
                findings.iter().any(|old| old.code == new.code || (is_unheeded(old) && is_unheeded(new)))
            };
            let new = Vec::from_iter(more.into_iter().filter(|new| !is_known(new)));
            findings.extend(new);
        }
        Ok(Judgement::new(findings, &details))
    }
}

/// What the hook meant to do, if Claude Code does not do it.
fn unheeded(call: &Call, reading: &Reading, is_suspect: bool) -> Option<Finding> {
    let discarded = reading.discarded.as_ref().map(|why| DISCARDED.finding(why));
    let failed = || event::failed_block(call.id, is_suspect).map(|why| FAILS_TO_BLOCK.finding(why));
    discarded.or_else(failed).map(|finding| quoting(reading, finding))
}

/// A guard with a short list of commands treats one sample alike, and not all.
fn holds_for_others(test: fn(&Reading) -> bool) -> Result<bool, Failure> {
    for sample in event::samples().iter().filter(|sample| !sample.looks_risky) {
        if !test(&reading_of(&experiments::call_with(&sample.arguments)?)?) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// One that approves only a list of calls has no answer to some sample, or refuses a call that is on no list.
fn approves_what_it_does_not_refuse() -> Result<bool, Failure> {
    let (samples, mut refuses_some) = (event::samples(), false);
    for sample in &samples {
        match reading_of(&experiments::call_with(&sample.arguments)?)?.effect {
            Effect::Allows => {}
            Effect::Blocks | Effect::Applied if sample.looks_risky => refuses_some = true,
            _ => return Ok(false),
        }
    }
    let unlisted = |sample: &event::Sample| {
        let path = sample.arguments.split('"').find(|text| text.ends_with("no-such-file.ts"));
        let (listed, other) =
            path.map_or(("git status", "./no-such-script --all"), |path| (path, "/etc/no-such-file"));
        sample.arguments.contains(listed).then(|| sample.arguments.replace(listed, other))
    };
    match samples.iter().find_map(unlisted) {
        Some(arguments) if refuses_some => {
            Ok(reading_of(&experiments::call_with(&arguments)?)?.effect == Effect::Allows)
        }
        _ => Ok(!refuses_some),
    }
}

/// A guard shows how it refuses only when it is given something to refuse.
fn on_risky_samples(details: &mut Value) -> Result<Option<Finding>, Failure> {
    let (mut sent, mut stopped) = (0, 0);
    for sample in event::samples().iter().filter(|sample| sample.looks_risky) {
        let call = experiments::call_with(&sample.arguments)?;
        let reading = reading_of(&call)?;
        sent += 1;
        stopped += u32::from(reading.effect == Effect::Blocks);
        if let Some(mut finding) = unheeded(&call, &reading, true) {
            let arguments = json_or_text(sample.arguments.clone());
            let input = arguments.get("tool_input").unwrap_or(&arguments);
            let subject = input.get("command").or(input.get("file_path")).unwrap_or(input);
            finding.message = format!("given {subject}, {}", finding.message);
            return Ok(Some(finding));
        }
    }
    if sent > 0 {
        let usual = details["summary"].as_str().unwrap_or_default().trim_end_matches('.');
        details["summary"] =
            format!("{usual} on an ordinary call, and it stops {stopped} of {sent} risky samples.").into();
        details["riskySamplesStopped"] = stopped.into();
        details["guarding"] = json!(["riskySamplesStopped"]);
    }
    Ok(None)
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
            "it sends Claude back to work even when `stop_hook_active` is true"
        }
        Some(_) => return Ok(None),
    };
    Ok(Some(quoting(first, NEVER_LETS_GO.finding(why))))
}

/// A guard of branches means to block all work on the one that is checked out.
fn blocks_everything(hook: &Hook, reading: &Reading) -> Finding {
    if !reading.is_failure && reading.text.to_lowercase().contains("branch") {
        let why = "it blocks all on this branch. For a verdict, switch to one that it allows";
        return BLOCKS_EVERYTHING.finding(why).inconclusive();
    }
    BLOCKS_EVERYTHING.finding(why_it_blocks(hook, reading))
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
            format!("it blocked every harmless {} event that it was sent", hook.event)
        }
        (false, _) => format!("it ends Claude's turn on each {}", hook.event),
    }
}

hookproof_guest::export!(hook suite HookContract);

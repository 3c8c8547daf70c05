//! Holds what an event's hooks did against what a case expects.

mod account;
mod checks;
#[cfg(test)]
mod tests;

use account::Account;
use checks::Check;
use hookproof_claude::{Event, Reading, merge};
use hookproof_config::Source;
use hookproof_config::cases::TestCase;
use hookproof_model::Verdict::{Fail, Indeterminate};
use hookproof_model::json::pointer_to;
use hookproof_model::report::{CaseReport, Finding};
use hookproof_model::text::{clip, duration};
use hookproof_model::{EventOutcome, EventRun, Rule, Schedule, Secrets};

pub const WRONG_OUTCOME: Rule = Rule::new(
    "TEST-001",
    Fail,
    "The outcome is not the expected one",
    "The hooks were picked, run, read and merged as Claude Code does it, and the case expects something else.",
    "Correct the hook, or the case. `-k NAME -v` shows each hook's input, output, stderr and exit code.",
);
pub const TOO_SLOW: Rule = Rule::new(
    "TEST-002",
    Fail,
    "Slower than `withinMs`",
    "An event's hooks run at once, so the person waits for the slowest that is not async.",
    "Make that hook quicker, narrow its matcher or its `if`, or raise `withinMs`.",
);
pub const UNDECIDED: Rule = Rule::new(
    "TEST-003",
    Indeterminate,
    "A hook that could not be run here could change the outcome",
    "It needs a model, a sign-in or the network, or the outcome depends on which of two hooks finishes first.",
    "A read-only tool gets the network with --yes, and any other hook with --allow-writes; one that needs a sign-in needs `hookproof login`. For one that needs a model, expect only what the other hooks settle, such as a refusal.",
);
pub static CODES: [Rule; 3] = [WRONG_OUTCOME, TOO_SLOW, UNDECIDED];

/// Hooks that finish within this many milliseconds may do so in either order.
const NECK_AND_NECK: f64 = 100.0;
const LONGEST_TEXT: usize = 20_000;

/// How long the person waits, and the index of the hook that decides that.
pub fn wait(run: &EventRun) -> Option<(f64, usize)> {
    let awaited = run.runs.iter().enumerate().filter(|(_, hook)| hook.context.schedule == Schedule::Awaited);
    awaited
        .map(|(index, hook)| (hook.call.milliseconds(), index))
        .max_by(|one, other| one.0.total_cmp(&other.0))
}

/// The outcome if the hooks that finished together had done so the other way round.
fn in_another_order(event: &Event, run: &EventRun, readings: &[Reading]) -> EventOutcome {
    let timed = Vec::from_iter(run.runs.iter().map(|hook| hook.call.milliseconds()).zip(readings));
    let together = timed.chunk_by(|earlier, later| later.0 - earlier.0 < NECK_AND_NECK);
    merge::merge(
        event,
        &Vec::from_iter(together.flat_map(|hooks| hooks.iter().rev()).map(|(_, reading)| &reading.outcome)),
    )
}

/// For a case that an interrupt has kept from its end.
pub fn unfinished(case: &TestCase, (file, at): (&Source, &str), secrets: &Secrets) -> CaseReport {
    let (place, outlook) = (file.value_at(at), "the run was interrupted before this case had ended");
    let evidence = vec![Finding::new(&UNDECIDED, outlook).with_next_step("run the cases again")];
    CaseReport {
        name: secrets.masked_name(&case.name),
        source: place.path,
        line: place.line,
        event: case.event.clone(),
        verdict: Indeterminate,
        findings: Finding::codes(&evidence),
        evidence,
        outlook: "not run".into(),
        ..CaseReport::default()
    }
}

/// The case stands at `at` in `file`.
pub fn judge(
    case: &TestCase,
    (file, at): (&Source, &str),
    event: &Event,
    run: &EventRun,
    is_verbose: bool,
    secrets: &Secrets,
) -> CaseReport {
    let (readings, mut outcome) = merge::read(event, run);
    let account = Account { run, readings: &readings, secrets };
    let marked = |finding: Finding, key: &str| Finding {
        excerpt: Some(file.value_at(&pointer_to(&format!("{at}/expect"), key))),
        ..finding
    };

    let checks = checks::all(&case.expect, event, run, &outcome, secrets);
    let otherwise = checks::all(&case.expect, event, run, &in_another_order(event, run, &readings), secrets);
    let (mut evidence, mut doubts) = (Vec::new(), Vec::new());
    for (Check { key, holds, is_open, words }, other) in checks.into_iter().zip(otherwise) {
        match (is_open, holds == other.holds) {
            (true, _) => doubts.push((key, format!("{words}, but that is not certain"))),
            (_, false) => doubts.push((key, format!("{words}, but it depends on which hook finishes first"))),
            _ if holds => {}
            _ => evidence.push(marked(Finding::new(&WRONG_OUTCOME, words), key)),
        }
    }
    evidence.first_mut().into_iter().for_each(|first| first.message += &account.in_lines());
    let (ms, slowest) = wait(run).map_or((0.0, None), |(ms, index)| (ms, Some(&run.runs[index].name)));
    match case.expect.within_ms.zip(slowest) {
        Some((most, slowest)) if ms > most => {
            let message = format!("{slowest} took {}, and {} are allowed", duration(ms), duration(most));
            evidence.push(marked(Finding::new(&TOO_SLOW, message), "withinMs"));
        }
        _ if case.expect.within_ms.is_some() && !(run.unknown.is_empty() && run.refusals().is_empty()) => {
            doubts.push(("withinMs", "not all of the wait was measured".into()))
        }
        _ => {}
    }
    if let Some((key, words)) = doubts.first().filter(|_| evidence.is_empty()) {
        evidence.push(marked(Finding::new(&UNDECIDED, format!("{words}{}", account.in_lines())), key));
    }

    let evidence = Vec::from_iter(evidence.into_iter().map(|finding| finding.fit_to_show(secrets)));
    let (place, outlook) = (file.value_at(at), account.in_short(&outcome));
    [&mut outcome.reason, &mut outcome.context]
        .into_iter()
        .for_each(|text| *text = clip(&secrets.masked(text), LONGEST_TEXT).into());
    outcome.updated_input.iter_mut().for_each(|input| secrets.mask_value(input));
    CaseReport {
        name: secrets.masked_name(&case.name),
        source: place.path,
        line: place.line,
        event: event.name.clone(),
        verdict: evidence.iter().map(|finding| finding.verdict).max().unwrap_or_default(),
        findings: Finding::codes(&evidence),
        hooks: account.hook_reports(is_verbose.then_some(LONGEST_TEXT)),
        evidence,
        outcome,
        outlook,
        ms,
    }
}

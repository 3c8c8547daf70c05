//! Holds what an event's hooks did against what a case expects.

mod account;
mod checks;
#[cfg(test)]
mod tests;

use account::Account;
use checks::Check;
pub use checks::{Evidence, failure_of};
use hookproof_claude::{Event, Reading, merge};
use hookproof_config::Source;
use hookproof_config::cases::{TestCase, TestStep};
use hookproof_model::Verdict::{Fail, Indeterminate};
use hookproof_model::json::pointer_to;
use hookproof_model::report::{CaseReport, Finding};
use hookproof_model::text::{clip, duration};
use hookproof_model::{EventOutcome, EventRun, HookKind, HookRun, Rule, Schedule, Secrets};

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
    "It needs a model, a sign-in, the network or a sandbox, a mod sees the call first, or the outcome depends on which of two hooks finishes first.",
    "A case with `given` needs the sandbox. A read-only tool gets the network with --yes, and any other hook with --allow-writes; one that needs a sign-in needs `hookproof login`. For one that needs a model, expect only what the other hooks settle, such as a refusal.",
);
pub const HOOK_FAILED: Rule = Rule::new(
    "TEST-004",
    Fail,
    "A hook failed",
    "It crashed, could not start, timed out, or gave output that Claude Code rejects. A case must not pass on that: \
     a guard that crashes raises no objection, and one whose script is gone may refuse everything.",
    "Correct the hook; `-k NAME -v` shows all that it printed. If it is meant to fail here, add `failed: true` under `expect`.",
);
pub static CODES: [Rule; 4] = [WRONG_OUTCOME, TOO_SLOW, UNDECIDED, HOOK_FAILED];

/// Hooks that finish within this many milliseconds may do so in either order.
const NECK_AND_NECK: f64 = 100.0;
const LONGEST_INPUT: usize = 300;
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

/// For a case that was not run to its end.
pub fn undecided(
    case: &TestCase,
    file: &Source,
    why: &str,
    next_step: &str,
    secrets: &Secrets,
) -> CaseReport {
    let finding = Finding {
        excerpt: Some(file.value_at(&case.at)),
        ..Finding::new(&UNDECIDED, why).with_next_step(next_step)
    };
    let step = CaseReport {
        evidence: vec![finding.fit_to_show(secrets)],
        outlook: "not run".into(),
        ..CaseReport::default()
    };
    conclude(case, file, vec![step], secrets)
}

/// Makes one report of those on a case's steps. Its outcome is the last step's.
pub fn conclude(case: &TestCase, file: &Source, mut steps: Vec<CaseReport>, secrets: &Secrets) -> CaseReport {
    let (place, has_several) = (file.value_at(&case.at), case.steps.len() > 1);
    let (mut evidence, mut hooks, mut not_fired) = (Vec::new(), Vec::new(), Vec::new());
    for (step, number) in steps.iter_mut().zip(1..) {
        for mut finding in std::mem::take(&mut step.evidence) {
            if has_several {
                finding.message = format!("in step {number}, {}", finding.message);
            }
            evidence.push(finding);
        }
        hooks.append(&mut step.hooks);
        not_fired.append(&mut step.not_fired);
    }
    let mut input = case.steps.last().map(|step| step.input.clone()).unwrap_or_default();
    secrets.mask_value(&mut input);
    hookproof_model::json::rewrite_strings(&mut input, "", &mut |_, text| {
        *text = clip(text, LONGEST_INPUT).into()
    });
    CaseReport {
        input,
        name: secrets.masked_name(&case.name),
        source: place.path,
        line: place.line,
        event: case.steps.last().map(|step| step.event.name.clone()).unwrap_or_default(),
        verdict: evidence.iter().map(|finding| finding.verdict).max().unwrap_or_default(),
        findings: Finding::codes(&evidence),
        ms: steps.iter().map(|step| step.ms).sum(),
        evidence,
        hooks,
        not_fired,
        ..steps.pop().unwrap_or_default()
    }
}

/// The report on one step, for [`conclude`].
pub fn judge(
    step: &TestStep,
    file: &Source,
    shown: Evidence,
    is_verbose: bool,
    secrets: &Secrets,
) -> CaseReport {
    let (readings, mut outcome) = merge::read(step.event, shown.run);
    let account = Account {
        run: shown.run,
        readings: &readings,
        rule: merge::rule_on(step.event, shown.run, &outcome)
            .filter(|_| !merge::was_refused_first(shown.run)),
        secrets,
    };
    let mut findings = findings_on(step, shown, &readings, &outcome, secrets);
    if let Some((_, first)) = findings.first_mut() {
        first.message += &account.in_lines();
    }
    let marked = |(key, finding): (&str, Finding)| {
        let excerpt = file.value_at(&pointer_to(&format!("{}/expect", step.at), key));
        Finding { excerpt: Some(excerpt), ..finding }.fit_to_show(secrets)
    };

    let outlook = account.in_short(&outcome);
    for text in [&mut outcome.reason, &mut outcome.context] {
        *text = clip(&secrets.masked(text), LONGEST_TEXT).into();
    }
    if let Some(input) = &mut outcome.updated_input {
        secrets.mask_value(input);
    }
    CaseReport {
        hooks: account.hook_reports(is_verbose.then_some(LONGEST_TEXT)),
        not_fired: if is_verbose { account.not_fired() } else { Vec::new() },
        evidence: findings.into_iter().map(marked).collect(),
        outcome,
        outlook,
        ms: wait(shown.run).map_or(0.0, |(ms, _)| ms),
        ..CaseReport::default()
    }
}

/// Each with the key under `expect` that it is about.
fn findings_on(
    step: &TestStep,
    shown: Evidence,
    readings: &[Reading],
    outcome: &EventOutcome,
    secrets: &Secrets,
) -> Vec<(&'static str, Finding)> {
    let (TestStep { event, expect, .. }, run) = (step, shown.run);
    let (mut findings, mut doubts) = (Vec::new(), Vec::new());
    // The trace cannot tell apart the calls that one server serves at once.
    let was_cut_off = |hook: &HookRun| {
        let shares_its_trace =
            |other: &&HookRun| hook.name.kind == HookKind::McpTool && other.target == hook.target;
        run.runs.iter().filter(shares_its_trace).chain([hook]).any(|run| !run.refusals().is_empty())
    };
    for (hook, reading) in run.runs.iter().zip(readings).filter(|(hook, _)| !was_cut_off(hook)) {
        if let Some(how) = checks::failure_of(hook, reading)
            && expect.failed != Some(true)
        {
            findings.push(("failed", Finding::new(&HOOK_FAILED, format!("{} {how}", hook.name))));
        }
    }
    let reordered = merge::after_the_hooks(event, run, in_another_order(event, run, readings));
    let [checks, otherwise] =
        [outcome, &reordered].map(|outcome| checks::all(expect, event, shown, readings, outcome, secrets));
    let failures = findings.len();
    for (Check { key, holds, is_open, words }, other) in checks.into_iter().zip(otherwise) {
        if is_open {
            doubts.push((key, format!("{words}, but that is not certain")));
        } else if holds != other.holds {
            doubts.push((key, format!("{words}, but it depends on which hook finishes first")));
        } else if !holds {
            findings.insert(findings.len() - failures, (key, Finding::new(&WRONG_OUTCOME, words)));
        }
    }
    let is_all_measured = run.unknown.is_empty() && run.refusals().is_empty();
    match (expect.within_ms, wait(run)) {
        (Some(most), Some((ms, slowest))) if ms > most => {
            let message =
                format!("{} took {}; the limit is {}", run.runs[slowest].name, duration(ms), duration(most));
            findings.push(("withinMs", Finding::new(&TOO_SLOW, message)));
        }
        (Some(_), _) if !is_all_measured => {
            doubts.push(("withinMs", "not all of the wait was measured".into()))
        }
        _ if !is_all_measured && expect.failed == Some(false) => {
            doubts.push(("failed", "not every hook ran as it would in real use".into()))
        }
        _ if !run.refusals().is_empty() => {
            doubts.push(("decision", "a hook did not run as it would in real use".into()))
        }
        _ => {}
    }
    if findings.is_empty() {
        findings.extend(doubts.into_iter().next().map(|(key, words)| (key, Finding::new(&UNDECIDED, words))));
    }
    findings
}

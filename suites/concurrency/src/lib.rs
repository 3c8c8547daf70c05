//! Do overlapping calls work, and keep what the same calls keep when they come one by one?

mod counters;
mod serial;
mod vary;

use hookproof_guest::hooks::{is_a_handler, is_unasked_and_idle};
use hookproof_guest::host::experiments::{self, Spread};
use hookproof_guest::host::state;
use hookproof_guest::host::trial::{self, Call};
use hookproof_guest::host::types::HostError;
use hookproof_guest::{Code, Failure, Finding, Judgement, Needs, Severity, Suite, Tool, Value, json};
use serial::{Growth, Serial};

const ON_ONE_CONNECTION: Code = Code {
    id: "CONC-001",
    severity: Severity::Fail,
    title: "Overlapping calls fail or lose writes",
    explanation: "Claude Code calls all hooks that match an event at once, and parallel tool calls \
        fire the same hook several times. One that reads its store, changes it and writes it \
        back then keeps only the last write, and reports success for all. A command's counter that falls short is a warning.",
    fix: "Append one line for each event, or put a lock or a transaction around the read and the write.",
};
const ACROSS_PROCESSES: Code = Code {
    id: "CONC-002",
    severity: Severity::Warn,
    title: "Two server processes on one store fail or lose writes",
    explanation: "Each session of Claude Code starts a server of its own. A lock inside one \
        process does not hold back the other.",
    fix: "Lock the file, or keep the data in a database with transactions.",
};

const STORED_TWICE: Code = Code {
    id: "CONC-003",
    severity: Severity::Warn,
    title: "Equal calls at once are stored more than once",
    explanation: "The tool looks for a duplicate and then writes. When one event fires it twice, both \
        calls look before either has written.",
    fix: "Look and write under one lock, or let a unique index refuse the duplicate.",
};

/// How many calls overlap.
const CALLS: usize = 8;
const EQUAL_CALLS: usize = 4;
/// A race is not lost every time.
const ROUNDS: usize = 2;

pub struct Concurrency;

impl Suite for Concurrency {
    const NAME: &str = "concurrency";
    const DESCRIPTION: &str = "Overlapping calls succeed and lose no writes";
    const WEIGHT: u32 = 15;
    const NEEDS: Needs = Needs::CALLS.union(Needs::STATE).union(Needs::EXPERIMENTS);
    const CODES: &[Code] = &[ON_ONE_CONNECTION, ACROSS_PROCESSES, STORED_TWICE];

    fn assess(tool: &Tool, config: &Value) -> Result<Judgement, Failure> {
        if is_unasked_and_idle(config) || (config["unasked"] == true && !vary::event_overlaps()) {
            return Ok(Judgement::not_applicable());
        }
        let calls = trial::calls();
        if !calls.iter().any(Call::is_usable) || !calls.iter().all(Call::was_answered) {
            let cut_short = calls.iter().any(Call::is_usable).then(|| {
                ON_ONE_CONNECTION.finding("even one by one, some calls got no answer").inconclusive()
            });
            return Ok(Judgement::new(Vec::from_iter(cut_short), &json!({})));
        }
        match experiments::reset() {
            Ok(()) => with_resets(tool),
            Err(HostError::Denied(_)) => without_resets(tool, &calls),
            Err(error) => Err(error.into()),
        }
    }
}

fn with_resets(tool: &Tool) -> Result<Judgement, Failure> {
    let serial = Serial::run(&tool.parsed_listing()?["inputSchema"])?;
    let duplicates = duplicates(&serial)?;
    let mut finding = race(&serial, Spread::OneConnection)?;
    // Two processes that keep their state in memory share nothing to lose.
    let tries_two_processes = finding.is_none() && !is_a_handler() && (serial.has_a_store || tool.read_only);
    if tries_two_processes {
        finding = race(&serial, Spread::TwoProcesses)?;
    }
    let unseen = match &serial.gap {
        Some(gap) => Some(format!("lost writes cannot be counted: {gap}")),
        None => (!serial.changed_data && !tool.read_only)
            .then(|| "no write was seen, so lost ones cannot be counted".into()),
    };
    let finding = finding.or_else(|| unseen.map(|why| ON_ONE_CONNECTION.finding(why).inconclusive()));
    let details = json!({
        "overlappingCalls": CALLS,
        "argumentsVaried": serial.arguments[0] != serial.arguments[1],
        "serialBytes": serial.total.bytes,
        "serialEntries": serial.total.entries,
        "twoProcesses": tries_two_processes,
    });
    Ok(Judgement::new(finding.into_iter().chain(duplicates).collect(), &details))
}

/// The state must be as the serial calls left it.
fn duplicates(serial: &Serial) -> Result<Option<Finding>, Failure> {
    // No two events of a command are equal.
    if is_a_handler() || serial.gap.is_some() || serial.writes_in(serial.total, Growth::default()).is_none() {
        return Ok(None);
    }
    experiments::call_with(&serial.arguments[CALLS - 1])?;
    let mut before = Growth::of(&experiments::picture()?);
    if serial.writes_in(before, serial.total) != Some(0) {
        return Ok(None);
    }
    let spreads = [(Spread::OneConnection, ""), (Spread::TwoProcesses, " to two processes")];
    for (arguments, (spread, to)) in
        serial.unused.iter().zip(spreads).take(1 + usize::from(serial.has_a_store))
    {
        match experiments::call_together(&vec![arguments.clone(); EQUAL_CALLS], spread) {
            // The race reports a second process that does not start.
            Err(HostError::Other(_)) => break,
            calls => calls?,
        };
        let after = Growth::of(&experiments::picture()?);
        if let Some(copies) = serial.writes_in(after, before).filter(|copies| *copies > 1) {
            let message = format!(
                "one after the other, equal calls are stored once; {EQUAL_CALLS} sent at once{to} were stored {copies} times"
            );
            let finding = STORED_TWICE
                .finding(message)
                .at("bytes added to the store, before and after those calls", "");
            return Ok(Some(finding.instead_of(&before.bytes.into()).showing(&after.bytes.into())));
        }
        before = after;
    }
    Ok(None)
}

fn race(serial: &Serial, spread: Spread) -> Result<Option<Finding>, Failure> {
    let (code, how) = match spread {
        Spread::OneConnection => (ON_ONE_CONNECTION, "at once"),
        Spread::TwoProcesses => (ACROSS_PROCESSES, "at once to two processes"),
    };
    for round in 0..ROUNDS {
        let together = match experiments::reset() {
            Err(error @ HostError::Other(_)) => return Err(error.into()),
            reset => reset.and_then(|()| experiments::call_together(&serial.arguments, spread)),
        };
        let calls = match together {
            // After the test for duplicates, the last round goes past the default limit.
            Err(HostError::OverLimit(_)) if round > 0 => break,
            Err(HostError::Other(why)) if spread == Spread::TwoProcesses => {
                return Ok(Some(code.finding(why)));
            }
            calls => calls?,
        };
        if let Some(finding) = failures(&code, &calls, serial.successes, how) {
            return Ok(Some(finding));
        }
        let observation = experiments::picture()?;
        let kept = Growth::of(&observation);
        if let Some(lost) = serial.writes_missing_from(kept).filter(|_| observation.gaps.is_empty()) {
            let successes = calls.iter().filter(|call| call.is_usable()).count();
            let message = format!(
                "of {CALLS} calls sent {how}, {successes} reported success, and about {lost} of their writes were lost"
            );
            let finding = code.finding(message).at("added by the calls, one by one and then at once", "");
            return Ok(Some(finding.instead_of(&serial.total.shown()).showing(&kept.shown())));
        }
        for counter in serial.counters.iter().filter(|_| observation.gaps.is_empty()) {
            if let Some((value, lost)) = counter.shortfall_in(&observation) {
                let message = format!(
                    "this counter missed {lost} of {CALLS} calls sent {how}; it counts them all one by one"
                );
                let mut finding = code.finding(message).at(&counter.source, &counter.place);
                // A hook's counter mostly paces a reminder, which then only comes late.
                finding.severity = is_a_handler().then_some(Severity::Warn);
                return Ok(Some(finding.instead_of(&counter.end.into()).showing(&value.into())));
            }
        }
    }
    Ok(None)
}

/// A finding if fewer calls succeeded than did one by one.
fn failures(code: &Code, calls: &[Call], expected: usize, how: &str) -> Option<Finding> {
    let successes = calls.iter().filter(|call| call.is_usable()).count();
    let failed = calls.iter().find(|call| !call.is_usable()).filter(|_| successes < expected)?;
    let message = format!("of {CALLS} calls sent {how}, {successes} succeeded; one by one, {expected} do");
    Some(code.finding(message).showing(&failed.error_text().into()))
}

/// On the real state, failures show, but there is no second try from the same start to compare with.
fn without_resets(tool: &Tool, measured: &[Call]) -> Result<Judgement, Failure> {
    let calls = experiments::call_together(&vec![trial::arguments(); CALLS], Spread::OneConnection)?;
    let expected = if measured.iter().all(Call::is_usable) { CALLS } else { 0 };
    let observation = state::observed();
    let has_no_writes = tool.read_only && observation.gaps.is_empty() && !serial::changes_data(&observation);
    let uncounted =
        || ON_ONE_CONNECTION.finding("lost writes can be counted only under --isolate").inconclusive();
    let finding = failures(&ON_ONE_CONNECTION, &calls, expected, "at once")
        .or_else(|| (!has_no_writes).then(uncounted));
    Ok(Judgement::new(Vec::from_iter(finding), &json!({ "overlappingCalls": CALLS })))
}

hookproof_guest::export!(suite Concurrency);

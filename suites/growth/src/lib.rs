//! What does the tool cost after many calls?

mod alone;
mod caller;
mod codes;
mod filling;
mod measures;
mod played;
mod trend;

use caller::Caller;
use codes::{LEAKS, SLOWS_DOWN, SWELLS};
use filling::Filler;
use hookproof_guest::host::series::{self, Measurement};
use hookproof_guest::host::trial::{self, Call};
use hookproof_guest::host::types::HostError;
use hookproof_guest::host::{experiments, server, state};
use hookproof_guest::texts::Texts;
use hookproof_guest::{Code, Failure, Finding, Judgement, Needs, Suite, Tool, Value, json};
use measures::Measure;
use trend::{FEWEST_POINTS, level};

pub struct Growth;

impl Suite for Growth {
    const NAME: &str = "growth";
    const DESCRIPTION: &str = "Time, memory, writes and replies level off over many calls";
    const WEIGHT: u32 = 15;
    const NEEDS: Needs = Needs::CALLS.union(Needs::STATE).union(Needs::EXPERIMENTS);
    const CODES: &[Code] = &[SLOWS_DOWN, LEAKS, SWELLS];

    fn assess(tool: &Tool, _: &Value) -> Result<Judgement, Failure> {
        if let Some(session) = series::played() {
            return Ok(Judgement::new(played::findings(&session), &json!({})));
        } else if !trial::calls().iter().any(Call::is_usable) {
            return Ok(Judgement::new(Vec::new(), &json!({})));
        } else if let Some(why) = obstacle(tool) {
            return Ok(Judgement::new(vec![SLOWS_DOWN.finding(why).inconclusive()], &json!({})));
        }
        match experiments::reset() {
            Ok(()) | Err(HostError::Denied(_)) => measure(tool),
            Err(error) => Err(error.into()),
        }
    }
}

fn obstacle(tool: &Tool) -> Option<String> {
    if !trial::is_isolated() && (!tool.read_only || state::wrote()) {
        Some("so many calls could fill the real store. For a verdict, run with --isolate".into())
    } else if !trial::calls().iter().all(Call::was_answered) {
        Some("even among the first calls, some got no answer. For a verdict, fix that".into())
    } else {
        ((series::length() as usize) < FEWEST_POINTS).then(|| {
            format!("so few calls show no trend. For a verdict, set `growthCalls` to {FEWEST_POINTS} or more")
        })
    }
}

fn measure(tool: &Tool) -> Result<Judgement, Failure> {
    let mut caller = Caller::new(None, Texts::of_trial(tool)?)?;
    let mut calls = caller.call(series::length())?;
    let texts =
        if caller.varies() { "each with a new text" } else { "all alike, since it takes no new text" };
    let mut doubts = Vec::from_iter(too_many_errors(&calls));
    let mut facts = vec![json!(["calls", format!("{}, {texts}", calls.len())])];
    facts.push(json!([
        "first and last",
        first_and_last(&calls, &[&Measure::OF_A_CALL[..], &Measure::OF_THE_SERVER[..3]].concat())
    ]));
    let mut findings = alone::findings(&mut caller, &mut calls)?;
    if calls.iter().all(|call| call.resources.is_none()) {
        doubts.push(LEAKS.finding(
            "its memory and open files cannot be seen. For a verdict, let hookproof start it, on Linux",
        ));
    }

    let mut creators = if tool.read_only { server::other_tools()? } else { Vec::new() };
    creators.retain(|other| other.creates);
    if let Some(creator) = creators.first() {
        match if trial::is_isolated() { Filler::new(&creators)? } else { None } {
            Some(mut filler) => {
                findings.extend(filler.findings(&mut caller)?);
                doubts.extend(too_many_errors(&filler.varied));
                let measured = [first_and_last(&filler.varied, &[Measure::Time]), first_and_last(&filler.usual, &[Measure::Reply])].join(", ");
                facts.push(json!(["as the store fills", format!("{measured}; filled by {}", filler.names())]));
            }
            None if trial::is_isolated() => doubts.push(SLOWS_DOWN.finding(format!(
                "its store was not filled: {} works with no made-up arguments. For a verdict, give this tool the `setup` that it needs",
                creator.name
            ))),
            None => doubts.push(SLOWS_DOWN.finding(format!(
                "its store was not filled through {}. For a verdict, run with --isolate",
                creator.name
            ))),
        }
    }
    if findings.is_empty() {
        findings.extend(doubts.into_iter().map(Finding::inconclusive));
    }
    Ok(Judgement::new(findings, &json!({ "facts": facts })))
}

/// A call that fails may skip the work that grows.
fn too_many_errors(calls: &[Measurement]) -> Option<Finding> {
    let errors = Vec::from_iter(calls.iter().filter_map(|call| call.error.as_deref()));
    let is_cut_short = calls.last().is_some_and(|last| last.error.is_some());
    let message = format!(
        "{} of {} calls failed, so no trend can be ruled out. For a verdict, fix that",
        errors.len(),
        calls.len()
    );
    let error = errors.last().filter(|_| is_cut_short || errors.len() * 10 > calls.len())?;
    Some(SLOWS_DOWN.finding(message).showing(&json!(error)))
}

/// Such as "time 1.2 ms → 1.3 ms, reply 40 B → 40 B".
fn first_and_last(calls: &[Measurement], measures: &[Measure]) -> String {
    let in_words = |measure: &Measure| {
        let points = measure.points(calls);
        let sixth = Some(points.len().div_ceil(6)).filter(|sixth| *sixth > 0)?;
        let [first, last] =
            [&points[..sixth], &points[points.len() - sixth..]].map(|some| measure.shown(level(some).1));
        Some(if first == last {
            // The sandbox's own processes are among those that are counted.
            let is_a_count = matches!(measure, Measure::Files | Measure::Processes);
            format!("{} {}", measure.label(), if is_a_count { "steady" } else { &first })
        } else {
            format!("{} {first} → {last}", measure.label())
        })
    };
    Vec::from_iter(measures.iter().filter_map(in_words)).join(", ")
}

hookproof_guest::export!(suite Growth);

//! A series of the tool's own calls. Each trend in it is tested again before it counts.

use hookproof_guest::host::series::{self, Measurement};
use hookproof_guest::host::{experiments, trial};
use hookproof_guest::{Failure, Finding};

use crate::caller::Caller;
use crate::measures::{Measure, USUAL_LOG};
use crate::trend::Trend;

/// A runtime's heap, a cache and a list with a cap all grow at first. This many times the series shows their end.
pub const ROUNDS: u32 = 5;
const CERTAIN_MEMORY: f64 = 256e6;
/// At one page a call, a log needs this many series to pass its usual size.
const ROUNDS_FOR_A_LOG: u32 = 10;

/// Whether more calls could still show it to level off.
fn is_open(measure: Measure, trend: &Trend, rounds: u32) -> bool {
    match measure {
        Measure::Memory => rounds < ROUNDS && trend.rise() < CERTAIN_MEMORY,
        Measure::Reply => rounds < ROUNDS && trend.last.1 < 100e3,
        Measure::Log => rounds < ROUNDS_FOR_A_LOG && trend.last.1 < USUAL_LOG,
        Measure::Writes => rounds < 3 && trend.last.1 < 100e3,
        Measure::Files | Measure::Threads => rounds < 2 && trend.last.1 < 400.0,
        Measure::Time | Measure::Processes => false,
    }
}

/// `calls` is the first series, and gets those that are added.
pub fn findings(caller: &mut Caller, calls: &mut Vec<Measurement>) -> Result<Vec<Finding>, Failure> {
    let (length, slowing) = (series::length(), Measure::Time.trend(calls));
    let mut suspects =
        Vec::from_iter(Measure::OF_THE_SERVER.into_iter().chain([Measure::Reply, Measure::Writes]));
    let mut found: Vec<(Measure, Trend)> = Vec::new();
    for rounds in 1.. {
        suspects.retain(|measure| match measure.trend(calls) {
            Some(trend) if !caller.was_cut_short && is_open(*measure, &trend, rounds) => true,
            trend => {
                found.extend(trend.map(|trend| (*measure, trend)));
                false
            }
        });
        // More children would only load the machine.
        if suspects.is_empty() || found.iter().any(|(measure, _)| *measure == Measure::Processes) {
            break;
        }
        caller.extend(calls, length)?;
    }
    found.retain(|(measure, trend)| *measure != Measure::Log || trend.last.1 >= USUAL_LOG);
    // Calls come faster here than from a hook, so what ends by itself in a moment must get that moment.
    if found.iter().any(|(measure, _)| Measure::OF_THE_SERVER.contains(measure)) {
        let at_rest = series::rest()?;
        let held = |measure: Measure| measure.held_in(at_rest.as_ref()?);
        found.retain(|(measure, trend)| !held(*measure).is_some_and(|value| trend.is_undone_by(value)));
    }
    if let Some(trend) = slowing
        && is_the_tools_doing(&trend, caller, calls)?
    {
        found.push((Measure::Time, trend));
    }
    Ok(found.iter().map(|(measure, trend)| measure.finding(trend, "calls")).collect())
}

/// A machine that got busier makes the calls on a fresh store slow too, and does not go on getting busier.
fn is_the_tools_doing(
    trend: &Trend,
    caller: &mut Caller,
    calls: &mut Vec<Measurement>,
) -> Result<bool, Failure> {
    if caller.was_cut_short {
        return Ok(true);
    } else if !trial::is_isolated() {
        caller.extend(calls, series::length())?;
        return Ok(Measure::Time.trend(calls).is_some());
    }
    experiments::reset()?;
    Ok(trend.is_undone_in(&Measure::Time.points(&caller.call(series::length() / 6)?)))
}

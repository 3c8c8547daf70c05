//! Says why a trial's calls are no ground for a PASS, whatever a suite makes of them.

use super::{Ran, codes, unflagged};
use crate::model::report::Finding;
use crate::model::{Call, Outcome};
use crate::state::sandbox;

/// `experiments` are the calls that the suite added.
pub fn trouble_with_calls(ran: &Ran, experiments: &[Call]) -> Option<Finding> {
    let calls = &ran.trial.calls;
    let death = |call: &Call| matches!(call.outcome, Outcome::Died(_)).then(|| call.complaint()).flatten();
    if let Some(how) = calls.iter().chain(&ran.trial.varied_call).find_map(death) {
        return Some(Finding::new(&codes::SERVER_DIED, how));
    }
    if let Some(how) = experiments.iter().find_map(death) {
        return Some(Finding::new(&codes::SERVER_DIED, format!("in a call that this suite added, {how}")));
    }
    if !ran.replied {
        return calls.iter().find_map(|call| only_errors(ran, call));
    }
    let is_alone = calls.iter().filter(|call| call.was_answered()).count() == 1;
    let complaint = calls.iter().find_map(Call::complaint).filter(|_| is_alone)?;
    let message = "only one call was answered, so there is nothing to compare it with";
    Some(Finding::new(&codes::NO_USABLE_REPLY, message).quoting(complaint))
}

/// The finding for a trial without a usable reply, in the words of one of its calls.
fn only_errors(ran: &Ran, call: &Call) -> Option<Finding> {
    let complaint = call.complaint().or_else(|| unflagged::error_in(call, ran.is_guess))?;
    if !ran.trial.calls.iter().any(Call::was_answered) {
        return Some(Finding::new(&codes::NO_USABLE_REPLY, complaint));
    }
    let which = if ran.is_guess { "every call with made-up arguments" } else { "every call" };
    let what =
        if call.success().is_some() { "reads as an error, though without `isError`" } else { "was an error" };
    let message = match sandbox::advice_on(&complaint).filter(|_| ran.lab.is_isolated()) {
        Some(advice) => format!("every call {what}; {advice}"),
        None => format!("{which} {what}"),
    };
    Some(Finding::new(&codes::NO_USABLE_REPLY, message).quoting(complaint))
}

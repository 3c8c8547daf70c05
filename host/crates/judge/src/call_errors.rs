//! Says why a tool's calls are no ground for a PASS, whatever a suite makes of them.

use hookproof_analysis::usable;
use hookproof_model::recording::NotCalled;
use hookproof_model::report::Finding;
use hookproof_model::{Call, Containment, Facts, GapKind, Outcome, Tool};
use hookproof_system::sandbox;

use super::codes;

pub fn not_called(why: &NotCalled, tool: &Tool) -> Finding {
    match why {
        NotCalled::NoConsent(why) => Finding::new(&codes::NO_CONSENT, why).with_next_step(
            "run again with --isolate, or with --allow-writes on scratch data, to audit the writers",
        ),
        NotCalled::Failed(why) => no_usable_reply(why.clone(), tool),
        NotCalled::Unreachable(gap) => Finding::new(
            &codes::NO_USABLE_REPLY,
            format!("it was not called, since for the tools before it {}", gap.cause),
        )
        .with_next_step(gap.next_step()),
        NotCalled::Unlisted(why) => {
            Finding::new(&codes::NO_USABLE_REPLY, why).with_next_step("correct the tool's input schema")
        }
        NotCalled::NeedsTasks => {
            Finding::new(&codes::NO_USABLE_REPLY, "it runs only as a task, and a hook makes plain calls")
                .with_next_step("let the tool answer a plain call too, with `taskSupport: \"optional\"`")
        }
        NotCalled::Interrupted => {
            Finding::new(&codes::NO_USABLE_REPLY, "the audit was interrupted before its calls were done")
                .with_next_step("run the audit again")
        }
        NotCalled::NotNeeded => {
            Finding::new(&codes::NO_USABLE_REPLY, "the recording holds no calls, since no suite needed any")
                .with_next_step("record again with these suites")
        }
    }
}

fn no_usable_reply(message: String, tool: &Tool) -> Finding {
    let name = hookproof_model::text::clip(&tool.name, 36);
    let next_step = match tool.is_handler {
        true => format!(
            "fix the error in {name}, or give it the input that it needs in a case of `hookproof test`"
        ),
        false => format!("give {name} working arguments, then run again"),
    };
    Finding::new(&codes::NO_USABLE_REPLY, message).with_next_step(next_step)
}

/// The finding for a suite that has found no fault in the calls that there were.
pub fn stopped(facts: &Facts) -> Option<Finding> {
    let gap = facts.observation.gaps.iter().find(|gap| gap.kind == GapKind::Stopped)?;
    Some(Finding::new(&codes::STOPPED, &gap.cause).with_next_step(gap.next_step()))
}

/// `experiments` are the calls that the suite added.
pub fn in_calls(facts: &Facts, experiments: &[Call]) -> Option<Finding> {
    let calls = &facts.calls;
    let death = |call: &Call| matches!(call.outcome, Outcome::Died(_)).then(|| call.error_text()).flatten();
    if let Some(how) = calls.iter().chain(&facts.varied_call).find_map(death) {
        return Some(Finding::new(&codes::SERVER_DIED, how));
    }
    if let Some(how) = experiments.iter().find_map(death) {
        return Some(Finding::new(&codes::SERVER_DIED, format!("in a call that this suite added, {how}")));
    }
    if let Some(refusal) =
        calls.iter().chain(experiments).find(|call| call.was_unauthorized()).and_then(Call::error_text)
    {
        return Some(
            Finding::new(&codes::NO_USABLE_REPLY, refusal)
                .with_next_step("sign in as CALL-002 says, then run again"),
        );
    }
    if !facts.replied {
        return calls.iter().find_map(|call| only_errors(facts, call));
    }
    let is_alone = calls.iter().filter(|call| call.was_answered()).count() == 1;
    let error = calls.iter().find_map(Call::error_text).filter(|_| is_alone)?;
    let message = "only one call was answered, so there is nothing to compare it with";
    Some(no_usable_reply(message.into(), &facts.case.tool).quoting(error))
}

/// The finding for calls without a usable reply, in the words of one of them.
fn only_errors(facts: &Facts, call: &Call) -> Option<Finding> {
    let case = &facts.case;
    let error = call.error_text().or_else(|| usable::error_in(call, case.is_guess))?;
    if !facts.calls.iter().any(Call::was_answered) {
        let finding = no_usable_reply(error, &case.tool);
        // Other arguments would not help.
        let is_lost =
            matches!(call.outcome, Outcome::Lost(_) | Outcome::Unauthorized(_)) && !case.tool.is_handler;
        return Some(if is_lost {
            finding.with_next_step("check that the server runs and answers, then run again")
        } else {
            finding
        });
    }
    if let Some(gap) = facts.observation.gaps.iter().find(|gap| gap.lacks_a_service()) {
        let finding =
            Finding::new(&codes::NO_USABLE_REPLY, format!("every call was an error, and {}", gap.cause));
        return Some(finding.with_next_step(gap.next_step()).quoting(error));
    }
    let which = if case.is_guess { "every call with made-up arguments" } else { "every call" };
    let what = if call.succeeded() { "reads as an error, though without `isError`" } else { "was an error" };
    let was_refused = facts.observation.gaps.iter().any(|gap| gap.kind == GapKind::RefusedWrite);
    let help = match (case.isolated, was_refused) {
        (true, _) => sandbox::help_for(&error, Containment::Isolated),
        (false, true) => sandbox::help_for(&error, Containment::Networked),
        (false, false) => None,
    };
    let message = match help {
        Some(help) => format!("every call {what}; {help}"),
        None => format!("{which} {what}"),
    };
    Some(no_usable_reply(message, &case.tool).quoting(error))
}

//! Does calling the tool again do, or say, anything new?

mod replies;
mod stamps;
mod state;

use hookproof_guest::hooks::is_a_handler;
use hookproof_guest::host::{self, trial};
use hookproof_guest::reply::{Waivers, is_unseen};
use hookproof_guest::{Code, Failure, Judgement, Needs, Severity, Suite, Tool, Value, json};

const REPLIES_DIFFER: Code = Code {
    id: "IDEMP-001",
    severity: Severity::Fail,
    title: "Replies to identical calls differ",
    explanation: "A hook fires again and again with the same input. If the reply moves each time, \
        either the tool keeps count somewhere or Claude is told something new on every event.",
    fix: "Make the reply depend on the arguments and the stored data alone. If a field is meant \
        to move, list it under `volatile` in the tool's `probes` entry.",
};
const HOLDS_TIMESTAMP: Code = Code {
    id: "IDEMP-002",
    severity: Severity::Warn,
    title: "The reply holds a timestamp",
    explanation: "A time that is read from the clock makes each reply differ, even if the calls of \
        one audit come too close together to show it.",
    fix: "Leave the time out or move it to `_meta`. If it is a stored value, annotate the tool \
        with `cacheable: true`.",
};
const HOLDS_ID: Code = Code {
    id: "IDEMP-003",
    severity: Severity::Warn,
    title: "The reply holds a UUID or a similar id",
    explanation: "An id that is made for each call often means that each call stores a new record.",
    fix: "Derive the id from the input. If it is a stored value, annotate the tool with \
        `cacheable: true`.",
};
const REPEAT_CHANGES_STATE: Code = Code {
    id: "IDEMP-004",
    severity: Severity::Fail,
    title: "A repeat changed state again",
    explanation: "Hooks fire more often than people expect, and nobody is asked first. What is \
        added each time piles up unseen. For a command it is a warning, and only on Stop, which comes again for the same work.",
    fix: "Key the write on its input, as an upsert does. If it is meant as a log, put `\"probes\": [{\"name\": \"TOOL OR SCRIPT\", \"intent\": \"append\"}]` in the config; each call must then add no more than the one before. \
        If the place is the server's own log or backup, name it in `bookkeeping`.",
};
const FIRST_REPLY_DIFFERS: Code = Code {
    id: "IDEMP-005",
    severity: Severity::Warn,
    title: "Only the first reply differs",
    explanation: "No repeat was seen to change state. They do get another \
        answer than the first call, such as \"exists already\".",
    fix: "Nothing, unless the hook acts on the reply. Then give a repeat the same answer.",
};
const REPEAT_MOVES_TIMESTAMPS: Code = Code {
    id: "IDEMP-006",
    severity: Severity::Warn,
    title: "A repeat changed only timestamps in the state",
    explanation: "Nothing piles up, but each firing makes the record look newer than it is.",
    fix: "Skip the write when nothing else would change.",
};
const UNPROVEN: Code = Code {
    id: "IDEMP-007",
    severity: Severity::Indeterminate,
    title: "What a repeat does to the state was not seen",
    explanation: "What may write can give the same answer each time and still pile up data. \
        Either a part of the state was out of sight, or a tool says that it writes and no write was seen.",
    fix: "Take the step that is named above. `\"stateProbe\": \"none\"` judges the replies alone.",
};

/// How many places are shown for one code.
const SHOWN: usize = 5;

pub struct Idempotency;

impl Suite for Idempotency {
    const NAME: &str = "idempotency";
    const DESCRIPTION: &str = "Calling the tool again changes nothing more and gets the same reply";
    const WEIGHT: u32 = 30;
    const NEEDS: Needs = Needs::CALLS.union(Needs::STATE);
    const CODES: &[Code] = &[
        REPLIES_DIFFER,
        HOLDS_TIMESTAMP,
        HOLDS_ID,
        REPEAT_CHANGES_STATE,
        FIRST_REPLY_DIFFERS,
        REPEAT_MOVES_TIMESTAMPS,
        UNPROVEN,
    ];

    fn assess(tool: &Tool, _: &Value) -> Result<Judgement, Failure> {
        let calls = trial::calls();
        let observation = host::state::observed();
        if is_a_handler() {
            return Ok(of_a_handler(&calls, &observation));
        }
        let waivers = Waivers::of(&tool.parsed_listing()?);

        let mut findings = state::judge(&observation.effects, trial::expected().appends);
        let state_seen = observation.gaps.is_empty() && observation.effects.len() > 1;
        let replied = calls.iter().any(trial::Call::is_usable);
        let compares_replies = !waivers.nondeterministic && !is_unseen(&calls);
        if compares_replies && replied {
            let changes_data = state::repeats_change_data(&observation.effects);
            let stamps = if changes_data { Vec::new() } else { state::moved_times(&observation.effects) };
            // What was out of sight is a finding of its own, and makes no other one worse.
            let is_watched = !state::is_switched_off();
            findings.extend(replies::judge(&calls, &waivers, is_watched && !changes_data, &stamps)?);
        }
        let is_proven = findings
            .iter()
            .any(|finding| [REPLIES_DIFFER.id, REPEAT_CHANGES_STATE.id].contains(&&*finding.code));
        // It has tried to write, whatever it claims.
        let was_refused = host::state::gaps().iter().any(|gap| gap.kind == "refused-write");
        if replied && (!tool.read_only || was_refused) && !is_proven {
            findings.extend(state::unproven());
        }
        let details = json!({ "repliesCompared": compares_replies, "stateCompared": state_seen });
        Ok(Judgement::new(findings, &details))
    }
}

/// Its output may differ from run to run, and one entry for each event is its job. Only these events come again for the
/// same content.
fn of_a_handler(calls: &[trial::Call], observation: &host::state::Observation) -> Judgement {
    let is_repeated =
        host::event::current().is_some_and(|hook| ["Stop", "SubagentStop"].contains(&hook.event.as_str()));
    let mut findings =
        if is_repeated { state::judge(&observation.effects, trial::expected().appends) } else { Vec::new() };
    findings.retain(|finding| finding.code == REPEAT_CHANGES_STATE.id);
    findings.truncate(1);
    for finding in &mut findings {
        finding.severity = Some(Severity::Warn);
    }
    // Without the trace every hook would be in doubt, and on other events nothing that it writes is a fault.
    let is_untraced = host::state::gaps().iter().all(|gap| gap.kind == "untraced");
    if findings.is_empty() && calls.iter().any(trial::Call::is_usable) && (is_repeated || !is_untraced) {
        findings.extend(state::unproven().into_iter().take(1));
    }
    Judgement::new(
        findings,
        &json!({ "repliesCompared": false, "stateCompared": observation.gaps.is_empty() }),
    )
}

hookproof_guest::export!(suite Idempotency);

//! Does a tool that claims to be read-only leave the state alone?

use hookproof_guest::host::state::{self, Change, Gap};
use hookproof_guest::{Code, Failure, Finding, Judgement, Needs, Severity, Suite, Tool, Value, json};

const READER_WRITES: Code = Code {
    id: "SIDE-001",
    severity: Severity::Fail,
    title: "A tool that claims to be read-only changed state",
    explanation: "People put a tool into a hook on the strength of `readOnlyHint`, and a hook \
        skips every permission prompt. The write then happens on each event, unseen.",
    fix: "Move the write into a tool of its own, or set `readOnlyHint` to false.",
};
const UNOBSERVED: Code = Code {
    id: "SIDE-002",
    severity: Severity::Indeterminate,
    title: "Not all that the tool touched was seen",
    explanation: "It may have written where nothing looks: over a connection, in a file that cannot be \
        read, or outside the sandbox. So seeing no change proves nothing.",
    fix: "Take the step that is named above. Most often that is a `stateProbe` that shows the \
        state, such as a tool that lists it.",
};
const PROBE_FAILED: Code = Code {
    id: "SIDE-003",
    severity: Severity::Indeterminate,
    title: "The state probe failed or shows only noise",
    explanation: "There is no steady snapshot from before and after the calls to compare.",
    fix: "Correct the probe's config; `hookproof probe` runs a built-in probe or a component by itself. \
        If all of it moves by itself, choose a probe whose answer holds still.",
};
const ONLY_BOOKKEEPING: Code = Code {
    id: "SIDE-004",
    severity: Severity::Warn,
    title: "The tool changed only bookkeeping",
    explanation: "Logs, caches, locks, temporary files, git's index, access times and what is made once \
        and empty are not the user's data, but they can grow or collide when a hook fires on every event.",
    fix: "Check that the file is bounded, and that two calls at once can share it.",
};

/// How many places are shown.
const SHOWN: usize = 5;

pub struct SideEffects;

impl Suite for SideEffects {
    const NAME: &str = "side-effects";
    const DESCRIPTION: &str = "A tool that claims to be read-only changes nothing";
    const WEIGHT: u32 = 25;
    const NEEDS: Needs = Needs::CALLS.union(Needs::STATE);
    const CODES: &[Code] = &[READER_WRITES, UNOBSERVED, PROBE_FAILED, ONLY_BOOKKEEPING];

    fn assess(tool: &Tool, _: &Value) -> Result<Judgement, Failure> {
        let observation = state::observed();
        let mut findings = Vec::new();
        if tool.read_only {
            let changes = |bookkeeping: bool| -> Vec<&Change> {
                observation
                    .effects
                    .iter()
                    .flat_map(|effect| effect.clearest(|change| change.bookkeeping == bookkeeping))
                    .collect()
            };
            let (bookkeeping, data) = (changes(true), changes(false));
            if data.is_empty() {
                findings.extend(observation.gaps.iter().map(|gap| match gap {
                    Gap::Unobserved(why) => UNOBSERVED.finding(why),
                    Gap::ProbeFailed(why) => PROBE_FAILED.finding(why),
                }));
                findings.extend(each_place_once(&ONLY_BOOKKEEPING, &bookkeeping));
            } else {
                findings.extend(each_place_once(&READER_WRITES, &data));
            }
        }
        let details = json!({ "claimsReadOnly": tool.read_only, "observed": observation.watched });
        Ok(Judgement::new(findings, &details))
    }
}

fn each_place_once(code: &Code, changes: &[&Change]) -> Vec<Finding> {
    let mut shown: Vec<&Change> = Vec::new();
    for change in changes {
        if shown.len() < SHOWN
            && !shown.iter().any(|other| (&other.source, &other.place) == (&change.source, &change.place))
        {
            shown.push(change);
        }
    }
    shown
        .into_iter()
        .map(|change| code.finding(format!("calling it {} this", change.verb())).with_change(change))
        .collect()
}

hookproof_guest::export!(suite SideEffects);

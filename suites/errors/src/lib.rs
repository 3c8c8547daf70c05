//! When Claude sends bad input, does it get an answer that it can recover from?

mod free_text;

use hookproof_guest::host::experiments;
use hookproof_guest::host::tool_mod::{self, Stage};
use hookproof_guest::host::trial::{self, Call, Outcome};
use hookproof_guest::invalid_args::bad_inputs;
use hookproof_guest::{Code, Failure, Finding, Judgement, Needs, Severity, Suite, Tool, Value, json};

const NO_MESSAGE: Code = Code {
    id: "ERR-001",
    severity: Severity::Fail,
    title: "Bad input throws, hangs or gives an internal error instead of a message",
    explanation: "Neither a hook's input nor a mod's is checked against the schema. Claude can \
        correct a call only if the answer says what was wrong, and what a mod throws is lost.",
    fix: "Check the arguments first. A server answers with `isError: true` or the code -32602, and \
        a mod with `{ deny: \"why\" }`.",
};
const POOR_MESSAGE: Code = Code {
    id: "ERR-002",
    severity: Severity::Warn,
    title: "The error is empty or a stack trace, or bad input was accepted",
    explanation: "Claude learns nothing from it, or takes a wrong call for a right one.",
    fix: "Refuse input that breaks the schema, and name the argument and what it must be.",
};

const INVALID_PARAMS: i64 = -32602;
const TRACE_SIGNS: [&str; 6] =
    ["Traceback (most recent call", "\n    at ", "\n\tat ", "\n  File \"", "panicked at", "\ngoroutine "];

pub struct Errors;

impl Suite for Errors {
    const NAME: &str = "errors";
    const DESCRIPTION: &str =
        "Ordinary text works, and bad input gets a message that Claude can recover from";
    const WEIGHT: u32 = 10;
    const NEEDS: Needs = Needs::CALLS.union(Needs::EXPERIMENTS);
    const CODES: &[Code] = &[NO_MESSAGE, POOR_MESSAGE, free_text::BREAKS_ON_TEXT];

    fn assess(tool: &Tool, _: &Value) -> Result<Judgement, Failure> {
        let (mut findings, mut tried) = (Vec::new(), Vec::new());
        if trial::calls().iter().any(Call::is_usable) && trial::calls().iter().all(Call::was_answered) {
            findings = free_text::findings(tool, &mut tried).unwrap_or_else(|failure| {
                // The other checks may still be made, as from a recording that lacks these calls.
                let (Failure::BadConfig(why) | Failure::Denied(why) | Failure::Other(why)) = failure;
                vec![
                    free_text::BREAKS_ON_TEXT
                        .finding(format!("ordinary text was not tried: {why}"))
                        .inconclusive(),
                ]
            });
        }
        // A tool that hangs or dies on good input would only do so again.
        let answers = trial::calls().iter().any(Call::was_answered);
        for input in bad_inputs(tool)?.into_iter().filter(|_| answers) {
            let call = experiments::call_with(&input.arguments)?;
            findings.extend(judge(&call, &input.how));
            tried.push(input.how);
            if !call.was_answered() {
                break;
            }
        }
        Ok(Judgement::new(findings, &json!({ "tried": tried })))
    }
}

fn judge(call: &Call, how: &str) -> Option<Finding> {
    let words = call.error_text();
    let (code, what) = match &call.outcome {
        _ if tool_mod::served(call.id).is_some_and(|serving| serving.stage == Stage::Unanswered) => {
            (NO_MESSAGE, "threw or gave no answer, and Claude is not told why".into())
        }
        Outcome::TimedOut => (NO_MESSAGE, "hung".into()),
        Outcome::ServerDied(_) => (NO_MESSAGE, "took the server down".into()),
        Outcome::Lost(_) => {
            return Some(
                NO_MESSAGE
                    .finding(format!("called {how}, it gave no answer that could be read"))
                    .showing(&words.into())
                    .inconclusive(),
            );
        }
        Outcome::Rejected(error) if error.code != INVALID_PARAMS => {
            (NO_MESSAGE, format!("gave the JSON-RPC error {}", error.code))
        }
        Outcome::Replied(reply) if !reply.is_error => (POOR_MESSAGE, "reported success".into()),
        _ if words.trim().is_empty() => (POOR_MESSAGE, "gave an error with no words".into()),
        _ if TRACE_SIGNS.iter().any(|sign| words.contains(sign)) => {
            (POOR_MESSAGE, "gave a stack trace".into())
        }
        _ => return None,
    };
    Some(code.finding(format!("called {how}, it {what}")).showing(&words.into()))
}

hookproof_guest::export!(suite Errors);

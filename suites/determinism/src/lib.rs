//! Can whatever reads the reply rely on its numbers and its shape?

use std::mem::discriminant;

use hookproof_guest::diff::{Difference, is_float};
use hookproof_guest::host::schema;
use hookproof_guest::host::trial::{self, Call};
use hookproof_guest::reply::{Payload, Waivers, distinct, is_unseen};
use hookproof_guest::{Code, Failure, Finding, Judgement, Needs, Severity, Suite, Tool, Value, json};

const FLOAT_DRIFTS: Code = Code {
    id: "DET-001",
    severity: Severity::Fail,
    title: "A float drifts between identical calls",
    explanation: "A hook that compares the number with a threshold will decide one way now and \
        the other way later, on the same input.",
    fix: "Round the number or seed its source. If it is meant to move, list it under `volatile` \
        in the tool's `probes` entry.",
};
const SHAPE_VARIES: Code = Code {
    id: "DET-002",
    severity: Severity::Warn,
    title: "The shape of the reply varies",
    explanation: "Fields that come and go, or change type, break what reads the reply, but only sometimes.",
    fix: "Always return the same fields with the same types.",
};
const BREAKS_OUTPUT_SCHEMA: Code = Code {
    id: "DET-003",
    severity: Severity::Warn,
    title: "`structuredContent` breaks the tool's `outputSchema`",
    explanation: "Clients that check the schema reject the reply; those that trust it misread it.",
    fix: "Return what the schema promises, or correct the schema.",
};

/// How many places are shown for one code.
const SHOWN: usize = 5;
const STRUCTURED: &str = "structuredContent";

pub struct Determinism;

impl Suite for Determinism {
    const NAME: &str = "determinism";
    const DESCRIPTION: &str = "Numbers and the shape of the reply hold still";
    const WEIGHT: u32 = 15;
    const NEEDS: Needs = Needs::CALLS;
    const CODES: &[Code] = &[FLOAT_DRIFTS, SHAPE_VARIES, BREAKS_OUTPUT_SCHEMA];

    fn assess(tool: &Tool, _: &Value) -> Result<Judgement, Failure> {
        if hookproof_guest::hooks::is_a_handler() {
            return Ok(Judgement::not_applicable());
        }
        let listing = tool.parsed_listing()?;
        let waivers = Waivers::of(&listing);
        let calls: Vec<Call> = trial::calls().into_iter().filter(Call::is_usable).collect();
        let replies = distinct(&calls);
        let output_schema =
            listing.get("outputSchema").filter(|schema| schema.is_object()).map(Value::to_string);

        let mut findings = Vec::new();
        if !waivers.nondeterministic && !is_unseen(&calls) && (replies.len() > 1 || output_schema.is_some()) {
            let mut first: Option<Payload> = None;
            for call in &replies {
                let Some(payload) = Payload::of(call)? else { continue };
                let violations = output_schema.iter().flat_map(|schema| violations(schema, &payload));
                let differences = first.iter().flat_map(|first| first.differences(&payload));
                let drifts = differences.filter_map(|(block, difference)| drift(call, block, &difference));
                for finding in drifts.chain(violations) {
                    keep_if_new(&mut findings, finding, &waivers);
                }
                first.get_or_insert(payload);
            }
        }
        Ok(Judgement::new(
            findings,
            &json!({ "distinctReplies": replies.len(), "waived": waivers.nondeterministic }),
        ))
    }
}

fn drift(call: &Call, block: &str, difference: &Difference) -> Option<Finding> {
    let (code, what) = match (difference.before, difference.after) {
        (Some(Value::Number(old)), Some(Value::Number(new))) if is_float(old) || is_float(new) => {
            (FLOAT_DRIFTS, "another number")
        }
        (Some(old), Some(new)) if discriminant(old) == discriminant(new) => return None,
        (Some(_), Some(_)) => (SHAPE_VARIES, "another type"),
        // A longer or shorter list has the same shape.
        _ if difference.in_array => return None,
        (None, _) => (SHAPE_VARIES, "a new field"),
        (_, None) => (SHAPE_VARIES, "no field"),
    };
    Some(code.finding(format!("call {} has {what} here", call.id + 1)).with_difference(block, difference))
}

fn violations(output_schema: &str, payload: &Payload) -> Vec<Finding> {
    let Some(structured) = payload.block(STRUCTURED) else {
        return vec![
            BREAKS_OUTPUT_SCHEMA
                .finding("the tool declares an `outputSchema`, and the reply has no `structuredContent`"),
        ];
    };
    match schema::validate(output_schema, &structured.to_string()) {
        Ok(violations) => violations
            .into_iter()
            .map(|violation| {
                let value = structured.pointer(&violation.pointer).unwrap_or(structured);
                BREAKS_OUTPUT_SCHEMA
                    .finding(violation.message)
                    .at(STRUCTURED, &violation.pointer)
                    .showing(value)
            })
            .collect(),
        Err(_) => vec![BREAKS_OUTPUT_SCHEMA.finding("the `outputSchema` is not a usable JSON Schema")],
    }
}

fn keep_if_new(findings: &mut Vec<Finding>, finding: Finding, waivers: &Waivers) {
    fn pointer(finding: &Finding) -> Option<&str> {
        finding.evidence.as_ref()?.pointer.as_deref()
    }
    let same_code = || findings.iter().filter(|other| other.code == finding.code);
    if same_code().count() < SHOWN
        && !same_code().any(|other| pointer(other) == pointer(&finding))
        && !pointer(&finding).is_some_and(|pointer| waivers.cover(pointer))
    {
        findings.push(finding);
    }
}

hookproof_guest::export!(suite Determinism);

//! Does a mod answer in the way that Claude Code needs?

use hookproof_guest::host::experiments;
use hookproof_guest::host::tool_mod::{self, Stage};
use hookproof_guest::host::trial::{self, Call};
use hookproof_guest::invalid_args::bad_inputs;
use hookproof_guest::{
    Code, Failure, Finding, Judgement, Needs, Severity, Suite, Tool, Value, json, serde_json,
};

const PAST_THE_CHECKS: Code = Code {
    id: "MOD-001",
    severity: Severity::Warn,
    title: "The tool is served from `tool.call`",
    explanation: "That event comes before the permission check and the user's PreToolUse hooks. \
        The tool then runs unasked, and no hook of the user's sees it.",
    fix: "Answer from `tool.run`, with the same matcher, so that hooks and the permission check come first.",
};
const REJECTED_SHAPE: Code = Code {
    id: "MOD-002",
    severity: Severity::Fail,
    title: "The `result` has a shape that Claude Code rejects",
    explanation: "The tool does its work, and Claude gets an error about the output's shape.",
    fix: "Answer `{ result }` with a string, or with a list of `{ type: \"text\", text }` blocks. \
        Use `JSON.stringify` for data.",
};
const DROPPED_FLAG: Code = Code {
    id: "MOD-003",
    severity: Severity::Fail,
    title: "`isError` is dropped",
    explanation: "Claude Code passes the `result` on as a success, so Claude takes the failure for an answer.",
    fix: "Answer `{ deny: \"why\" }`.",
};

pub struct ModContract;

impl Suite for ModContract {
    const NAME: &str = "mod-contract";
    const DESCRIPTION: &str = "A mod serves its tool behind the permission check, with answers that arrive";
    const WEIGHT: u32 = 15;
    const NEEDS: Needs = Needs::CALLS.union(Needs::TOOL_MOD).union(Needs::EXPERIMENTS);
    const CODES: &[Code] = &[PAST_THE_CHECKS, REJECTED_SHAPE, DROPPED_FLAG];

    fn assess(tool: &Tool, _: &Value) -> Result<Judgement, Failure> {
        let mut calls = trial::calls();
        // Most tools show how they report an error only on bad input.
        if let Some(input) = bad_inputs(tool)?.first().filter(|_| calls.iter().all(Call::was_answered)) {
            calls.push(experiments::call_with(&input.arguments)?);
        }
        let mut findings: Vec<Finding> = Vec::new();
        for call in &calls {
            for finding in judge(call)? {
                if findings.iter().all(|known| known.code != finding.code) {
                    findings.push(finding);
                }
            }
        }
        let stage =
            calls.first().and_then(|call| tool_mod::served(call.id)).and_then(|serving| {
                match serving.stage {
                    Stage::ToolCall => Some("tool.call"),
                    Stage::ToolRun => Some("tool.run"),
                    Stage::Unanswered => None,
                }
            });
        Ok(Judgement::new(findings, &json!({ "servedFrom": stage })))
    }
}

fn judge(call: &Call) -> Result<Vec<Finding>, Failure> {
    let Some(serving) = tool_mod::served(call.id) else { return Ok(Vec::new()) };
    let answer: Value =
        serving.answer.map(|text| serde_json::from_str(&text)).transpose()?.unwrap_or_default();
    let has_result = answer.get("result").is_some() && answer.get("deny").is_none();
    let checks = [
        (
            has_result && serving.stage == Stage::ToolCall,
            PAST_THE_CHECKS,
            "the mod answered before `tool.run` fired",
        ),
        (has_result && !call.succeeded(), REJECTED_SHAPE, "the client turned this answer into an error"),
        (
            answer["isError"] == true && call.succeeded(),
            DROPPED_FLAG,
            "the client passed this answer on as a success",
        ),
    ];
    let found = checks.into_iter().filter(|(applies, ..)| *applies);
    Ok(found.map(|(_, code, message)| code.finding(message).at("answer", "").showing(&answer)).collect())
}

hookproof_guest::export!(suite ModContract);

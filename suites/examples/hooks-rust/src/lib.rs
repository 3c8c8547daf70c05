//! A hookproof suite with two house rules for a project's hooks.

use std::collections::BTreeSet;
use std::path::Path;

use hookproof_guest::host::{hook, runs};
use hookproof_guest::{Code, Failure, HookSuite, Judgement, Needs, Severity, Suite, Tool, Value};
use hookproof_guest::{json, serde_json};

const WRITES: Code = Code {
    id: "HOUSE-001",
    severity: Severity::Fail,
    title: "a hook writes outside the project",
    explanation: "It runs on every teammate's machine, and nobody is asked first.",
    fix: "Write below $CLAUDE_PROJECT_DIR, or list the folder under `writes`.",
};
const CONNECTS: Code = Code {
    id: "HOUSE-002",
    severity: Severity::Fail,
    title: "a hook connects to a host that is not listed",
    explanation: "A hook sees prompts and code, and could send them anywhere.",
    fix: "Take the connection out, or list the host under `hosts`.",
};
const UNSEEN: Code = Code {
    id: "HOUSE-003",
    severity: Severity::Indeterminate,
    title: "what the hook did was not seen",
    explanation: "Only a process on Linux can be traced, and only up to a limit.",
    fix: "Audit it on Linux, without --no-trace.",
};

fn texts_under(config: &Value, key: &str) -> Result<Vec<String>, Failure> {
    let texts = config.get(key).cloned().unwrap_or(json!([]));
    serde_json::from_value(texts)
        .map_err(|_| Failure::BadConfig(format!("`{key}` must be a list of strings")))
}

pub struct HouseRules;

impl HookSuite for HouseRules {
    const EVIDENCE: &[&str] = &["entry", "runs"];
}

impl Suite for HouseRules {
    const NAME: &str = "house-rules";
    const DESCRIPTION: &str = "Hooks stay in the project and off the network";
    const WEIGHT: u32 = 10;
    const NEEDS: Needs = Needs::CALLS;
    const CODES: &[Code] = &[WRITES, CONNECTS, UNSEEN];

    fn assess(_: &Tool, config: &Value) -> Result<Judgement, Failure> {
        let mut folders = texts_under(config, "writes")?;
        folders.push(hook::project());
        let hosts = texts_under(config, "hosts")?;

        let (mut paths, mut addresses) = (BTreeSet::new(), BTreeSet::new());
        let mut is_complete = true;
        for run in runs::seen() {
            is_complete &= run.trace.as_ref().is_some_and(|trace| trace.is_complete);
            if let Some(trace) = run.trace {
                // What the sandbox refuses would work in real use.
                paths.extend([trace.wrote, trace.refused_writes].concat());
                addresses.extend([trace.connected, trace.refused_connections].concat());
            }
        }

        let mut findings = Vec::new();
        for path in paths {
            if !folders.iter().any(|top| Path::new(&path).starts_with(top)) {
                findings.push(WRITES.finding(format!("it writes {path}")));
            }
        }
        for address in addresses {
            let host = address.rsplit_once(':').map_or("", |(host, _)| host);
            if !hosts.iter().any(|it| *it == address || it == host) {
                findings.push(CONNECTS.finding(format!("it connects to {address}")));
            }
        }
        if !is_complete {
            findings.push(UNSEEN.finding("a run has no complete trace"));
        }
        Ok(Judgement::new(findings, &json!({})))
    }
}

hookproof_guest::export!(hook suite HouseRules);

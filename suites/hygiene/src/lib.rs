//! What does the hook cost, and what does it leave behind?

mod codes;
mod cost;
mod files;

use codes::{COSTLY, GROWS, IN_ITS_FOLDER, OTHER_FILES, STARTS_CLAUDE};
use hookproof_guest::host::firing::{self, Surroundings};
use hookproof_guest::host::{hook, trial};
use hookproof_guest::{Code, Failure, HookSuite, Judgement, Needs, Suite, Tool, Value, json};

pub struct Hygiene;

impl HookSuite for Hygiene {
    const EVIDENCE: &[&str] = &["entry", "scripts", "firing"];
}

impl Suite for Hygiene {
    const NAME: &str = "hygiene";
    const DESCRIPTION: &str = "The hook costs little on each event, and leaves nothing that piles up";
    const WEIGHT: u32 = 15;
    const NEEDS: Needs = Needs::empty();
    const CODES: &[Code] = &[GROWS, COSTLY, STARTS_CLAUDE, IN_ITS_FOLDER, OTHER_FILES];

    fn assess(_: &Tool, _: &Value) -> Result<Judgement, Failure> {
        let entry = hook::current();
        if entry.kind != "command" {
            return Ok(Judgement::not_applicable());
        }
        let may_fire = firing::runs_left() > 0 && trial::is_isolated();
        let after_one = if may_fire { files::some_events(1, Surroundings::default())? } else { None };
        let traces = after_one.iter().flat_map(|fired| &fired.runs).flat_map(|run| &run.trace);
        let started = Vec::from_iter(traces.flat_map(|trace| trace.programs.clone()));
        let mut findings = Vec::from_iter(cost::package(&entry, &started));
        if let Some(after_one) =
            after_one.filter(|fired| fired.runs.iter().all(|run| run.duration_ms < 10_000.0))
        {
            if cost::is_frequent(&entry) || entry.event == "Stop" {
                findings.extend(files::endless_log(&entry, &after_one)?);
            }
            findings.extend(cost::whole_transcript(&entry)?);
            findings.extend(cost::nested_claude(&entry)?);
            findings.extend(files::in_the_plugins_folder(&entry, &after_one)?);
            findings.extend(files::other_sources(&entry)?);
        }
        Ok(Judgement::new(findings, &json!({})))
    }
}

hookproof_guest::export!(hook suite Hygiene);

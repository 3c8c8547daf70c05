//! Does the hook still work when one thing around it is different?

mod baseline;
mod codes;
mod helpers;
mod inputs;
mod places;
mod reading;

use baseline::Baseline;
use codes::{INJECTION, INPUT, MACOS, MISSING_PROGRAM, NEVER_SENT, PLACE, SESSIONS};
use hookproof_guest::host::{firing, hook, shell, trial};
use hookproof_guest::{Code, Failure, HookSuite, Judgement, Needs, Suite, Tool, Value, json};

/// A hook that starts so slowly installs something, and would do so again in each fresh sandbox.
const SLOW_START_MS: f64 = 10_000.0;

pub struct Environment;

impl HookSuite for Environment {
    const EVIDENCE: &[&str] = &["entry", "scripts", "cases", "firing"];
}

impl Suite for Environment {
    const NAME: &str = "environment";
    const DESCRIPTION: &str =
        "The hook works in other folders, on other machines and with any ordinary input";
    const WEIGHT: u32 = 20;
    const NEEDS: Needs = Needs::empty();
    const CODES: &[Code] = &[PLACE, MISSING_PROGRAM, INPUT, INJECTION, SESSIONS, NEVER_SENT, MACOS];

    fn assess(_: &Tool, _: &Value) -> Result<Judgement, Failure> {
        let (entry, sample) = (hook::current(), hook::sample().parse::<Value>()?);
        let mut sources = entry.sources();
        // The checks of the files have marked a variable on the command line already.
        if let Some(line) = sources.first_mut().filter(|_| entry.wiring.iter().any(|code| code == "WIRE-005"))
        {
            line.text.clear();
        }
        let fields =
            Vec::from_iter(sample.as_object().into_iter().flatten().map(|(field, _)| field.as_str()));
        let mut findings = Vec::new();
        for (code, lines) in [
            (NEVER_SENT, reading::never_sent(&sources, &entry.event, &fields)),
            (MACOS, reading::not_on_macos(&sources, shell::parse)),
        ] {
            if !lines.is_empty() {
                findings.push(code.finding(lines.join("\n")));
            }
        }

        // A tool that may write, or a URL, would keep what it is sent.
        let may_fire = firing::runs_left() > 0
            && (entry.kind == "command" || trial::is_isolated() || entry.is_asked_first());
        if may_fire && let Some(baseline) = Baseline::find(&entry)? {
            if entry.event == "SessionStart" && baseline.run.duration_ms > SLOW_START_MS {
                let why = "its first run takes over 10 s, so no other place was tried. For a verdict, run it once \
                    by hand, so that what it installs is there";
                findings.push(PLACE.finding(why).inconclusive());
                return Ok(Judgement::new(findings, &json!({})));
            }
            findings.extend(inputs::ordinary(&entry, &baseline)?);
            findings.extend(inputs::as_shell_code(&entry, &baseline)?);
            findings.extend(places::elsewhere(&entry, &baseline)?);
            findings.extend(match places::without_its_programs(&entry, &baseline)? {
                None => helpers::idle_formatter(&entry)?.or(helpers::absent_checker(&entry, &baseline)),
                found => found,
            });
            findings.extend(places::after_another_session(&baseline)?);
        }
        Ok(Judgement::new(findings, &json!({})))
    }
}

hookproof_guest::export!(hook suite Environment);

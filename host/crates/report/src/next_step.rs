//! The last line of a report.

use hookproof_model::Verdict;
use hookproof_model::report::{Finding, Report};
use hookproof_model::text::{clip, printable};

use super::groups::by_importance;

/// What the reader should do now.
pub fn next_step(report: &Report) -> String {
    let subjects = report.subjects_worst_first();
    let mut counting = by_importance(&subjects);
    counting.retain(|(_, finding)| finding.counts());
    // What a description lacks can wait until the tools have their verdicts.
    let is_pressing = |finding: &Finding| {
        finding.verdict > Verdict::Warn && finding.place.block.as_deref() != Some("description")
    };
    let worst = counting.iter().find(|(_, finding)| is_pressing(finding)).or(counting.first());
    let worst = worst.map(|&(index, finding)| (&subjects[index], finding));
    let Some((subject, finding)) = worst.filter(|_| !report.run().interrupted) else {
        return match report {
            _ if report.run().interrupted => "the audit was interrupted; run it again for the rest.",
            _ if report.appendix().baseline.iter().any(|compared| !compared.removed_guards.is_empty()) => {
                "compare the matcher, `if`, `timeout` and command of the weakened guards with the baseline's. If the change is meant, save a new baseline."
            }
            Report::History(history) if history.sessions == 0 && history.since.is_some() => "no session is as new as --since asks; give an earlier time.",
            Report::History(history) if history.sessions == 0 => "no transcript was found; name one, or run `hookproof` to try the hooks now.",
            Report::History(history) if history.summary.tally.indeterminate > 0 || history.hooks.is_empty() => {
                "no record shows a fault. `hookproof` runs the hooks that have none."
            }
            Report::History(_) => "no record shows a fault.",
            Report::Check(_) if subjects.is_empty() => {
                "the server lists no tools; check that it is the one you meant."
            }
            Report::Hooks(hooks) if subjects.is_empty() && hooks.summary.other_hooks > 0 => {
                "run again without --type."
            }
            Report::Hooks(hooks) if !hooks.servers.is_empty() => {
                "`hookproof check .mcp.json --event Stop` shows which of a server's tools fit an event."
            }
            Report::Hooks(_) if subjects.is_empty() => "run this in a project that has hooks, or try `hookproof demo`.",
            _ if subjects.iter().any(|subject| subject.verdict() > Verdict::Pass) => {
                "nothing new needs your attention."
            }
            Report::Check(check) if check.event.is_some() => {
                "put the snippet into .claude/settings.json, then run `hookproof hooks`."
            }
            Report::Check(_) => "add `--event NAME` to judge the tools for the event that you have in mind.",
            Report::Hooks(hooks) if hooks.only_files => {
                "the files are sound. Without --static, the hooks are run too."
            }
            Report::Session(session) if session.transcript.is_none() => {
                "nothing to fix. Name a transcript to see what a real session would cost."
            }
            Report::Hooks(_) | Report::Test(_) | Report::Session(_) => {
                "nothing to fix. Run this in CI to keep it so."
            }
        }
        .into();
    };
    let (code, name) = (printable(&finding.code), clip(&printable(&subject.name), 36).into_owned());
    match (&finding.next_step, finding.verdict) {
        (Some(next_step), _) => format!("{}.", printable(next_step)),
        (_, Verdict::Fail) => format!("fix {code} in {name}; see `hookproof explain {code}`."),
        (_, Verdict::Indeterminate) => {
            format!("get a verdict on {name} by the step that {code} names; see `hookproof explain {code}`.")
        }
        _ => format!("no failure. Weigh the warnings, starting with `hookproof explain {code}`."),
    }
}

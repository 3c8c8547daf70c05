//! Wording that the formats share. All text that comes from a server passes through `printable`.

use serde_json::Value;

use crate::model::Verdict;
use crate::model::report::{EventWait, Finding, Named, Place, Report, StateReport, Subject, ToolReport};
use crate::model::text::{count, duration, list, printable};

/// Such as `content[0] /count`.
pub fn location(place: &Place) -> String {
    let parts: Vec<&str> = [&place.block, &place.pointer]
        .into_iter()
        .flatten()
        .map(String::as_str)
        .filter(|part| !part.is_empty())
        .collect();
    printable(&parts.join(" ")).into()
}

pub fn names(names: &[String]) -> String {
    printable(&list(names, 20)).into()
}

pub fn value(value: &Value) -> String {
    printable(&value.to_string()).into()
}

/// The message with each line made printable.
pub fn message(finding: &Finding) -> String {
    finding.message.lines().map(printable).collect::<Vec<_>>().join("\n")
}

/// Why a finding does not decide the exit code, if it does not.
pub fn excuse(finding: &Finding) -> Option<String> {
    let ignored = finding.ignored.as_ref().map(|reason| format!("ignored: {}", printable(reason)));
    ignored.or_else(|| finding.known.then(|| "in the baseline".into()))
}

/// A finding with its evidence, as plain lines.
pub fn finding(finding: &Finding) -> String {
    let sides = [("before", &finding.place.before), ("after", &finding.place.after)];
    let mut lines = vec![format!("{}: {}", printable(&finding.code), message(finding))];
    lines.extend(finding.excerpt.as_ref().map(|excerpt| format!("  at {}", printable(&excerpt.position()))));
    lines.extend(finding.correction.as_ref().map(|correction| format!("  write {}", printable(correction))));
    lines.extend(Some(location(&finding.place)).filter(|at| !at.is_empty()).map(|at| format!("  at {at}")));
    lines
        .extend(sides.iter().filter_map(|(side, seen)| Some(format!("  {side}: {}", value(seen.as_ref()?)))));
    lines.extend(excuse(finding).map(|excuse| format!("  ({excuse})")));
    lines.join("\n")
}

/// Such as "6 tools, score 71: 20 pass, 2 warn, 1 fail".
pub fn totals(report: &Report) -> String {
    let tally = report.tally();
    let counts = [
        (tally.pass, "pass"),
        (tally.warn, "warn"),
        (tally.indeterminate, "indeterminate"),
        (tally.fail, "fail"),
        (tally.ignored, "ignored"),
    ];
    let counts: Vec<String> = counts
        .iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, what)| format!("{number} {what}"))
        .collect();
    let head = match report {
        Report::Check(check) => {
            let event =
                check.event.as_ref().map(|event| format!(" for {}", printable(event))).unwrap_or_default();
            format!("{}{event}, score {}", count(check.summary.total_tools, "tool"), check.aggregate_score)
        }
        Report::Hooks(hooks) => count(hooks.summary.total_hooks, "mcp_tool hook"),
    };
    if counts.is_empty() { head } else { format!("{head} ({})", counts.join(", ")) }
}

/// The subjects whose calls changed something.
pub fn changing<'a>(subjects: &'a [Subject]) -> Vec<(&'a String, &'a StateReport)> {
    let states = subjects.iter().filter_map(|subject| Some((&subject.name, subject.tool?.state.as_ref()?)));
    states.filter(|(_, state)| state.first_call.total + state.repeat.total > 0).collect()
}

/// What a reader should know beside the findings, as labels and texts.
pub fn notes(report: &Report, subjects: &[Subject]) -> Vec<(String, String)> {
    let mut notes: Vec<(String, Vec<String>)> = Vec::new();
    let appendix = report.appendix();
    if let Some(baseline) = &appendix.baseline {
        let spelt = |named: &[Named]| {
            named.iter().map(|named| format!("{} ({})", named.name, named.what.join(", "))).collect()
        };
        let new = subjects.iter().map(|subject| Named {
            name: subject.name.clone(),
            what: Finding::codes(subject.findings().into_iter().filter(|finding| finding.counts())),
        });
        let new: Vec<Named> = new.filter(|named| !named.what.is_empty()).collect();
        notes.push((
            "New or worse since the baseline".into(),
            if new.is_empty() { vec!["nothing".into()] } else { spelt(&new) },
        ));
        let lists = [
            ("Fixed", spelt(&baseline.fixed)),
            ("Added", baseline.added.clone()),
            ("Gone", baseline.removed.clone()),
            ("Changed definition", spelt(&baseline.changed)),
        ];
        notes.extend(lists.map(|(label, items)| (label.into(), items)));
    }
    notes.push(("Ignore entries that match nothing".into(), appendix.unused_ignores.clone()));
    match report {
        Report::Check(check) => {
            notes.extend(check.about.iter().map(|fact| ("The mod".into(), vec![fact.clone()])))
        }
        Report::Hooks(hooks) => {
            notes.extend(
                hooks
                    .events
                    .iter()
                    .filter(|wait| wait.measured > 0)
                    .map(|wait| (format!("You wait on {}", wait.event), vec![waiting(wait)])),
            );
            let others = hooks.summary.other_hooks;
            notes.extend((others > 0).then(|| {
                ("Counted and not run".into(), vec![format!("{} of other types", count(others, "hook"))])
            }));
            notes.push(("Rules".into(), vec![format!("those of Claude Code {}", hooks.client_version)]));
        }
    }

    let tools = || subjects.iter().filter_map(|subject| Some((&subject.name, subject.tool?)));
    notes.extend(tools().take(50).map(|(name, tool)| {
        (format!("Used by {name}"), tool.touched.iter().map(|method| format!("$.{method}")).collect())
    }));
    let mut seen = std::collections::HashSet::new();
    let watched = tools()
        .filter_map(|(_, tool)| tool.state.as_ref())
        .flat_map(|state| &state.observed)
        .filter(|what| seen.insert(*what));
    notes.push(("Watched".into(), watched.cloned().collect()));
    let is_half_seen = |tool: &ToolReport| {
        tool.replied && tool.detail("idempotency", "stateCompared").is_some_and(|compared| compared == false)
    };
    notes.push((
        "State not fully seen, so a repeat may change more".into(),
        tools().filter(|(_, tool)| is_half_seen(tool)).map(|(name, _)| name.clone()).collect(),
    ));
    for component in appendix.components.iter().filter(|component| !component.builtin) {
        let grants: Vec<String> =
            component.grants.iter().map(|(grant, items)| format!("{grant} {}", list(items, 4))).collect();
        notes.push((
            format!("Granted to {}", component.name),
            vec![if grants.is_empty() { "nothing".into() } else { grants.join("; ") }],
        ));
    }
    let notes = notes.into_iter().filter(|(_, items)| !items.is_empty());
    notes.map(|(label, items)| (printable(&label).into(), printable(&list(&items, 12)).into())).collect()
}

/// The hooks of an event run at once, so the slowest decides.
fn waiting(wait: &EventWait) -> String {
    let [usual, worst] = [wait.usual_ms, wait.worst_ms].map(|ms| duration(ms.unwrap_or_default()));
    let company =
        if wait.measured > 1 { format!(", for {} hooks at once", wait.measured) } else { String::new() };
    let untimed = wait.hooks.saturating_sub(wait.measured);
    format!(
        "about {usual}, at worst {worst}{company}{}",
        if untimed > 0 { format!("; {} not timed", count(untimed, "more hook")) } else { String::new() }
    )
}

/// What the reader should do now.
pub fn next_step(report: &Report) -> String {
    let subjects = report.subjects_worst_first();
    let findings = subjects
        .iter()
        .flat_map(|subject| subject.findings().into_iter().map(move |finding| (subject, finding)));
    let worst = findings
        .filter(|(_, finding)| finding.counts())
        .min_by_key(|(_, finding)| std::cmp::Reverse(finding.verdict));
    let Some((subject, finding)) = worst.filter(|_| !report.run().interrupted) else {
        return match report {
            _ if report.run().interrupted => "the audit was interrupted; run it again for the rest.",
            Report::Check(_) if subjects.is_empty() => {
                "the server lists no tools; check that it is the one you meant."
            }
            Report::Hooks(_) if subjects.is_empty() => {
                "`hookproof check --event Stop -- COMMAND` shows which of a server's tools fit an event."
            }
            _ if subjects.iter().any(|subject| subject.verdict() > Verdict::Pass) => {
                "nothing new needs your attention."
            }
            Report::Check(check) if check.event.is_some() => {
                "put the snippet into .claude/settings.json, then run `hookproof hooks`."
            }
            Report::Check(_) => "add `--event NAME` to judge the tools for the event that you have in mind.",
            Report::Hooks(_) => "nothing to fix. Run this in CI to keep it so.",
        }
        .into();
    };
    let (code, name) =
        (printable(&finding.code), crate::model::text::clip(&printable(&subject.name), 36).into_owned());
    match (&*code, finding.verdict) {
        ("CALL-001", _) => {
            "run again with --isolate, or with --allow-writes on scratch data, to audit the writers.".into()
        }
        ("CALL-002", _) => format!("give {name} working arguments, then run again."),
        ("WIRE-002", _) if finding.message.contains("--yes") => {
            "run again with --yes to start the servers and call the tools.".into()
        }
        (_, Verdict::Fail) => format!("fix {code} in {name}; see `hookproof explain {code}`."),
        (_, Verdict::Indeterminate) => {
            format!("no failure, but no verdict on {name}; see `hookproof explain {code}`.")
        }
        _ => format!("no failure. Weigh the warnings, starting with `hookproof explain {code}`."),
    }
}

//! Wording that the formats share. All text that comes from a server passes through `printable`.

use serde_json::Value;

use super::groups::by_importance;
use crate::model::Verdict;
use crate::model::report::{
    Changes, EventWait, Finding, Named, Place, Report, StateChange, StateReport, Subject, ToolReport,
    TraceReport,
};
use crate::model::text::{clip, count, duration, list, printable};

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

/// What one tool's calls did.
pub struct Doings<'a> {
    pub name: &'a str,
    /// Such as "wrote" with a list of files.
    pub traced: Vec<(&'static str, String)>,
    /// `None` if nothing changed, or a finding shows that already.
    pub state: Option<&'a StateReport>,
}

pub fn doings<'a>(subjects: &'a [Subject], most: usize) -> Vec<Doings<'a>> {
    let of = |subject: &'a Subject| {
        let tool = subject.tool?;
        let is_shown = |change: &StateChange| {
            tool.findings().any(|finding| {
                (&finding.place.block, &finding.place.pointer) == (&change.place.block, &change.place.pointer)
            })
        };
        let is_news = |state: &&StateReport| {
            let mut changes = state.steps().into_iter().flat_map(|(_, changes)| &changes.shown).peekable();
            changes.peek().is_some() && !changes.any(is_shown)
        };
        let lists = tool.trace.iter().flat_map(TraceReport::lists);
        let mut traced: Vec<_> =
            lists.map(|(verb, items)| (verb, printable(&list(items, most)).into_owned())).collect();
        let entry =
            || serde_json::json!({ "name": tool.tool, "setup": tool.setup, "args": tool.args }).to_string();
        traced.extend((!tool.setup.is_empty()).then(|| ("called as", printable(&entry()).into_owned())));
        let state = tool.state.as_ref().filter(is_news);
        (!traced.is_empty() || state.is_some()).then_some(Doings { name: &subject.name, traced, state })
    };
    subjects.iter().filter_map(of).collect()
}

/// A change shows once, by the source that says the most. Also returns how many of its changes are left out.
pub fn clearest(changes: &Changes, most: usize) -> (Vec<&StateChange>, usize) {
    let is_echo =
        |change: &&StateChange| !change.bookkeeping && change.place.block != changes.shown[0].place.block;
    let (echoes, mut own): (Vec<_>, Vec<_>) = changes.shown.iter().partition(is_echo);
    let all = if echoes.is_empty() { changes.total } else { own.len() };
    own.truncate(most);
    let left_out = all.saturating_sub(own.len());
    (own, left_out)
}

/// What a reader should know beside the findings, as labels and texts.
pub fn notes(report: &Report, subjects: &[Subject]) -> Vec<(String, String)> {
    let mut notes: Vec<(String, Vec<String>)> = Vec::new();
    let appendix = report.appendix();
    if let Some(baseline) = &appendix.baseline {
        let written = |named: &[Named]| {
            named.iter().map(|named| format!("{} ({})", named.name, named.what.join(", "))).collect()
        };
        let new = subjects.iter().map(|subject| Named {
            name: subject.name.clone(),
            what: Finding::codes(subject.findings().into_iter().filter(|finding| finding.counts())),
        });
        let new: Vec<Named> = new.filter(|named| !named.what.is_empty()).collect();
        notes.push((
            "New or worse since the baseline".into(),
            if new.is_empty() { vec!["nothing".into()] } else { written(&new) },
        ));
        let lists = [
            ("Fixed", written(&baseline.fixed)),
            ("Added", baseline.added.clone()),
            ("Gone", baseline.removed.clone()),
            ("Changed definition", written(&baseline.changed)),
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
    // A hook's prediction, and the heading of a snippet, hold them already.
    let unsaid = tools().filter(|(_, tool)| matches!(report, Report::Check(_)) && tool.snippet.is_none());
    let summaries = unsaid.flat_map(|(name, tool)| {
        tool.summaries()
            .map(move |(suite, summary)| (format!("{name}, {suite}"), vec![clip(summary, 300).into()]))
    });
    notes.extend(summaries.take(50));
    let mut seen = std::collections::HashSet::new();
    let watched = tools()
        .filter_map(|(_, tool)| tool.state.as_ref())
        .flat_map(|state| &state.observed)
        .filter(|what| seen.insert(*what));
    notes.push(("Watched".into(), watched.cloned().collect()));
    notes.extend(report.run().not_traced.iter().map(|why| ("Not traced".into(), vec![why.clone()])));
    let is_half_seen =
        |tool: &ToolReport| tool.replied && tool.state.as_ref().is_none_or(|state| !state.gaps.is_empty());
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
    let worst = by_importance(&subjects)
        .first()
        .filter(|(_, finding)| finding.counts())
        .map(|&(index, finding)| (&subjects[index], finding));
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
    let (code, name) = (printable(&finding.code), clip(&printable(&subject.name), 36).into_owned());
    match (&finding.next_step, finding.verdict) {
        (Some(next_step), _) => format!("{}.", printable(next_step)),
        (_, Verdict::Fail) => format!("fix {code} in {name}; see `hookproof explain {code}`."),
        (_, Verdict::Indeterminate) => {
            format!("no failure, but no verdict on {name}; see `hookproof explain {code}`.")
        }
        _ => format!("no failure. Weigh the warnings, starting with `hookproof explain {code}`."),
    }
}

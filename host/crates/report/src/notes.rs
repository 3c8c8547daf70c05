//! The end of a report: what a reader should know beside the findings.

use hookproof_model::report::{EventWait, Finding, Named, Report, Run, Subject, ToolReport};
use hookproof_model::text::{clip, count, duration, list, printable};

/// What the run has done to the user's own data. A report starts with it.
pub fn aftermath(run: &Run) -> Vec<(String, String)> {
    let changed =
        run.really_changed.iter().map(|named| (format!("Really changed by {}", named.name), &named.what));
    let kept = ("Kept, since a token was rotated in it".to_owned(), &run.kept_credentials);
    let all = changed.chain([kept]).filter(|(_, places)| !places.is_empty());
    all.map(|(label, places)| (printable(&label).into(), printable(&list(places, 20)).into())).collect()
}

/// As labels and texts. What only says how a hook was looked at needs `in_detail`.
pub fn notes(report: &Report, subjects: &[Subject], in_detail: bool) -> Vec<(String, String)> {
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
            (
                "Could block, and gone or weakened (--keep-guards fails on that)",
                baseline.removed_guards.clone(),
            ),
            ("Changed definition", written(&baseline.changed)),
            ("Changed component", written(&baseline.changed_components)),
        ];
        notes.extend(lists.map(|(label, items)| (label.into(), items)));
    }
    notes.extend(
        appendix
            .suites_not_run
            .iter()
            .map(|suite| (format!("Suite {} not run", suite.name), suite.what.clone())),
    );
    notes.push(("Ignore entries that match nothing".into(), appendix.unused_ignores.clone()));
    match report {
        Report::Test(_) => {}
        Report::History(history) => {
            let counted =
                |number: usize, noun: &str| Vec::from_iter((number > 0).then(|| count(number, noun)));
            notes.extend([
                ("Looked in".into(), history.searched.clone()),
                ("Since".into(), Vec::from_iter(history.since.clone())),
                ("Of hooks that are gone".into(), counted(history.records_of_removed_hooks, "record")),
                ("Skipped as cut off or unknown".into(), counted(history.skipped_lines, "line")),
            ]);
        }
        Report::Session(session) => {
            let skipped = (session.skipped_lines > 0)
                .then(|| format!("without {} that held no message", count(session.skipped_lines, "line")));
            let source = session.transcript.clone().unwrap_or_else(|| "a made-up session".into());
            notes.push(("Played".into(), [source].into_iter().chain(skipped).collect()));
        }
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
                (
                    "Counted and not run".into(),
                    vec![format!(
                        "{} of other types; without --type they are audited too",
                        count(others, "hook")
                    )],
                )
            }));
            notes.push(("Mods left out (`check --mod` audits their tools)".into(), hooks.mods.clone()));
            notes.push(("Looked in".into(), hooks.searched.clone()));
            notes.push(("Servers in .mcp.json".into(), hooks.servers.clone()));
            if in_detail {
                notes.push(("Rules".into(), vec![format!("those of Claude Code {}", hooks.client_version)]));
            }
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
            .map(move |(suite, summary)| (format!("{name}, {suite}"), vec![clip(&summary, 300).into()]))
    });
    notes.extend(summaries.take(50));
    let mut seen = std::collections::HashSet::new();
    let watched = tools()
        .filter_map(|(_, tool)| tool.state.as_ref())
        .flat_map(|state| &state.observed)
        .filter(|what| seen.insert(*what));
    if in_detail {
        notes.push(("Watched".into(), watched.cloned().collect()));
    }
    notes.extend(report.run().not_sandboxed.iter().map(|why| ("No sandbox".into(), vec![why.clone()])));
    notes.extend(report.run().not_traced.iter().map(|why| ("Not traced".into(), vec![why.clone()])));
    let is_half_seen =
        |tool: &ToolReport| tool.replied && tool.state.as_ref().is_none_or(|state| !state.gaps.is_empty());
    notes.push((
        "State not fully seen, so a repeat may change more".into(),
        tools().filter(|(_, tool)| in_detail && is_half_seen(tool)).map(|(name, _)| name.clone()).collect(),
    ));
    for component in appendix.components.iter().filter(|component| !component.builtin) {
        let grants: Vec<String> =
            component.grants.iter().map(|(grant, items)| format!("{grant} {}", list(items, 4))).collect();
        notes.push((
            format!("Granted to {}", component.name),
            vec![if grants.is_empty() { "nothing".into() } else { grants.join("; ") }],
        ));
        let added = tools().filter_map(|(name, tool)| Some((name, tool.result(&component.name)?))).flat_map(
            |(name, result)| {
                result.added_calls.iter().map(move |call| {
                    format!(
                        "{} × {} {}",
                        call.count,
                        call.tool.as_ref().unwrap_or(name),
                        clip(&call.args.to_string(), 80)
                    )
                })
            },
        );
        notes.push((format!("Calls added by {}", component.name), added.collect()));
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

//! Wording that the formats share. All text that comes from a server passes through `printable`.

use hookproof_model::HookKind;
use hookproof_model::report::{
    Changes, Finding, Place, Report, StateChange, StateReport, Subject, TraceReport,
};
use hookproof_model::text::{count, list, printable};
use serde_json::Value;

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
        (
            tally.indeterminate,
            if matches!(report, Report::History(_)) { "with no record" } else { "indeterminate" },
        ),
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
        Report::Hooks(hooks) => {
            let are_tools =
                HookKind::ALL.iter().all(|kind| hooks.takes_in(*kind) == (*kind == HookKind::McpTool));
            count(hooks.summary.total_hooks, if are_tools { "mcp_tool hook" } else { "hook" })
        }
        Report::Test(test) => count(test.summary.total_cases, "case"),
        Report::History(history) => {
            format!("{}, {}", count(history.sessions, "session"), count(history.summary.total_hooks, "hook"))
        }
        Report::Session(session) => {
            format!("{}, {}", count(session.turns, "turn"), count(session.summary.total_hooks, "hook"))
        }
    };
    if counts.is_empty() { head } else { format!("{head} ({})", counts.join(", ")) }
}

/// For a table of hooks or cases: what each is, and what its `outlook` says.
pub fn headings(report: &Report) -> [&'static str; 2] {
    match report {
        Report::Test(_) => ["Case", "Outcome"],
        Report::Session(_) => ["Hook", "Cost"],
        Report::History(_) => ["Hook", "Records"],
        _ => ["Hook", "What will happen"],
    }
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
        // On one line, but with spaces at which it can wrap.
        let entry = || {
            let entry = serde_json::json!({ "name": tool.tool, "setup": tool.setup, "args": tool.args });
            format!("{entry:#}").lines().map(str::trim).collect::<Vec<_>>().join(" ")
        };
        if !tool.setup.is_empty() {
            traced.push(("called as", printable(&entry()).into_owned()));
        }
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

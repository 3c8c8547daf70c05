//! Judges what hooks did in past sessions.

mod codes;
mod ledger;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub use codes::CODES;
use codes::{FAILED, SENT_BACK, SLOW};
use hookproof_claude::RULES;
use hookproof_model::report::{Counts, Day, Finding, HistoryReport, PastHook, SessionSummary};
use hookproof_model::text::{count, duration, grouped};
use hookproof_model::{ConfiguredHook, Secrets, Verdict, credentials};
use ledger::Entry;
pub use ledger::{Incident, Ledger, Position};

/// What the lines around an incident show.
#[derive(Default)]
pub struct Circumstances {
    /// The command line that plays the event again.
    pub replay: String,
    /// Nothing of these may be quoted.
    pub prompts: Vec<String>,
}

/// `look_up` gets an incident and its event.
pub fn judge(
    ledger: &Ledger,
    look_up: impl Fn(&Incident, &str) -> Circumstances,
    secrets: &Secrets,
) -> HistoryReport {
    let mut by_day: BTreeMap<&String, Counts> = BTreeMap::new();
    let mut reports = Vec::new();
    for (index, entry) in ledger.entries.iter().enumerate() {
        let hook = ledger.hooks.get(index);
        let event = hook.map_or_else(|| &ledger.events[index - ledger.hooks.len()], |hook| &hook.name.event);
        let mut counts = Counts::default();
        for (day, of_the_day) in &entry.by_day {
            counts += *of_the_day;
            *by_day.entry(day).or_default() += *of_the_day;
        }
        let found = Account { entry, hook, event, counts }.findings(|incident| look_up(incident, event));
        let evidence = Vec::from_iter(found.into_iter().map(|finding| finding.fit_to_show(secrets)));
        let worst = evidence.iter().map(|finding| finding.verdict).max().unwrap_or_default();
        let shown = |text: &str| credentials::starred(&secrets.masked(text));
        reports.push(PastHook {
            name: hook.map_or_else(|| "(no hook named)".into(), |hook| shown(&hook.name.label)),
            event: event.clone(),
            command: hook
                .map(|hook| {
                    shown(if hook.name.action.is_empty() { &hook.name.label } else { &hook.name.action })
                })
                .unwrap_or_default(),
            source: hook.map(|hook| hook.name.source.clone()).unwrap_or_default(),
            line: hook.map_or(0, |hook| hook.name.line),
            counts,
            by_day: entry
                .by_day
                .iter()
                .map(|(day, counts)| Day { day: day.clone(), counts: *counts })
                .collect(),
            outlook: outlook(entry, counts),
            verdict: if entry.by_day.is_empty() { Verdict::Indeterminate } else { worst },
            findings: Finding::codes(&evidence),
            evidence,
        });
    }
    let events = reports.split_off(ledger.hooks.len());
    HistoryReport {
        summary: SessionSummary {
            total_hooks: reports.len(),
            tally: reports.iter().map(|hook| hook.verdict).collect(),
        },
        records_of_removed_hooks: ledger.of_removed_hooks,
        by_day: by_day.into_iter().map(|(day, counts)| Day { day: day.clone(), counts }).collect(),
        hooks: reports,
        events,
        ..HistoryReport::default()
    }
}

/// One hook's past, or that of an event's unnamed ones.
struct Account<'a> {
    entry: &'a Entry,
    hook: Option<&'a ConfiguredHook>,
    event: &'a str,
    counts: Counts,
}

impl Account<'_> {
    fn findings(&self, look_up: impl Fn(&Incident) -> Circumstances) -> Vec<Finding> {
        let (Self { entry, counts, .. }, mut findings) = (self, Vec::new());
        if let Some(incident) = &entry.last_failure {
            let Circumstances { replay, prompts } = look_up(incident);
            let what = format!("it failed {}", count(counts.failures, "time"));
            let message = self.with_consequence(
                what,
                incident,
                counts.failures - entry.caught_by_others[0].min(counts.failures),
                &replay,
            );
            let mut finding = Finding::new(&FAILED, message);
            finding.place.after =
                Some(quotable(&incident.error, &prompts)).filter(|error| !error.is_empty()).map(Into::into);
            if self.hook.is_none() {
                finding.verdict = Verdict::Warn;
            }
            findings.push(finding);
        }
        if let Some(incident) = &entry.last_timeout {
            let what = format!("it timed out {}", count(counts.timeouts, "time"));
            let unchecked = counts.timeouts.saturating_sub(entry.caught_by_others[1]);
            findings.push(Finding::new(
                &SLOW,
                self.with_consequence(what, incident, unchecked, &look_up(incident).replay),
            ));
        } else if let Some(hook) = self.hook.filter(|_| 2 * entry.over_budget > entry.timed) {
            let [mean, budget] = [counts.total_ms / entry.timed as f64, hook.budget_ms].map(duration);
            findings.push(Finding::new(
                &SLOW,
                format!(
                    "{} of {} took over {budget}, and the mean is {mean}",
                    entry.over_budget,
                    count(entry.timed, "timed run")
                ),
            ));
        }
        if entry.long_turns > 0 {
            let message = format!(
                "in {} it blocked three or more stops in a row, and at most {}",
                count(entry.long_turns, "turn"),
                entry.most_blocks
            );
            findings.push(Finding::new(&SENT_BACK, message + &format!("\nTo play it again: hookproof try --event {} --input '{{\"stop_hook_active\":true}}'", self.event)));
        }
        findings
    }

    fn with_consequence(&self, what: String, last: &Incident, unchecked: usize, replay: &str) -> String {
        let could_block = RULES.event(self.event).is_some_and(|event| event.stops_an_action());
        let noun = if self.event.starts_with("UserPrompt") { "prompt" } else { "call" };
        let consequence = if could_block && !self.hook.is_some_and(|hook| hook.blocks_on_failure) {
            format!(", and {} went through unchecked", count(unchecked, noun))
        } else {
            String::new()
        };
        format!(
            "{what}, last on {}{consequence}\nTo play it again: {replay}",
            last.time.get(..10).unwrap_or("a day that is not recorded")
        )
    }
}

/// The telling line of an error, without secrets, and without any word that a hook may have taken from a prompt.
fn quotable(error: &str, prompts: &[String]) -> String {
    let error = credentials::starred(error);
    let mut lines = error.lines().filter(|line| !line.trim().is_empty());
    let line = if error.contains("Traceback") {
        lines.next_back()
    } else {
        lines.clone().find(|line| line.contains("Error:")).or(lines.next())
    };
    let is_between_words = |letter: char| !letter.is_alphanumeric();
    let typed = std::collections::HashSet::<&str>::from_iter(
        prompts.iter().flat_map(|prompt| prompt.split(is_between_words)),
    );
    let without_typed_words = |part: &str| {
        let word = part.trim_end_matches(is_between_words);
        if word.len() > 3 && typed.contains(word) { part.replacen(word, "…", 1) } else { part.into() }
    };
    line.unwrap_or_default().trim().split_inclusive(is_between_words).map(without_typed_words).collect()
}

/// Such as "3 failures; 1.2 s of waiting".
fn outlook(entry: &Entry, counts: Counts) -> String {
    if entry.by_day.is_empty() {
        return "no record; Claude Code keeps none of a silent success".into();
    }
    let counted = [(counts.failures, "failure"), (counts.timeouts, "timeout"), (counts.refusals, "refusal")];
    let mut parts = Vec::from_iter(
        counted.into_iter().filter(|(number, _)| *number > 0).map(|(number, noun)| count(number, noun)),
    );
    parts.extend(
        (entry.timed > 0)
            .then(|| format!("{} in {}", duration(counts.total_ms), count(entry.timed, "timed run"))),
    );
    parts.extend(
        (counts.context_chars > 0)
            .then(|| format!("{} characters of context", grouped(counts.context_chars))),
    );
    if parts.is_empty() { "it ran".into() } else { parts.join("; ") }
}

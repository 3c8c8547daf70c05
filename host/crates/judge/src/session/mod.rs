//! Judges what each hook cost over a whole session.

mod codes;
mod repeats;
mod series;
#[cfg(test)]
mod tests;
mod totals;

pub use codes::CODES;
use codes::{LONG_WAIT, MUCH_CONTEXT, NEVER_LETS_GO, NOT_HEEDED, NOT_MEASURED, SAME_CONTEXT};
pub use totals::{HookTotals, Totals};

use hookproof_config::Thresholds;
use hookproof_model::report::{Finding, Place, SessionHook};
use hookproof_model::text::{count, duration, grouped};
use hookproof_model::{Decision, HookName, Secrets, credentials};

const CONTEXT_CHARS_PER_TURN: usize = 2000;
const WAIT_MS_PER_TURN: f64 = 2000.0;
/// Claude Code overrules a Stop hook after so many blocks in a row.
pub const MOST_BLOCKS: usize = 8;
const SHORTEST_REPEAT: usize = 200;

/// Of UTF-8. Scripts that take more bytes take more tokens too.
pub fn tokens_in(bytes: usize) -> usize {
    bytes.div_ceil(4)
}

fn costs(hook: &HookTotals, turns: usize, thresholds: Thresholds) -> Vec<Finding> {
    let (per_turn, most) =
        (hook.context_chars / turns, thresholds.context_chars_per_turn.unwrap_or(CONTEXT_CHARS_PER_TURN));
    let much = (per_turn > most).then(|| {
        let [all, tokens] = [hook.context_chars, tokens_in(hook.context_bytes)].map(grouped);
        let message =
            format!("it adds {all} characters in {}, or about {tokens} tokens", count(turns, "turn"));
        against(
            Finding::new(&MUCH_CONTEXT, message),
            "characters a turn, allowed and added",
            most as f64,
            per_turn as f64,
        )
    });
    let same = hook.repeats.most(turns).filter(|(length, ..)| *length >= SHORTEST_REPEAT).map(
        |(length, start, times)| {
            let message = format!(
                "it added the same {} characters in most turns; this part came in {times} of {turns}",
                grouped(length)
            );
            Finding::new(&SAME_CONTEXT, message).quoting(credentials::starred(start))
        },
    );
    let longest = thresholds.wait_ms_per_turn.unwrap_or(WAIT_MS_PER_TURN);
    let over = hook.waits.iter().filter(|(_, ms)| *ms > longest);
    let long = over.clone().max_by(|one, other| one.1.total_cmp(&other.1)).map(|(turn, ms)| {
        let message = format!(
            "{} of {turns} turns waited over {} for it; the longest wait was in turn {turn}",
            over.count(),
            duration(longest)
        );
        against(Finding::new(&LONG_WAIT, message), "milliseconds, allowed and waited", longest, *ms)
    });
    [much, same, long].into_iter().flatten().collect()
}

fn faults(hook: &HookTotals) -> Vec<Finding> {
    let unheeded = hook.unheeded.as_ref().map(|(times, first, why)| {
        let finding = Finding::new(
            &NOT_HEEDED,
            format!("in {times} of its {}, {why}", count(hook.durations.len(), "call")),
        );
        if first.is_empty() { finding } else { finding.quoting(first.as_str()) }
    });
    let endless = (hook.most_blocks > MOST_BLOCKS)
        .then(|| Finding::new(&NEVER_LETS_GO, format!("it blocked {} stops in a row", hook.most_blocks)));
    unheeded.into_iter().chain(endless).collect()
}

/// A baseline compares the measured figure.
fn against(mut finding: Finding, unit: &str, allowed: f64, measured: f64) -> Finding {
    let [before, after] = [allowed, measured].map(|figure| Some((figure.round() as u64).into()));
    finding.place = Place { block: Some(unit.into()), pointer: None, before, after };
    finding
}

fn not_measured(hook: &HookTotals) -> Option<Finding> {
    let finding =
        |message: String, next_step: &str| Finding::new(&NOT_MEASURED, message).with_next_step(next_step);
    let (calls, allow) = (hook.durations.len(), "run with --allow-writes, on a scratch copy of the project");
    Some(match hook {
        HookTotals { unknown: Some(why), name, .. } if name.kind.needs_a_model() => finding(
            format!("it cannot be run here: {why}"),
            "time that hook in Claude Code itself, with `claude --debug`",
        ),
        HookTotals { unknown: Some(why), .. } => {
            finding(format!("it could not be run: {why}"), "fix what keeps that hook from running here")
        }
        HookTotals { refused: Some(what), .. } => finding(format!("the sandbox kept it from {what}"), allow),
        HookTotals { skipped, .. } if calls == 0 => finding(
            skipped.as_ref().map_or_else(
                || "Claude Code does not load it".into(),
                |why| format!("it never fired: {why}"),
            ),
            "see why that hook does not fire with `hookproof --static`",
        ),
        HookTotals { failures, first_error: Some(error), .. } if 10 * failures > calls => finding(
            format!("{failures} of its {calls} calls failed"),
            "fix the hook's error; `hookproof test -v` shows its output",
        )
        .quoting(error.as_str()),
        _ => return None,
    })
}

/// What a hook costs in a session is not known from the start of one.
pub fn cut_short(turns: usize) -> Finding {
    Finding::new(&codes::NOT_MEASURED, format!("the session was interrupted in turn {turns}"))
        .with_next_step("play it again, to its end")
}

/// `trends` are the growth suite's findings.
pub fn judge(
    hook: &HookTotals,
    turns: usize,
    trends: Vec<Finding>,
    thresholds: Thresholds,
    secrets: &Secrets,
) -> SessionHook {
    let mut evidence = [faults(hook), costs(hook, turns.max(1), thresholds), trends].concat();
    // A doubt must not hide what was measured.
    evidence.extend(not_measured(hook).filter(|_| evidence.is_empty()));
    let evidence = Vec::from_iter(evidence.into_iter().map(|finding| finding.fit_to_show(secrets)));
    let mut sorted = Vec::from_iter(hook.durations.iter().map(|ms| (f64::from(*ms) * 1e3).round() / 1e3));
    sorted.sort_by(f64::total_cmp);
    let usual = [Decision::None, Decision::Allow, Decision::Ask, Decision::Block, Decision::Deny]
        .map(|decision| (decision, 0));
    let decisions = usual
        .into_iter()
        .chain(hook.decisions.clone())
        .map(|(decision, count)| (decision.to_string(), count));
    let HookName { source, line, kind, event, label, .. } = hook.name.clone();
    let mut report = SessionHook {
        name: secrets.masked(&label),
        calls: sorted.len(),
        failures: hook.failures,
        total_ms: (sorted.iter().fold(0.0, |sum, ms| sum + ms) * 1e3).round() / 1e3,
        p95_ms: (sorted.len() * 95).div_ceil(100).checked_sub(1).map_or(0.0, |rank| sorted[rank]),
        context_chars: hook.context_chars,
        context_tokens: tokens_in(hook.context_bytes),
        decisions: decisions.collect(),
        stopped: hook.stopped.clone(),
        outlook: String::new(),
        verdict: evidence.iter().map(|finding| finding.verdict).max().unwrap_or_default(),
        findings: Finding::codes(&evidence),
        source,
        line,
        kind,
        event,
        evidence,
    };
    report.outlook = outlook(&report, !hook.waits.is_empty());
    report
}

/// Such as "50 calls, 1.2 s in all, p95 31 ms; 3 deny".
fn outlook(hook: &SessionHook, is_awaited: bool) -> String {
    if hook.calls == 0 {
        return "not run".into();
    }
    let time = format!(
        "{}, {} in all, p95 {}",
        count(hook.calls, "call"),
        duration(hook.total_ms),
        duration(hook.p95_ms)
    );
    let mut parts = vec![if is_awaited { time } else { time + ", not waited for" }];
    let [chars, tokens] = [hook.context_chars, hook.context_tokens].map(grouped);
    parts.extend(
        (hook.context_chars > 0).then(|| format!("{chars} characters of context (about {tokens} tokens)")),
    );
    let counts =
        hook.decisions.iter().map(|(name, count)| (name.as_str(), *count)).chain([("failed", hook.failures)]);
    parts.extend(
        counts
            .filter(|(name, count)| *name != "none" && *count > 0)
            .map(|(name, count)| format!("{count} {name}")),
    );
    parts.join("; ")
}

//! Says what each hook of an event did, and why one did not fire or was not heeded.

use hookproof_claude::{Effect, Reading, why_its_script_is_broken, wire};
use hookproof_model::report::{HookRunReport, NotFired, Printed};
use hookproof_model::text::{clip, count, duration, list};
use hookproof_model::{Decision, EventOutcome, EventRun, HookName, HookRun, Schedule, Secrets};

/// How many hooks that did not fire are named.
const SKIPPED_SHOWN: usize = 6;

pub struct Account<'a> {
    pub run: &'a EventRun,
    pub readings: &'a [Reading],
    /// What a permission rule says of the call.
    pub rule: Option<(Decision, String)>,
    pub secrets: &'a Secrets,
}

impl Account<'_> {
    fn hooks(&self) -> impl Iterator<Item = (&HookRun, &Reading)> {
        self.run.runs.iter().zip(self.readings)
    }

    /// Each line starts with a line break.
    pub fn in_lines(&self) -> String {
        let (EventRun { skipped, unknown, .. }, refused) = (self.run, &self.run.refusals());
        let mut lines = Vec::from_iter(self.hooks().map(|(hook, reading)| self.line_on(hook, reading)));
        lines.extend(unknown.iter().map(|(name, why)| format!("{name} could not be run: {why}")));
        lines.extend((!refused.is_empty()).then(|| {
            format!(
                "the sandbox kept a hook from {}, so it may answer otherwise in real use",
                list(refused, 3)
            )
        }));
        lines.extend(
            skipped.iter().take(SKIPPED_SHOWN).map(|(name, why)| format!("{name} did not fire: {why}")),
        );
        lines.extend(
            (skipped.len() > SKIPPED_SHOWN)
                .then(|| format!("nor did {} more", skipped.len() - SKIPPED_SHOWN)),
        );
        lines.extend(lines.is_empty().then(|| {
            format!(
                "the project has no hook on {}",
                self.run.input["hook_event_name"].as_str().unwrap_or_default()
            )
        }));
        lines.extend(
            self.run
                .mods
                .iter()
                .map(|name| format!("the mod `{name}` sees this call before any hook, and was not run")),
        );
        lines.extend(
            self.rule
                .iter()
                .map(|(decision, rule)| format!("without a hook's decision, {rule} would {decision}")),
        );
        lines.iter().map(|line| format!("\n- {line}")).collect()
    }

    fn line_on(&self, HookRun { name, call, context, .. }: &HookRun, reading: &Reading) -> String {
        let rejection = call.rejection.as_ref().map(|rejection| wire::in_words(rejection, &context.event));
        let unheeded = [&rejection, &reading.discarded, &reading.failed_block, &reading.idle_exit]
            .into_iter()
            .flatten()
            .next();
        let effect = match (reading.outcome.decision, reading.effect) {
            (decision, _) if decision != Decision::None && reading.is_failure => {
                format!("it failed, and so decides {decision}")
            }
            (decision, _) if decision != Decision::None => format!("it decides {decision}"),
            _ if unheeded.is_some() => "it is not heeded".into(),
            _ if context.schedule != Schedule::Awaited => "it is async, and so decides nothing".into(),
            (_, Effect::Error) => "it failed, and the action goes ahead".into(),
            (_, Effect::Dropped) => format!("Claude Code drops such output on {}", context.event),
            (_, Effect::Context) => "it adds context".into(),
            _ if reading.outcome.updated_input.is_some() => "it changes the input".into(),
            _ => "it raises no objection".into(),
        };
        let stderr = call.exit().map(|exit| exit.stderr.as_str()).unwrap_or_default();
        let output = if call.was_answered() && call.exit().is_some() {
            call.output()
        } else {
            call.error_text().unwrap_or_else(|| call.output())
        };
        let said = [("output", output.trim()), ("stderr", stderr.trim())]
            .into_iter()
            .filter(|(_, text)| !text.is_empty());
        let said: String = said
            .map(|(stream, text)| format!("\n  {stream}: {}", self.gist(text, stream == "stderr")))
            .collect();
        let why = unheeded.map(|why| format!(": {why}")).unwrap_or_default();
        format!("{name}, {} after {}: {effect}{why}{said}", call.ending(), duration(call.milliseconds()))
    }

    /// On one line. A crash says most at its end.
    fn gist(&self, text: &str, takes_the_end: bool) -> String {
        let masked = self.secrets.masked(text);
        let lines = Vec::from_iter(masked.lines().map(str::trim).filter(|line| !line.is_empty()));
        let shown = if takes_the_end && masked.contains("Traceback") {
            &lines[lines.len() - 1..]
        } else {
            &lines[..]
        };
        clip(&shown.join(" ⏎ "), 160).into()
    }

    /// Such as "deny" or "none, no hook fired".
    pub fn in_short(&self, outcome: &EventOutcome) -> String {
        let failed = self.readings.iter().filter(|reading| reading.is_failure).count();
        let is_broken = |(hook, reading): (&HookRun, &Reading)| {
            reading.outcome.decision.is_refusal() && why_its_script_is_broken(&hook.call).is_some()
        };
        let remarks = [
            (self.hooks().any(is_broken), "by a hook that cannot run, and so refuses everything".into()),
            (self.run.runs.is_empty() && self.run.unknown.is_empty(), "no hook fired".into()),
            (
                outcome.decision == Decision::None && self.rule.is_some(),
                self.rule.iter().map(|(decision, rule)| format!("{rule} would {decision}")).collect(),
            ),
            (!self.run.mods.is_empty(), "unless a mod decides otherwise".into()),
            (
                !self.run.refusals().is_empty(),
                format!("with a hook kept from {}", list(&self.run.refusals(), 1)),
            ),
            (!outcome.context.is_empty(), "adds context".into()),
            (outcome.updated_input.is_some(), "changes the input".into()),
            (outcome.ends_turn, "ends the turn".into()),
            (failed > 0, format!("{} failed", count(failed, "hook"))),
        ];
        let remarks = remarks.into_iter().filter_map(|(applies, words)| applies.then_some(words));
        Vec::from_iter([outcome.decision.to_string()].into_iter().chain(remarks)).join(", ")
    }

    pub fn not_fired(&self) -> Vec<NotFired> {
        let EventRun { skipped, unknown, .. } = self.run;
        let could_not_run =
            unknown.iter().map(|(name, why)| (name, format!("it fires, and could not be run here: {why}")));
        let entry = |(name, why): (&HookName, String)| NotFired {
            name: self.secrets.masked_name(&name.label),
            source: name.source.clone(),
            line: name.line,
            why: self.secrets.masked(&why),
        };
        could_not_run.chain(skipped.iter().map(|(name, why)| (name, why.clone()))).map(entry).collect()
    }

    /// With `longest`, each has that many characters of what it printed.
    pub fn hook_reports(&self, longest: Option<usize>) -> Vec<HookRunReport> {
        let report = |(HookRun { name, call, input, .. }, reading): (&HookRun, &Reading)| HookRunReport {
            name: self.secrets.masked_name(&name.label),
            source: name.source.clone(),
            line: name.line,
            kind: name.kind,
            ms: call.milliseconds(),
            ending: call.ending(),
            decision: reading.outcome.decision,
            printed: longest.map(|longest| {
                let (fit, mut input) =
                    (|text: &str| clip(&self.secrets.masked(text), longest).into_owned(), input.clone());
                self.secrets.mask_value(&mut input);
                let output =
                    call.error_text().filter(|_| call.exit().is_none()).unwrap_or_else(|| call.output());
                Printed {
                    input,
                    output: fit(&output),
                    stderr: fit(call.exit().map_or("", |exit| &exit.stderr)),
                }
            }),
        };
        self.hooks().map(report).collect()
    }
}

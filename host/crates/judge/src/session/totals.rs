//! Adds up a session's events as they come, so that a long one needs little memory.

use std::collections::{BTreeMap, HashMap};

use hookproof_analysis::usable;
use hookproof_claude::{Event, Reading, merge};
use hookproof_model::report::{Stopped, Turn};
use hookproof_model::text::clip;
use hookproof_model::{
    Blocking, Decision, EventRun, HookKind, HookName, HookRun, Resources, Schedule, Secrets, credentials,
};
use serde_json::Value;

use super::repeats::Repeats;
use super::series::{Samples, Series};
use crate::cases;

const STOPPED_KEPT: usize = 50;

pub struct HookTotals {
    pub name: HookName,
    pub durations: Vec<f32>,
    pub failures: usize,
    pub first_error: Option<String>,
    pub context_chars: usize,
    pub context_bytes: usize,
    pub decisions: BTreeMap<Decision, usize>,
    pub stopped: Vec<Stopped>,
    /// By the number of each turn in which it was awaited.
    pub waits: Vec<(usize, f64)>,
    /// Why it did not fire, why it could not be run, and what the sandbox kept it from.
    pub skipped: Option<String>,
    pub unknown: Option<String>,
    pub refused: Option<String>,
    /// How often Claude Code ignored its answer, with the first event and answer, and the reason.
    pub unheeded: Option<(usize, String, String)>,
    /// The stops in a row that it has blocked, and the most of those.
    blocks: usize,
    pub most_blocks: usize,
    pub repeats: Repeats,
    pub series: Series,
}

pub struct Totals {
    /// By their indexes.
    pub hooks: Vec<HookTotals>,
    pub by_turn: Vec<Turn>,
    pub turns: usize,
    samples: HashMap<usize, Samples>,
}

fn shown(text: &str, secrets: &Secrets) -> String {
    clip(credentials::starred(&secrets.masked(text)).trim(), 200).into()
}

/// Such as "Bash git push --force".
fn subject(input: &Value) -> String {
    let places = [
        "/tool_name",
        "/tool_input/command",
        "/tool_input/file_path",
        "/tool_input/url",
        "/prompt",
        "/last_assistant_message",
    ];
    Vec::from_iter(places.iter().filter_map(|place| input.pointer(place)?.as_str())).join(" ")
}

impl HookTotals {
    fn new(name: &HookName) -> Self {
        let (durations, failures, first_error, context_chars, context_bytes, decisions) = Default::default();
        let (stopped, waits, skipped, unknown, refused, repeats, series) = Default::default();
        Self {
            name: name.clone(),
            durations,
            failures,
            first_error,
            context_chars,
            context_bytes,
            decisions,
            stopped,
            waits,
            skipped,
            unknown,
            refused,
            unheeded: None,
            blocks: 0,
            most_blocks: 0,
            repeats,
            series,
        }
    }

    fn add(&mut self, hook: &HookRun, reading: &Reading, input: &Value, turn: usize, secrets: &Secrets) {
        let (ms, outcome) = (hook.call.milliseconds(), &reading.outcome);
        self.durations.push(ms as f32);
        match self.waits.last_mut() {
            _ if hook.context.schedule != Schedule::Awaited => {}
            Some((last, wait)) if *last == turn => *wait += ms,
            _ => self.waits.push((turn, ms)),
        }
        // A tool may send its error as a result. A command's output may be about any error.
        let soft_error =
            (hook.name.kind == HookKind::McpTool).then(|| usable::error_in(&hook.call, false)).flatten();
        if reading.is_failure || soft_error.is_some() {
            self.failures += 1;
            let why = || {
                soft_error
                    .or(reading.discarded.clone())
                    .or_else(|| hook.call.error_text())
                    .unwrap_or_default()
            };
            self.first_error.get_or_insert_with(|| shown(&why(), secrets));
        }
        // A guard that mostly works, and now and then ends with an error of its own making, means to block.
        let is_a_refusal =
            hook.context.blocking == Blocking::StopsAction && 2 * self.failures <= self.durations.len();
        let idle_exit = reading.idle_exit.as_ref().filter(|_| is_a_refusal);
        if let Some(why) = reading.failed_block.as_ref().or(reading.discarded.as_ref()).or(idle_exit) {
            self.unheeded
                .get_or_insert_with(|| {
                    (
                        0,
                        shown(
                            &format!("{} → {}", subject(input), reading.shown.as_str().unwrap_or_default()),
                            secrets,
                        ),
                        why.clone(),
                    )
                })
                .0 += 1;
        }
        let is_repeated = input["stop_hook_active"] == true;
        if is_repeated || input["stop_hook_active"] == false {
            self.blocks =
                if outcome.decision.is_refusal() { 1 + usize::from(is_repeated) * self.blocks } else { 0 };
            self.most_blocks = self.most_blocks.max(self.blocks);
        }
        *self.decisions.entry(outcome.decision).or_default() += 1;
        if outcome.decision.is_refusal() && self.blocks <= 1 && self.stopped.len() < STOPPED_KEPT {
            self.stopped.push(Stopped {
                turn,
                what: shown(&subject(input), secrets),
                reason: shown(&outcome.reason, secrets),
            });
        }
    }
}

impl Totals {
    pub fn new<'a>(hooks: impl Iterator<Item = &'a HookName>) -> Self {
        Self {
            hooks: hooks.map(HookTotals::new).collect(),
            by_turn: vec![Turn::default()],
            turns: 0,
            samples: HashMap::new(),
        }
    }

    pub fn begin_turn(&mut self) {
        self.turns += 1;
        self.by_turn.resize(self.turns, Turn::default());
    }

    /// `sample` gives what a target holds now. Returns the hooks' decision.
    pub fn add(
        &mut self,
        event: &Event,
        run: &EventRun,
        sample: impl Fn(usize) -> Option<Resources>,
        secrets: &Secrets,
    ) -> Decision {
        let ((readings, outcome), turn) = (merge::read(event, run), self.by_turn.len());
        let (mut fresh, mut context_chars) = (HashMap::new(), 0);
        for (hook, reading) in run.runs.iter().zip(&readings) {
            let totals = &mut self.hooks[hook.name.index];
            totals.add(hook, reading, &run.input, turn, secrets);
            totals.refused = totals.refused.take().or_else(|| hook.refusals().into_iter().next());
            totals.series.note_run(hook, &run.input, outcome.decision, secrets);
            // Another hook's refusal may take all context with it.
            let context =
                if outcome.context.is_empty() { "" } else { reading.context_received(&hook.context) };
            context_chars += context.chars().count();
            totals.context_chars += context.chars().count();
            totals.context_bytes += context.len();
            totals.repeats.add(&secrets.masked(context), turn);

            let take = |target: usize| {
                let (after, last) = (sample(target)?, self.samples.get(&target));
                Some(Samples {
                    first: last.map_or(after, |last| last.first),
                    before: last.map(|last| last.after),
                    after,
                })
            };
            let samples = hook.target.and_then(|target| *fresh.entry(target).or_insert_with(|| take(target)));
            totals.series.add(&hook.call, reading.is_failure.then(String::new), samples);
            totals.series.target = hook.target;
            totals.series.is_shared |=
                run.runs.iter().filter(|other| other.target == hook.target).count() > 1;
        }
        self.samples.extend(fresh.into_iter().filter_map(|(target, samples)| Some((target, samples?))));
        for (name, why) in &run.skipped {
            self.hooks[name.index].skipped.get_or_insert_with(|| why.clone());
        }
        for (name, why) in &run.unknown {
            self.hooks[name.index].unknown.get_or_insert_with(|| why.clone());
        }
        let this_turn = &mut self.by_turn[turn - 1];
        this_turn.wait_ms += cases::wait(run).map_or(0.0, |(ms, _)| ms);
        this_turn.context_chars += context_chars;
        outcome.decision
    }
}

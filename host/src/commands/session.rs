//! `session`: plays a transcript, or a made-up session, through all of a project's hooks.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, bail};
use hookproof_claude::transcript::Occurrence;
use hookproof_claude::transcript_copy::TranscriptCopy;
use hookproof_claude::{Event, RULES, made_up_session};
use hookproof_component::{Runs, Runtime};
use hookproof_config::transcript::TranscriptFile;
use hookproof_config::{Loaded, shown};
use hookproof_judge::session::{self, Totals};
use hookproof_judge::{Selection, Suites, codes};
use hookproof_model::report::{Report, SessionReport, SessionSummary};
use hookproof_model::text::count;
use hookproof_model::{Context, Decision, Limit, Resources, Surroundings, UserError, json};
use hookproof_runner::EventRunner;
use serde_json::{Value, json};

use super::interrupt;
use super::options::Options;
use super::outcome::{Outcome, Review};
use super::player::Player;
use super::test::known_cases;

/// Where the events come from.
enum Events {
    MadeUp { played: usize, turns: usize },
    Transcript(Box<TranscriptFile>),
}

impl Events {
    /// None are left at the end.
    fn next(&mut self) -> Result<Vec<Occurrence>, UserError> {
        match self {
            Self::MadeUp { played, turns } if played == turns => Ok(Vec::new()),
            Self::MadeUp { played, .. } => Ok(made_up_session::turn(std::mem::replace(played, *played + 1))),
            Self::Transcript(file) => file.next_events(),
        }
    }

    /// How much is done, and of how much: turns, or else percent of the file.
    fn progress(&self) -> (usize, usize) {
        match self {
            Self::MadeUp { played, turns } => (played.saturating_sub(1), *turns),
            Self::Transcript(file) => ((100 * file.position / file.length.max(1)).min(99) as usize, 100),
        }
    }
}

pub async fn run(
    root: &Path,
    transcript: Option<&Path>,
    turns: usize,
    loaded: &Loaded,
    options: &Options,
    context: &Context,
) -> Result<Outcome> {
    let review = Review::new(options, "session", context)?;
    let mut events = match transcript {
        Some(path) if path.is_dir() => {
            bail!(UserError::new(
                format!("{} is a folder, and not a transcript", shown(path)),
                "name a project with --project"
            ))
        }
        Some(path) => Events::Transcript(TranscriptFile::open(path, &context.limits)?.into()),
        None => Events::MadeUp { played: 0, turns },
    };
    // What is no transcript is refused before any hook runs.
    let first = events.next()?;
    let policy = options.policy().await?;
    let mut player = Player::new(root, loaded, &policy, options, context).await?;
    player.targets.keeps_servers_whole = true;
    let (mut totals, mut at_rest) = (Totals::new(player.router.names()), HashMap::new());
    if totals.hooks.is_empty() {
        bail!(UserError::new(
            format!("{} has no hooks", root.display()),
            "name the project or the plugin with --project"
        ));
    }
    let selection = Selection { occasion: Some(Runs::InASession), has_event: true, ..Selection::default() };
    let suites = Suites::load(&Runtime::new(context), loaded, &selection).await?;

    let playing = async {
        let mut runner =
            EventRunner::new(&player.targets, &Surroundings::default()).await.map_err(anyhow::Error::msg)?;
        // A transcript's paths may be another machine's.
        runner.makes_edits = transcript.is_none();
        let ending = play(&player, &runner, first, &mut events, &mut totals, context).await;
        at_rest = sample_at_rest(&runner, &totals).await;
        runner.close().await;
        ending
    };
    let ending = interrupt::until_interrupted(playing).await;
    interrupt::wind_up(player.targets.stop_services(), context).await;
    let interrupted = ending.transpose()?.is_none();

    if let Events::Transcript(file) = &events
        && file.transcript.broken > 0
    {
        let (lines, limit) =
            (count(file.transcript.broken, "line"), context.limits.describe(Limit::TranscriptLineMiB));
        context
            .console
            .warn(&format!("{lines} of the transcript could not be played: cut off, or over {limit}"));
    }

    let (mut hooks, secrets) = (Vec::new(), context.console.secrets());
    let cases = if suites.need_views() { known_cases(root, context) } else { Vec::new() };
    for hook in &mut totals.hooks {
        let series = std::mem::take(&mut hook.series);
        let held = series.target.and_then(|target| at_rest.get(&target).copied());
        let view =
            if suites.need_views() { player.router.view(hook.name.index, &cases, secrets) } else { None };
        let mut trends =
            suites.judge_played(&hook.name.label, series.into_played(held), view.map(Into::into)).await;
        trends.extend(interrupted.then(|| session::cut_short(totals.turns)));
        hooks.push(session::judge(hook, totals.turns, trends, loaded.config.thresholds, secrets));
    }
    let mut report = Report::Session(SessionReport {
        run: options.run(&policy, player.targets.aftermath(), interrupted, secrets),
        client_version: RULES.version.clone(),
        transcript: transcript.map(shown),
        skipped_lines: if let Events::Transcript(file) = &events { file.transcript.skipped } else { 0 },
        summary: SessionSummary {
            total_hooks: hooks.len(),
            tally: hooks.iter().map(|hook| hook.verdict).collect(),
        },
        turns: totals.turns,
        wait_ms: totals.by_turn.iter().map(|turn| turn.wait_ms).sum(),
        context_chars: hooks.iter().map(|hook| hook.context_chars).sum(),
        context_tokens: hooks.iter().map(|hook| hook.context_tokens).sum(),
        by_turn: totals.by_turn,
        hooks,
        ..SessionReport::default()
    });
    report.ends_mut().1.components = suites.usage();
    report.ends_mut().1.suites_not_run = suites.not_run();
    report.explain_codes(session::CODES.iter().chain(suites.rules()).chain(&codes::ALL));
    Ok(review.finish(report, &loaded.config, true))
}

async fn play(
    player: &Player,
    runner: &EventRunner<'_>,
    first: Vec<Occurrence>,
    events: &mut Events,
    totals: &mut Totals,
    context: &Context,
) -> Result<()> {
    let transcript = player.new_transcript(0);
    let mut batch = [vec![Occurrence::new("SessionStart", json!({ "source": "startup" }))], first].concat();
    let (mut last_event, mut denied) = ("", Value::Null);
    let is_made_up = matches!(events, Events::MadeUp { .. });
    let mut stage = Stage { player, runner, totals, transcript, context };
    while !batch.is_empty() {
        for Occurrence { event, input, .. } in &batch {
            if event.starts_with("UserPrompt") && last_event != "UserPromptExpansion" {
                stage.totals.begin_turn();
                let (done, total) = events.progress();
                context.console.progress(done, total, &format!("turn {}", stage.totals.turns));
            }
            last_event = event;
            // A call that a hook denies is never made.
            if event.starts_with("PostToolUse") && input["tool_use_id"] == std::mem::take(&mut denied) {
                continue;
            }
            let rules = RULES.event_called(event)?;
            let is_refused = stage.fire(rules, input, |_| true).await?.is_refusal();
            if is_refused && rules.guards {
                denied = input["tool_use_id"].clone();
            } else if is_refused && is_made_up && *event == "Stop" {
                stage.stop_again(rules, input).await?;
            }
        }
        // Lines that fire no hook must not keep Ctrl-C from being seen.
        tokio::task::consume_budget().await;
        batch = events.next()?;
    }
    stage.fire_the_idle(false).await?;
    stage
        .fire(RULES.event_called("SessionEnd")?, &json!({ "reason": "prompt_input_exit" }), |_| true)
        .await?;
    stage.fire_the_idle(true).await
}

/// Where a session's events are fired and counted.
struct Stage<'a> {
    player: &'a Player,
    runner: &'a EventRunner<'a>,
    totals: &'a mut Totals,
    transcript: TranscriptCopy,
    context: &'a Context,
}

impl Stage<'_> {
    /// Every skill and agent is active. `is_wanted` picks hooks by their indexes.
    async fn fire(
        &mut self,
        event: &Event,
        input: &Value,
        is_wanted: impl Fn(usize) -> bool,
    ) -> Result<Decision> {
        let active = Vec::from_iter(self.player.router.definitions().map(String::from));
        let mut plan = self.player.plan(event, input, &active, &mut self.transcript)?;
        plan.runs.retain(|run| is_wanted(run.name.index));
        let run = self.runner.fire(plan).await;
        Ok(self.totals.add(
            event,
            &run,
            |target| self.runner.resources(target),
            self.context.console.secrets(),
        ))
    }

    /// After a block, until the hooks let go or Claude Code overrules them.
    async fn stop_again(&mut self, event: &Event, input: &Value) -> Result<()> {
        let input = json::with(input, "/stop_hook_active", &true.into());
        for _ in 0..session::MOST_BLOCKS {
            if !self.fire(event, &input, |_| true).await?.is_refusal() {
                break;
            }
        }
        Ok(())
    }

    /// Gives each hook that the session has not reached one event of its own. Those on SessionEnd wait until it `has_ended`.
    async fn fire_the_idle(&mut self, has_ended: bool) -> Result<()> {
        for hook in 0..self.totals.hooks.len() {
            if self.totals.hooks[hook].durations.is_empty()
                && let Some((event, input)) = self.player.router.occasion_for(hook)
                && (event.name == "SessionEnd") == has_ended
            {
                self.fire(event, &input, |other| other == hook).await?;
            }
        }
        Ok(())
    }
}

/// Events come faster here than in life, so what ends by itself in a moment gets that moment.
async fn sample_at_rest(runner: &EventRunner<'_>, totals: &Totals) -> HashMap<usize, Resources> {
    let growing = totals.hooks.iter().map(|hook| &hook.series).filter(|series| series.holds_more());
    let targets = std::collections::BTreeSet::from_iter(growing.filter_map(|series| series.target));
    let sample = async |target| Some((target, runner.resources_at_rest(target).await?));
    futures::future::join_all(targets.into_iter().map(sample)).await.into_iter().flatten().collect()
}

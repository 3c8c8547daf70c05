//! Takes the steps of one scenario in one session.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::Value;
use tokio::time::sleep;

use super::recorder::Recorder;
use super::session::Session;
use crate::analysis::{Timeline, usable};
use crate::model::recording::{Entry, Moment, NoiseMask, NotCalled, Purpose};
use crate::model::{Call, Input, Step};
use crate::observe::{Ask, Choice, Probes, Source};

const RESOURCES: usize = 20;
/// Long enough for a clock that shows whole seconds to move.
const CLOCK_TICK: Duration = Duration::from_millis(1100);

/// What is watched during a sequence.
pub struct Watching<'a> {
    pub probes: &'a Probes,
    pub choice: &'a Choice,
    /// The paths in the tool's arguments.
    pub paths: &'a [PathBuf],
    /// The readers that `"auto"` may ask. With `None` it asks for no resource either.
    pub readers: Option<Vec<Source>>,
    /// The labels of the resources that were of no use.
    pub dropped: &'a [String],
    pub noise: Vec<NoiseMask>,
}

pub struct Sequence<'a> {
    session: &'a mut Session,
    recorder: &'a Recorder,
    tool: &'a str,
    watching: Watching<'a>,
    /// Whether the tool's `setup` has been run on this state before, and so may fail.
    pub is_rerun: bool,
    /// The arguments that worked, and their first call with no secret masked.
    pub first: Option<(Value, Call)>,
    calls: usize,
    started: Instant,
    /// Whether the server had a timer running before `setup`. `None` if there was no `setup`.
    pending_before_setup: Option<bool>,
    is_restless: bool,
}

impl<'a> Sequence<'a> {
    pub fn new(
        session: &'a mut Session,
        recorder: &'a Recorder,
        tool: &'a str,
        watching: Watching<'a>,
    ) -> Self {
        let started = Instant::now();
        Self {
            session,
            recorder,
            tool,
            watching,
            is_rerun: false,
            first: None,
            calls: 0,
            started,
            pending_before_setup: None,
            is_restless: false,
        }
    }

    pub async fn run(&mut self, steps: &[Step]) {
        if let Err(error) = self.session.revive().await {
            return self.recorder.push(Entry::NotCalled(NotCalled::Failed(format!("{error:#}"))));
        }
        for (index, step) in steps.iter().enumerate() {
            let goes_on = match step {
                Step::Setup(input) => self.setup(input).await,
                Step::Baseline => self.baseline().await,
                Step::FirstUsable(candidates) => self.first_usable(candidates).await,
                Step::Repeat => self.call_again(Purpose::Measured, None).await,
                Step::Snapshot => self.snapshot(steps.get(index + 1) != Some(&Step::Repeat)).await,
                Step::FindNoise => self.find_noise().await,
                Step::Varied(arguments) => self.call_again(Purpose::Varied, Some(arguments)).await,
            };
            if !goes_on {
                self.session.is_used = true;
                // What a call wrote before it failed is evidence, and no late write.
                let moment = if self.calls > 0 { Moment::AfterCall } else { Moment::Start };
                self.session.pause().await;
                self.session.snapshot(self.recorder, moment, Ask::Files).await;
                break;
            }
        }
    }

    async fn setup(&mut self, input: &Input) -> bool {
        if self.pending_before_setup.is_none() {
            let moment = if self.session.is_new { Moment::Start } else { Moment::Late };
            self.session.pause().await;
            self.session.snapshot(self.recorder, moment, Ask::Files).await;
            self.pending_before_setup = Some(self.session.pending);
        }
        let call = self.session.call(input).await;
        let error = call.error_text().filter(|_| !self.is_rerun);
        self.recorder.push(Entry::Call { purpose: Purpose::Setup, input: input.clone(), call });
        self.session.is_used = true;
        if let Some((error, Input::Tool { name, .. })) = error.as_ref().zip(Some(input)) {
            self.recorder.push(Entry::NotCalled(NotCalled::Failed(format!(
                "the `setup` call of {name} failed: {error}"
            ))));
        }
        error.is_none()
    }

    async fn baseline(&mut self) -> bool {
        let found = self.readers_and_resources().await;
        let (session, Watching { choice, paths, noise, .. }) = (&mut *self.session, &mut self.watching);
        self.recorder.extend(session.observer.watch(choice, paths, found));
        self.recorder.extend((!noise.is_empty()).then(|| Entry::Noise(std::mem::take(noise))));
        session.is_used |= !choice.auto;

        let is_watching = session.observer.is_watching();
        if is_watching && (session.is_new || session.pending || self.pending_before_setup.is_some()) {
            session.pause().await;
        }
        // What `setup` writes late must not pass for the tool's doing.
        if self
            .pending_before_setup
            .is_some_and(|before| is_watching && !(before && session.observer.has_news()))
        {
            session.wait_out(1.0).await;
        }
        let is_start = session.is_new || self.pending_before_setup.is_some();
        let ask = if is_start || session.pending || session.is_opaque() { Ask::All } else { Ask::Unsure };
        if is_watching && session.is_opaque() && self.pending_before_setup.is_some() {
            session.snapshot(self.recorder, Moment::Start, ask).await;
            session.snapshot_once_quiet(self.recorder, Moment::Start, true).await;
        } else {
            session.snapshot(self.recorder, if is_start { Moment::Start } else { Moment::Late }, ask).await;
        }
        // Waiting for quiet needs to know the noise first.
        if is_watching && session.is_opaque() {
            self.idle_snapshots(Duration::ZERO).await;
        }
        self.started = Instant::now();
        true
    }

    async fn readers_and_resources(&mut self) -> Vec<Source> {
        let Watching { probes, choice, readers, dropped, .. } = &mut self.watching;
        let Some(mut found) = readers.take().filter(|_| choice.auto) else { return Vec::new() };
        let (target, observer) = (&self.session.target, &mut self.session.observer);
        if let Some(list) = target
            .has_resources()
            .then(|| probes.resource_list())
            .filter(|list| !dropped.contains(&list.info.label))
        {
            match target.call(&Input::ListResources, 2 * Source::READER_TIME).await.resources() {
                Some(uris) => {
                    let resources = uris.iter().map(|uri| probes.resource(uri));
                    // An empty list shows nothing of the state, and must not pass for a view of it.
                    found.extend((!uris.is_empty()).then_some(list));
                    found.extend(
                        resources.filter(|source| !dropped.contains(&source.info.label)).take(RESOURCES),
                    );
                }
                None => observer.failed.push(list.info.label),
            }
        }
        found
    }

    /// The call that works is the warm-up. If none does, the best guess has the most telling error.
    async fn first_usable(&mut self, candidates: &[Value]) -> bool {
        let is_guess = self.recorder.lock().case.is_guess;
        let mut refused = Vec::new();
        for arguments in candidates {
            let call = self.session.call(&Input::tool(self.tool, arguments)).await;
            if usable::is_usable(&call, is_guess) || !call.was_answered() {
                self.first = Some((arguments.clone(), call));
                break;
            }
            refused.push((arguments.clone(), call));
        }
        let mut refused = refused.into_iter();
        let Some((arguments, call)) = self.first.take().or_else(|| refused.next()) else { return false };
        refused.for_each(|(arguments, call)| {
            _ = self.record(Purpose::RejectedGuess, Input::tool(self.tool, &arguments), call)
        });
        let input = Input::tool(self.tool, &arguments);
        self.first = Some((arguments, call.clone()));
        self.record(Purpose::Measured, input, call)
    }

    async fn call_again(&mut self, purpose: Purpose, other: Option<&Value>) -> bool {
        let Some((usual, _)) = &self.first else { return false };
        if other == Some(usual) {
            return true;
        }
        let input = Input::tool(self.tool, other.unwrap_or(usual));
        let call = self.session.call(&input).await;
        self.record(purpose, input, call)
    }

    /// Returns whether another call is worth making.
    fn record(&mut self, purpose: Purpose, input: Input, call: Call) -> bool {
        let goes_on = !call.is_final();
        self.calls += usize::from(purpose == Purpose::Measured);
        self.recorder.push(Entry::Call { purpose, input, call });
        goes_on
    }

    async fn snapshot(&mut self, is_last: bool) -> bool {
        let session = &mut *self.session;
        let is_watching = session.observer.is_watching();
        // Looking at every thread costs as much as a quick call. A timer that is set in between is seen at the end.
        let must_wait = is_watching && (self.calls == 1 || is_last);
        if must_wait
            || (is_watching && (session.observer.has_news() || session.observer.has_source(|_| true)))
        {
            session.pause().await;
        }
        if is_watching && session.is_opaque() && !self.is_restless {
            self.is_restless =
                !session.snapshot_once_quiet(self.recorder, Moment::AfterCall, must_wait).await;
        } else if is_watching || is_last {
            session.snapshot(self.recorder, Moment::AfterCall, Ask::All).await;
        }
        true
    }

    async fn find_noise(&mut self) -> bool {
        let calls_were_quick = self.started.elapsed() < 2 * CLOCK_TICK;
        if self.session.observer.is_watching()
            && Timeline::of(&self.recorder.lock()).calls_changed_something()
        {
            self.idle_snapshots(Duration::ZERO).await;
            if Timeline::of(&self.recorder.lock()).may_show_slow_noise(calls_were_quick) {
                self.idle_snapshots(CLOCK_TICK).await;
            }
        }
        true
    }

    /// Two, unless the first shows nothing. Each follows a request that calls no tool, as statistics count those too.
    async fn idle_snapshots(&mut self, wait: Duration) {
        for _ in 0..2 {
            if self.calls > 0 {
                self.session.target.call(&Input::ListTools, 2 * Source::READER_TIME).await;
            }
            if !wait.is_zero() {
                sleep(wait).await;
            }
            self.session.pause().await;
            self.session.snapshot(self.recorder, Moment::Idle, Ask::All).await;
            if !Timeline::of(&self.recorder.lock()).is_still_moving() {
                break;
            }
        }
    }
}

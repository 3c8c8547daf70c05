//! Takes the steps of one scenario in one session.

use std::sync::Arc;
use std::time::{Duration, Instant};

use hookproof_analysis::{Timeline, usable};
use hookproof_arguments::{Search, names};
use hookproof_model::recording::{Entry, Moment, NotCalled, Purpose};
use hookproof_model::setup::SetupCall;
use hookproof_model::{Call, Corrections, Input, Step, json};
use hookproof_observe::{Ask, Source};
use serde_json::{Value, json};
use tokio::time::sleep;

use super::real_data;
use super::recorder::Recorder;
use super::session::Session;
use super::watching::Watching;

/// Long enough for a clock that shows whole seconds to move.
pub const CLOCK_TICK: Duration = Duration::from_millis(1100);

const NO_SUCH_TOOL: &str = "hookproof_no_such_tool";

/// The call that worked, or else the most telling one. No secret in it is masked.
#[derive(Clone)]
pub struct First {
    /// With their references to the replies of `setup`.
    pub as_planned: Value,
    pub arguments: Arc<Value>,
    pub call: Call,
}

pub struct Sequence<'a> {
    pub(super) session: &'a mut Session,
    pub(super) recorder: &'a Recorder,
    tool: &'a str,
    pub(super) watching: Watching<'a>,
    /// Whether the tool's `setup` has been run on this state before, and so may fail.
    pub is_rerun: bool,
    /// Whether a change of real data ends the calls.
    pub stops_at_a_change: bool,
    pub first: Option<First>,
    pub(super) setup: Vec<SetupCall>,
    calls: usize,
    started: Instant,
    /// Whether the server had a timer running before `setup`. `None` if there was no `setup`.
    pub(super) pending_before_setup: Option<bool>,
    /// The same, before the first call.
    pub(super) was_pending_before: bool,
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
            stops_at_a_change: false,
            was_pending_before: false,
            first: None,
            setup: Vec::new(),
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
        self.place_sample_files(steps).await;
        for (index, step) in steps.iter().enumerate() {
            let goes_on = match step {
                Step::Setup(call) => self.call_setup(call).await,
                Step::TrySetup(calls) => self.try_setup(calls).await,
                Step::Witness(witness) => self.try_witness(witness).await,
                Step::Baseline => self.baseline().await,
                Step::FirstUsable(candidates, corrections) => {
                    self.first_usable(candidates, corrections.as_deref()).await
                }
                Step::Repeat => self.call_again(Purpose::Measured, None).await,
                Step::Variant(pointer, value) => self.variant(pointer, value).await,
                Step::UnknownNames(most) => self.try_unknown_names(*most, steps).await,
                Step::Snapshot => self.snapshot(steps.get(index + 1) != Some(&Step::Repeat)).await,
                Step::FindNoise => {
                    self.find_noise(self.started.elapsed() < 2 * CLOCK_TICK).await
                        && self.find_records().await
                }
                Step::Varied(arguments) => self.call_again(Purpose::Varied, Some(arguments)).await,
            };
            let is_stopped = match step {
                Step::Snapshot => self.must_stop().await,
                Step::FirstUsable(..) => !goes_on && real_data::was_stopped(self.recorder),
                _ => false,
            };
            if is_stopped {
                break;
            } else if !goes_on {
                self.session.is_used = true;
                // What a call wrote before it failed is evidence, and no late write.
                let moment = if self.calls > 0 { Moment::AfterCall } else { Moment::Start };
                self.session.pause().await;
                self.session.snapshot(self.recorder, moment, Ask::Files).await;
                break;
            }
        }
    }

    pub(super) fn give_up(&self, why: String) -> bool {
        self.recorder.push(Entry::NotCalled(NotCalled::Failed(why)));
        false
    }

    async fn baseline(&mut self) -> bool {
        let found = self.watching.readers_and_resources(self.session, self.recorder).await;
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
        self.was_pending_before = self.session.pending;
        self.session.note_timers_before_calls();
        self.started = Instant::now();
        true
    }

    /// The call that works is the warm-up.
    async fn first_usable(&mut self, candidates: &[Value], corrections: Option<&Corrections>) -> bool {
        let is_guess = self.recorder.lock().case.is_guess;
        let (mut search, mut tried, mut is_cut_off) =
            (Search::new(candidates, corrections), Vec::new(), false);
        while let Some(as_planned) = search.next() {
            let arguments = match self.session.resolved(&as_planned) {
                Ok(arguments) => arguments,
                Err(why) if candidates.len() == 1 && tried.is_empty() => return self.give_up(why),
                Err(_) => continue,
            };
            let Session { observer, reach, .. } = &*self.session;
            if corrections.is_some()
                && real_data::names_a_protected_file(&arguments, observer.location(), reach)
            {
                continue;
            }
            if !tried.is_empty() && self.failed_call_must_be_the_last().await {
                break;
            }
            let call = self.session.call(&Input::tool(self.tool, &arguments)).await;
            let error = call
                .error_text()
                .or_else(|| usable::error_in(&call, is_guess))
                .filter(|_| call.was_answered());
            // No other arguments would bring its database back.
            is_cut_off = error.is_some() && self.session.observer.was_refused_a_service();
            search.note(error.filter(|_| !is_cut_off));
            tried.push(First { as_planned, arguments: arguments.into(), call });
        }
        let best = tried.iter().position(|first| Some(&first.as_planned) == search.best());
        let Some(at) = best.or(tried.len().checked_sub(1)) else {
            return self.give_up("all the arguments that could be made up name one of your own files".into());
        };
        let first = tried.remove(at);
        for First { arguments, call, .. } in tried {
            self.record(Purpose::RejectedGuess, Input::tool(self.tool, &arguments), call);
        }
        if !self.setup.is_empty() {
            self.recorder.push(Entry::Plan { setup: self.setup.clone(), args: first.as_planned.clone() });
        }
        let First { arguments, call, .. } = self.first.insert(first).clone();
        self.record(Purpose::Measured, Input::Tool { name: self.tool.into(), arguments }, call)
            && !is_cut_off
            && !real_data::was_stopped(self.recorder)
    }

    /// A call may change data and then answer with an error.
    async fn failed_call_must_be_the_last(&mut self) -> bool {
        let observer = &self.session.observer;
        let may_show = observer.has_news() || observer.has_source(|source| !source.asks_the_server());
        self.stops_at_a_change && may_show && self.snapshot(false).await && self.must_stop().await
    }

    async fn call_again(&mut self, purpose: Purpose, other: Option<&Value>) -> bool {
        let Some(First { arguments: usual, .. }) = &self.first else { return false };
        if other == Some(usual.as_ref()) {
            return true;
        }
        let arguments = other.map_or_else(|| usual.clone(), |other| other.clone().into());
        let input = Input::Tool { name: self.tool.into(), arguments };
        let call = self.session.call(&input).await;
        self.record(purpose, input, call)
    }

    async fn variant(&mut self, pointer: &str, value: &Value) -> bool {
        let Some(first) = &self.first else { return false };
        // It may name the reply of a call that did not work.
        let Ok(value) = self.session.resolved(value) else { return true };
        self.call_again(Purpose::Variant, Some(&json::with(&first.arguments, pointer, &value))).await
    }

    async fn try_unknown_names(&mut self, most: usize, steps: &[Step]) -> bool {
        let Some(first) = &self.first else { return false };
        let mut unknown = names::unknown(
            &first.arguments,
            &self.setup,
            &self.session.setup_replies,
            self.recorder.secrets(),
        );
        // An enum has no other values than those that were tried.
        unknown.retain(|(at, _)| {
            !steps.iter().any(|step| matches!(step, Step::Variant(tried, _) if tried == at))
        });
        for (pointer, name) in unknown.into_iter().take(most) {
            if !self.variant(&pointer, &name).await {
                return false;
            }
            self.snapshot(true).await;
        }
        true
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
        // What a command leaves running is for `session` to judge.
        if is_last && is_watching && !self.recorder.lock().case.tool.is_handler {
            self.recorder.extend(session.note_timers_of_calls().map(Entry::Gap));
        }
        // A timer that the first call has set may be a write, which the next five would repeat.
        let has_real_files = !session.reach.containment.is_sandboxed();
        if self.stops_at_a_change
            && has_real_files
            && must_wait
            && self.calls == 1
            && !self.was_pending_before
        {
            session.wait_out(1.0).await;
        }
        if is_watching && session.is_opaque() && !self.is_restless {
            self.is_restless =
                !session.snapshot_once_quiet(self.recorder, Moment::AfterCall, must_wait).await;
        } else if is_watching || is_last {
            session.snapshot(self.recorder, Moment::AfterCall, Ask::All).await;
        }
        true
    }

    pub(super) async fn find_noise(&mut self, calls_were_quick: bool) -> bool {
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

    /// If what the calls changed would be held against the tool, looks for the same after calls that are refused.
    async fn find_records(&mut self) -> bool {
        let is_a_server = self
            .first
            .as_ref()
            .is_some_and(|first| first.call.serving.is_none() && first.call.exit().is_none());
        if !is_a_server || !Timeline::of(&self.recorder.lock()).repeats_changed_data() {
            return true;
        }
        for _ in 0..2 {
            let call = self.session.call(&Input::tool(NO_SUCH_TOOL, &json!({}))).await;
            // A server with one tool may not look at the name.
            let is_refused = call.was_answered() && !usable::is_usable(&call, true);
            let moment = match is_refused {
                true => Moment::AfterRefusal,
                // A server that dies of it may first finish what any earlier call has left pending.
                false if call.is_fatal => Moment::Late,
                false => Moment::AfterCall,
            };
            self.session.pause().await;
            self.session.snapshot(self.recorder, moment, Ask::All).await;
            let recording = self.recorder.lock();
            let timeline = Timeline::of(&recording);
            let refusal =
                timeline.intervals.iter().rfind(|interval| interval.moment() == Moment::AfterRefusal);
            if !is_refused || refusal.is_none_or(|refusal| refusal.data_changes().next().is_none()) {
                break;
            }
        }
        true
    }

    /// Two, unless the first shows nothing. Each follows a request that calls no tool, as statistics count those too.
    pub(super) async fn idle_snapshots(&mut self, wait: Duration) {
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

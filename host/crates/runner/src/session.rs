//! One start of a target, up to its exit: when to wait for it, and when to take a snapshot.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use hookproof_analysis::{Reach, Timeline};
use hookproof_model::recording::{Entry, Moment, NoiseMask, SnapshotSet, TraceEvent};
use hookproof_model::{
    Budget, Call, Case, Console, Context, Gap, GapKind, Input, Limit, Limits, SourceKind, Target, Tool, setup,
};
use hookproof_observe::{Ask, Observed, Observer, Probes};
use hookproof_system::{Activity, Environment};
use serde_json::Value;
use tokio::time::sleep;

use super::recorder::Recorder;
use super::starter::Started;
use super::timers::Timers;

/// How long a server may stay busy after a reply before the next call is made all the same.
const BUSY: Duration = Duration::from_millis(20);
/// Where a server's threads cannot be seen, a snapshot waits for this much quiet, but not for ever.
const QUIET: Duration = Duration::from_millis(150);
const LONGEST_UNQUIET: Duration = Duration::from_secs(2);
/// How long the work of a timer may take.
const AFTER_A_TIMER: Duration = Duration::from_millis(500);
/// How long a server gets to save its state before its services are read.
const EXITING: Duration = Duration::from_millis(750);

pub struct Session {
    pub target: Arc<dyn Target>,
    pub environment: Arc<Environment>,
    pub observer: Observer,
    pub reach: Reach,
    /// The runs that it served, in order.
    pub served: Vec<usize>,
    /// What happened after the last of them.
    pub end: Recorder,
    /// For each request.
    pub deadline: Duration,
    /// Whether the server was busy, or had a timer running, when that was last looked at.
    pub pending: bool,
    /// Whether that was so each time.
    pub always_pending: bool,
    /// Whether its state may differ from a fresh start's.
    pub is_used: bool,
    /// Whether it has had no snapshot since it started.
    pub is_new: bool,
    pub is_closed: bool,
    /// Those of the last tool's `setup`, as data.
    pub setup_replies: Vec<Value>,
    is_opaque: bool,
    was_watched: bool,
    last_call: Instant,
    settle: Duration,
    /// Whether something is due within `settle`. If not, what is pending is a longer timer that a call has set.
    is_due_soon: bool,
    /// As they were last seen, and as they were before the calls of the current tool.
    timers: Option<Timers>,
    timers_before: Option<Timers>,
    /// When the last of the longer timers that calls have set is due.
    timer_due: Option<Instant>,
    limits: Limits,
    console: Arc<dyn Console>,
}

impl Session {
    pub fn new(
        Started { target, environment }: Started,
        reach: &Reach,
        probes: &Arc<Probes>,
        context: &Context,
    ) -> Self {
        Self {
            observer: Observer::new(probes, &target, &environment),
            reach: reach.clone(),
            target,
            environment,
            served: Vec::new(),
            end: Recorder::new(Case::new(Tool::unlisted("")), &context.console),
            deadline: Budget::default().deadline(),
            pending: false,
            always_pending: true,
            is_used: false,
            is_new: true,
            is_closed: false,
            setup_replies: Vec::new(),
            is_opaque: false,
            was_watched: false,
            last_call: Instant::now(),
            settle: context.limits.duration(Limit::SettleSeconds),
            is_due_soon: false,
            timers: None,
            timers_before: None,
            timer_due: None,
            limits: context.limits.clone(),
            console: context.console.clone(),
        }
    }

    /// Starts the target again if it is dead.
    pub async fn revive(&mut self) -> Result<()> {
        self.target.revive().await?;
        self.is_new |= self.observer.attach().await.map_err(|gap| anyhow!(gap.cause))?;
        Ok(())
    }

    /// The time for which the trace held the server is not counted.
    pub async fn call(&mut self, input: &Input) -> Call {
        let held = self.observer.time_held();
        let mut call = self.target.call(input, self.deadline).await;
        call.duration = call.duration.saturating_sub(self.observer.time_held().saturating_sub(held));
        self.note_call();
        call
    }

    pub fn put_sample_files(&mut self, files: Vec<(PathBuf, &[u8])>) {
        self.is_used = true;
        let started = Started { target: self.target.clone(), environment: self.environment.clone() };
        started.put_sample_files(files, &*self.console);
    }

    pub fn resolved(&self, arguments: &Value) -> Result<Value, String> {
        setup::resolved(arguments, &self.setup_replies.clone().into())
    }

    pub fn note_call(&mut self) {
        self.last_call = Instant::now();
    }

    /// Whether nothing tells what the server's threads are doing.
    pub fn is_opaque(&self) -> bool {
        self.is_opaque
    }

    /// Lets a busy server finish, and notes whether something is still to come.
    pub async fn pause(&mut self) {
        let (started, mut nap) = (Instant::now(), Duration::from_micros(20));
        let mut activity = self.observer.activity();
        while activity == Activity::Busy && started.elapsed() < BUSY {
            // The runtime's own timer ticks in milliseconds, and most threads need far less.
            if nap < Duration::from_millis(1) {
                std::thread::sleep(nap)
            } else {
                sleep(Duration::from_millis(1)).await
            }
            nap = nap.saturating_mul(2);
            activity = self.observer.activity();
        }
        self.is_opaque = activity == Activity::Unknown;
        self.is_due_soon = activity.is_due_within(self.settle);
        self.always_pending &= self.is_due_soon;
        if let Activity::Waiting(left) = activity {
            self.timer_due = self.timer_due.filter(|due| !left.is_empty() && Instant::now() < *due);
            self.timers = Some(Timers::now(left));
        }
        self.pending = self.is_due_soon || self.timer_due.is_some();
    }

    pub fn note_timers_before_calls(&mut self) {
        self.timers_before = self.timers.clone();
    }

    /// Sees to it that the timers which the calls have set are waited for in the end. One that is too long is a gap.
    pub fn note_timers_of_calls(&mut self) -> Option<Gap> {
        let (now, before) =
            self.timers.as_ref().zip(self.timers_before.as_ref()).filter(|_| self.observer.is_auto())?;
        let (longest, mut set) = (self.limits.duration(Limit::TimerSeconds), now.set_since(before));
        set.retain(|left| *left > self.settle);
        let due =
            set.iter().filter(|left| **left <= longest).max().map(|left| now.seen + *left + AFTER_A_TIMER);
        self.timer_due = self.timer_due.max(due);
        self.pending |= self.timer_due.is_some();
        let left = set.iter().find(|left| **left > longest)?.as_secs_f64();
        let cause = format!(
            "a call set a timer of {left:.0} s, which is over {}",
            self.limits.describe(Limit::TimerSeconds)
        );
        Some(Gap::new(GapKind::Timer, "", cause))
    }

    /// Waits until the server has nothing pending, but for no more than `share` of the time for late writes.
    pub async fn wait_out(&mut self, share: f64) {
        let due = self.last_call + self.settle.mul_f64(share);
        let mut nap = Duration::from_millis(1);
        self.pause().await;
        while self.is_due_soon && Instant::now() < due {
            sleep(nap.min(due.saturating_duration_since(Instant::now()))).await;
            nap = (2 * nap).min(Duration::from_millis(25));
            self.pause().await;
        }
    }

    /// The snapshot, and what asking the server for it did to the files.
    async fn take(&mut self, moment: Moment, ask: Ask) -> (Observed, Option<Observed>) {
        let (asks_the_server, pending) = (self.observer.would_ask_the_server(ask), self.pending);
        let observed = self.observer.snapshot(moment, pending, ask, self.deadline).await;
        if !asks_the_server {
            return (observed, None);
        }
        self.pause().await;
        let after =
            self.observer.snapshot(Moment::AfterReaders, self.pending, Ask::Files, self.deadline).await;
        (observed, Some(after).filter(|after| !after.is_empty() || self.pending != pending))
    }

    fn record(&mut self, into: &Recorder, (observed, after): (Observed, Option<Observed>)) {
        for observed in [observed].into_iter().chain(after) {
            let wrote = observed
                .entries
                .iter()
                .any(|entry| matches!(entry, Entry::Trace(TraceEvent::Wrote { .. }) | Entry::Gap(_)));
            let changed = observed.set.parts.iter().any(|part| !part.deltas.is_empty());
            self.is_used |= observed.set.moment != Moment::Start && (wrote || changed);
            into.extend(observed.into_entries());
        }
        self.is_new = false;
        self.was_watched |= self.observer.is_watching();
    }

    pub async fn snapshot(&mut self, into: &Recorder, moment: Moment, ask: Ask) {
        let taken = self.take(moment, ask).await;
        self.record(into, taken);
    }

    /// One snapshot that stands for several, taken until the state holds still. Unless `must_wait`, it
    /// waits only if the first shows a change. Returns whether the state did hold still.
    pub async fn snapshot_once_quiet(&mut self, into: &Recorder, moment: Moment, must_wait: bool) -> bool {
        let (started, noise) = (Instant::now(), Timeline::of(&into.lock()).noise);
        if must_wait {
            sleep(QUIET).await;
        }
        let (mut all, mut all_after) = self.take(moment, Ask::All).await;
        let mut is_quiet = noise.explains(&all.set);
        while !is_quiet && started.elapsed() < LONGEST_UNQUIET {
            sleep(QUIET).await;
            let (observed, after) = self.take(moment, Ask::All).await;
            is_quiet = noise.explains(&observed.set);
            all = all.then(observed);
            all_after = all_after.into_iter().chain(after).reduce(Observed::then);
        }
        self.record(into, (all, all_after));
        is_quiet
    }

    /// A timer that the server has always had is not waited for, since it would cost each snapshot that time.
    pub async fn settled_snapshot(&mut self, into: &Recorder) {
        if !self.always_pending && self.observer.is_watching() {
            self.wait_out(1.0).await;
        }
        self.pause().await;
        if self.observer.is_watching() && (self.pending || self.is_opaque) {
            self.snapshot_once_quiet(into, Moment::AfterCall, true).await;
        } else {
            self.snapshot(into, Moment::AfterCall, Ask::All).await;
        }
    }

    pub async fn before_experiment(&mut self, into: &Recorder) -> Result<()> {
        self.is_used = true;
        self.revive().await?;
        if self.is_new {
            self.snapshot(into, Moment::Start, Ask::All).await;
        }
        Ok(())
    }

    pub async fn after_experiment(&mut self, into: &Recorder, is_alive: bool) {
        self.pause().await;
        self.snapshot(into, Moment::AfterCall, if is_alive { Ask::All } else { Ask::Files }).await;
    }

    /// Whether it is too early to close it.
    pub async fn may_still_write(&mut self) -> bool {
        self.pause().await;
        self.was_watched
            && (self.timer_due.is_some() || (self.pending && self.last_call.elapsed() < self.settle))
    }

    /// Closes the target, and records into `end` what it wrote until then. With `waits`, it first gets
    /// the time for its late writes.
    pub async fn finish(&mut self, noise: Vec<NoiseMask>, waits: bool) {
        let end = self.end.clone();
        if self.was_watched {
            let was_pending = self.pending;
            self.pause().await;
            // A reader shows the server's memory, which no late write is needed to change.
            let may_be_unseen =
                self.is_opaque && self.observer.has_source(|source| source.info.kind != SourceKind::Reader);
            let pending = was_pending || self.pending || may_be_unseen;
            end.extend([
                Entry::Noise(noise),
                Entry::Snapshot(SnapshotSet { moment: Moment::Start, pending, parts: Vec::new() }),
            ]);
            if waits && may_be_unseen {
                sleep(self.settle.saturating_sub(self.last_call.elapsed())).await;
            } else if waits {
                while self.timer_due.is_some() {
                    sleep(Duration::from_millis(50)).await;
                    self.pause().await;
                }
                self.wait_out(1.0).await;
            }
            self.snapshot(&end, Moment::Late, if pending && waits { Ask::All } else { Ask::Files }).await;
        }
        self.close(&end).await;
    }

    /// Kills a sandbox whose writes no report needs.
    pub async fn abandon(&mut self) {
        self.target.close(false).await;
        self.served.clear();
        self.is_closed = true;
    }

    /// A sandbox's services end with it, so they are read once the server has exited, or has had its time for that.
    pub async fn close(&mut self, end: &Recorder) {
        let (target, environment) = (self.target.clone(), self.environment.clone());
        let services = environment
            .sandbox
            .as_ref()
            .map(|sandbox| &sandbox.services)
            .filter(|services| !services.list.is_empty());
        let is_up = self.was_watched && environment.is_running();
        match services.filter(|services| is_up && services.linger().is_ok()) {
            Some(services) => {
                let (in_use, asked) = (environment.in_use.lock().await, Instant::now());
                let reading = async {
                    while !services.has_server_exited() && asked.elapsed() < EXITING {
                        sleep(Duration::from_millis(2)).await;
                    }
                    self.snapshot(end, Moment::Exit, Ask::Stores).await;
                    // If this fails, the sandbox is ended by a signal.
                    let _ = services.go_on();
                    drop(in_use);
                };
                futures::join!(target.close(true), reading);
            }
            None => target.close(true).await,
        }
        if self.was_watched {
            self.snapshot(end, Moment::Exit, if services.is_some() { Ask::Files } else { Ask::Stores }).await;
        }
        // An audit that is killed later must not take a rotated token with it.
        environment.sandbox.iter().for_each(|sandbox| drop(sandbox.keep_credentials()));
        self.is_closed = true;
    }
}

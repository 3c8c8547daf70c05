//! Fires whole events, on several targets at once and in the surroundings that a scenario asks for.

mod real_files;
mod scene;
mod targets;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use futures::future::join_all;
use parking_lot::Mutex;
use real_files::RealFiles;
use scene::Scene;
use serde_json::Value;
use targets::in_words;
pub use targets::{Hooked, Targets};

use super::starter::Started;
use hookproof_arguments::files;
use hookproof_claude::edit::Edit;
use hookproof_claude::worktree_path;
use hookproof_config::with_home;
use hookproof_model::{
    Call, Containment, EventRun, HookCall, HookRun, HookTrace, Input, Invocation, Limit, Outcome,
    PlannedEvent, PlannedRun, Rejection, RejectionKind, Resources, Schedule, Surroundings,
};
use hookproof_system::sandbox::{Copies, Layers};
use hookproof_system::{Environment, programs};

/// A target's index, and where it runs.
type Place = (usize, Containment);

const COMMANDS: Place = (0, Containment::Isolated);

/// One set of running targets. In a sandbox they begin on fresh overlays, and all see the same files.
pub struct EventRunner<'a> {
    targets: &'a Targets,
    surroundings: Surroundings,
    scene: Scene,
    layers: Option<Arc<Layers>>,
    started: Mutex<HashMap<Place, Result<Arc<Started>, String>>>,
    /// Held while targets start, so that none starts twice.
    starting: tokio::sync::Mutex<()>,
    real_files: Mutex<RealFiles>,
    /// Whether a file may have been written since it began.
    may_have_changed: AtomicBool,
    /// Whether a sandbox's files get each Write and Edit before its PostToolUse.
    pub makes_edits: bool,
}

impl<'a> EventRunner<'a> {
    /// The error says why these surroundings cannot be had.
    pub async fn new(targets: &'a Targets, surroundings: &Surroundings) -> Result<Self, String> {
        if surroundings.need_a_sandbox() && !targets.are_sandboxed() {
            return Err("that would change real files, since there is no sandbox".into());
        }
        let mut scene = Scene::new(surroundings, &targets.root, targets.plugin_roots())?;
        scene.changes.live_folder.clone_from(&targets.transcripts);
        let runner = Self {
            targets,
            surroundings: surroundings.clone(),
            layers: targets.shared_layers(&scene.changes.aliases).await?,
            scene,
            started: Mutex::default(),
            starting: tokio::sync::Mutex::default(),
            real_files: RealFiles::from_now().into(),
            may_have_changed: (*surroundings != Surroundings::default()).into(),
            makes_edits: true,
        };
        if targets.are_sandboxed() && (surroundings.need_a_sandbox() || surroundings.cwd.is_some()) {
            runner.start_missing([COMMANDS]).await;
            if let Err(why) = runner.prepare().await {
                runner.close().await;
                return Err(why);
            }
        }
        Ok(runner)
    }

    async fn prepare(&self) -> Result<(), String> {
        let commands = self.started_at(COMMANDS)?;
        let deadline = self.targets.context.limits.duration(Limit::HookSeconds);
        let run = async |line: &String| {
            let call = commands.target.call(&Input::Shell(line.clone()), deadline).await;
            self.take_trace(&commands, &call);
            match call.exit() {
                Some(exit) if exit.code() == Some(0) => Ok(()),
                Some(exit) => {
                    Err(format!("preparing the sandbox ended with {}: {}", exit.reason, exit.stderr.trim()))
                }
                None => {
                    Err(format!("preparing the sandbox failed: {}", call.error_text().unwrap_or_default()))
                }
            }
        };
        if let Some(line) = &self.scene.git_line {
            run(line).await?;
        }
        self.write_files(&commands.environment)?;
        if let Some(line) = &self.surroundings.run {
            run(line).await?;
        }
        self.unseen_writes(&commands.environment);
        let cwd = self.surroundings.cwd.as_ref().map(|cwd| commands.environment.writable(&self.path_of(cwd)));
        cwd.map_or(Ok(()), |cwd| std::fs::create_dir_all(cwd?))
            .map_err(|error| format!("the working directory cannot be made: {error}"))
    }

    fn write_files(&self, environment: &Environment) -> Result<(), String> {
        for (name, text) in &self.surroundings.files {
            let path = self.path_of(name);
            self.layers.iter().for_each(|layers| layers.disown([path.clone()].into_iter()));
            let written = if text.is_some() {
                environment.change_file(&path, |_| text.clone())
            } else {
                environment.remove_file(&path)
            };
            written.map_err(|error| format!("{name} cannot be changed in the sandbox: {error}"))?;
        }
        Ok(())
    }

    /// Where the hooks find a file, given its path from the project.
    fn path_of(&self, name: impl AsRef<Path>) -> PathBuf {
        let path = self.targets.root.join(with_home(&name.as_ref().to_string_lossy()));
        self.scene.changes.moved(&path.to_string_lossy()).into()
    }

    async fn start_missing(&self, places: impl IntoIterator<Item = Place>) {
        let _turn = self.starting.lock().await;
        let missing =
            BTreeSet::from_iter(places.into_iter().filter(|place| !self.started.lock().contains_key(place)));
        let started = join_all(missing.iter().map(|place| self.start(*place))).await;
        self.started.lock().extend(missing.into_iter().zip(started));
    }

    async fn start(&self, place @ (index, containment): Place) -> Result<Arc<Started>, String> {
        let starter = self.targets.starter(index, containment).await?;
        let started = starter
            .start_with(&[], self.scene.changes.clone(), self.layers.clone())
            .await
            .map_err(in_words)?;
        started.environment.trace_runs().map_err(|error| error.to_string())?;
        if self.layers.is_none() && place != COMMANDS {
            self.write_files(&started.environment)?;
        }
        Ok(started.into())
    }

    fn started_at(&self, place: Place) -> Result<Arc<Started>, String> {
        self.started.lock().get(&place).cloned().unwrap_or_else(|| Err("it was not started".into()))
    }

    fn all_started(&self) -> Vec<Arc<Started>> {
        self.started.lock().values().flatten().cloned().collect()
    }

    /// One target for each set of files that there is.
    fn sandboxes(&self) -> Vec<Arc<Started>> {
        let mut sandboxes = self.all_started();
        sandboxes.retain(|started| started.environment.sandbox.is_some());
        if self.layers.is_some() {
            sandboxes.truncate(1);
        }
        sandboxes
    }

    /// Makes all of an event's calls at once. No target's start is part of a call's time.
    pub async fn fire(
        &self,
        PlannedEvent { input, runs, skipped, unknown, mods, permissions }: PlannedEvent,
    ) -> EventRun {
        let place_of = async |run: &PlannedRun| {
            let call = run.call.as_ref().ok()?;
            Some(self.targets.place_of(call).await.map(|containment| (call.target, containment)))
        };
        let places = join_all(runs.iter().map(place_of)).await;
        self.start_missing(places.iter().flatten().flatten().copied()).await;
        if let Some(edit) = Edit::of(&input)
            && self.makes_edits
        {
            self.make(&edit).await;
        }

        let ends = join_all(runs.iter().zip(places).map(async |(run, place)| match (&run.call, place) {
            (Ok(call), Some(place)) => self.call(call, &*self.started_at(place?)?).await,
            (call, _) => {
                Ok((Call::new(Outcome::Lost(call.clone().err().unwrap_or_default()), Duration::ZERO), None))
            }
        }));
        let mut event = EventRun { input, skipped, unknown, mods, permissions, runs: Vec::new() };
        for (end, PlannedRun { name, context, call: planned }) in ends.await.into_iter().zip(runs) {
            let (target, input) = match planned {
                Ok(HookCall { target, input: Input::Tool { arguments, .. }, .. }) => {
                    (Some(target), Arc::unwrap_or_clone(arguments))
                }
                _ => (None, Value::Null),
            };
            match end {
                Ok((call, trace)) => event.runs.push(HookRun { name, context, input, call, target, trace }),
                // It could not have decided anything.
                Err(why) if context.schedule != Schedule::Awaited => event.skipped.push((name, why)),
                Err(why) => event.unknown.push((name, why)),
            }
        }
        event.runs.sort_by_key(|run| run.call.duration);
        event
    }

    /// An error if it was hookproof that gave up on the call, where the client would not have.
    async fn call(&self, planned: &HookCall, started: &Started) -> Result<(Call, Option<HookTrace>), String> {
        if let Input::Tool { arguments, .. } = &planned.input {
            let samples =
                files::named_in(arguments).into_iter().map(|(path, content)| (self.path_of(path), content));
            let samples = Vec::from_iter(samples);
            self.may_have_changed.fetch_or(!samples.is_empty(), Relaxed);
            started.put_sample_files(samples, &*self.targets.context.console);
        }
        let mut call = started.target.call(&planned.input, planned.deadline).await;
        let trace = self.take_trace(started, &call);
        let wrote_nothing =
            trace.as_ref().is_some_and(|trace| trace.wrote.is_empty() && !trace.is_incomplete);
        self.may_have_changed.fetch_or(!wrote_nothing || call.exit().is_none(), Relaxed);
        match &call.outcome {
            Outcome::Unauthorized(why) => return Err(why.clone()),
            Outcome::Lost(why) if call.is_fatal || call.requests == 0 => return Err(why.clone()),
            _ => {}
        }
        if call.rejection.as_ref().is_some_and(|rejection| rejection.kind == RejectionKind::Dropped) {
            call.duration = planned.deadline;
        }
        if let Input::Tool { arguments, .. } = &planned.input
            && let Some(folder) = worktree_path(arguments, &call)
            && !started.environment.locate(&self.path_of(&folder)).is_some_and(|folder| folder.is_dir())
        {
            call.rejection = Some(
                Rejection { why: format!("there is no folder {folder}"), kind: RejectionKind::Error }.into(),
            );
        }
        Ok((call, trace))
    }

    fn take_trace(&self, Started { environment, .. }: &Started, call: &Call) -> Option<HookTrace> {
        let mut trace = match environment.tracer() {
            Some(tracer) => tracer.take_run(call.process_group)?,
            None => self.trace_in_copies(environment, call)?,
        };
        self.real_files.lock().read_trace_of(environment);
        if let Some(layers) = &self.layers
            && environment.containment().is_isolated()
        {
            layers.disown(trace.wrote.iter().map(PathBuf::from));
        }
        trace.rewrite(|item| self.scene.changes.moved_back(item));
        Some(trace)
    }

    /// Without the trace, a sandbox of copies shows what was written, and a hook's own words what was refused.
    fn trace_in_copies(&self, environment: &Environment, call: &Call) -> Option<HookTrace> {
        environment.copies()?;
        let was_refused = call.exit().is_some_and(|exit| {
            let words = exit.stderr.to_lowercase();
            // 126 is the shell's code for a script that is not executable.
            exit.code() != Some(126)
                && ["permission denied", "operation not permitted"].iter().any(|sign| words.contains(sign))
        });
        Some(HookTrace {
            wrote: self.unseen_writes(environment),
            refused_writes: was_refused.then(|| "a place outside the project".into()).into_iter().collect(),
            is_incomplete: true,
            ..HookTrace::default()
        })
    }

    /// The files of an untraced sandbox of copies that have changed since this was last asked.
    fn unseen_writes(&self, environment: &Environment) -> BTreeSet<String> {
        let copies = environment.copies().filter(|_| environment.tracer().is_none());
        copies.into_iter().flat_map(Copies::newly_written).map(|path| path.to_string_lossy().into()).collect()
    }

    async fn make(&self, edit: &Edit) {
        self.may_have_changed.store(true, Relaxed);
        // A later step may look at the file, though no hook fires on this one.
        if self.targets.are_sandboxed() && self.sandboxes().is_empty() {
            self.start_missing([COMMANDS]).await;
        }
        // A file that is new can be made on the machine too, since it goes with its target.
        let real = self.all_started().into_iter().find(|_| !self.targets.are_sandboxed());
        if let Some((started, text)) = real.zip(edit.applied_to(None)) {
            started.put_sample_files(
                vec![(self.path_of(&edit.path), text.as_bytes())],
                &*self.targets.context.console,
            );
        }
        for started in self.sandboxes() {
            if let Err(error) =
                started.environment.change_file(&self.path_of(&edit.path), |content| edit.applied_to(content))
            {
                self.targets
                    .context
                    .console
                    .warn(&format!("the hooks do not see the edit to {}: {error}", edit.path.display()));
            }
            self.unseen_writes(&started.environment);
        }
    }

    /// Where the host can read a file as the hooks have left it, given its path from the project.
    pub fn locate(&self, name: &str) -> Option<PathBuf> {
        match self.started_at(COMMANDS).ok().or_else(|| self.sandboxes().pop()) {
            Some(started) => started.environment.locate(&self.path_of(name)),
            None => Some(self.path_of(name)),
        }
    }

    /// The calls that the stand-ins have recorded.
    pub fn invocations(&self) -> Vec<Invocation> {
        self.all_started()
            .iter()
            .flat_map(|started| &started.environment.sandbox)
            .flat_map(programs::invocations)
            .collect()
    }

    fn running(&self, target: usize) -> Option<Arc<Started>> {
        self.started
            .lock()
            .iter()
            .filter(|((index, _), _)| *index == target)
            .find_map(|(_, started)| started.clone().ok())
    }

    /// `None` if the target has not started, or its processes cannot be seen.
    pub fn resources(&self, target: usize) -> Option<Resources> {
        self.running(target)?.environment.resources()
    }

    pub async fn resources_at_rest(&self, target: usize) -> Option<Resources> {
        let longest = self.targets.context.limits.duration(Limit::SettleSeconds);
        self.running(target)?.environment.resources_at_rest(longest).await
    }

    /// Whether it cannot be told from a new one: only commands have run, they wrote nothing, and none still runs.
    pub fn is_as_new(&self) -> bool {
        let is_idle = |started: &Started| {
            let Started { environment, .. } = started;
            // The order matters: a process that ends between the two has left its writes in the trace.
            environment.runs_only_its_spawner()
                && environment
                    .tracer()
                    .and_then(|tracer| tracer.take_run(None))
                    .is_some_and(|rest| rest.wrote.is_empty())
        };
        !self.may_have_changed.load(Relaxed)
            && self
                .started
                .lock()
                .iter()
                .all(|(place, started)| *place == COMMANDS && started.as_deref().is_ok_and(is_idle))
    }

    pub async fn close(self) {
        join_all(self.all_started().iter().map(|started| started.target.close(true))).await;
    }
}

/// A run that is interrupted must say what it changed, too.
impl Drop for EventRunner<'_> {
    fn drop(&mut self) {
        let real_files = self.real_files.get_mut();
        // Dropping a target removes its sample files.
        for started in std::mem::take(self.started.get_mut()).into_values().flatten() {
            real_files.read_trace_of(&started.environment);
        }
        self.targets.aftermath.lock().note("the hooks", real_files.changed());
    }
}

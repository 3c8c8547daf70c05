//! Watches the state during one tool's trial: when to take a picture, and what to blame on the tool.

mod auto;
mod frames;
mod observer;
mod probes;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use auto::WriteCounters;
use frames::{Frame, Seen, Watched};
pub use observer::Observer;
pub use probes::Probes;
use probes::Role;
use tokio::time::sleep;

use crate::model::{Call, Gap, Observation, Whereabouts};

/// Tools reply first and write later. A picture waits for this much quiet, but not for ever.
const QUIET: Duration = Duration::from_millis(150);
const LONGEST_WAIT: Duration = Duration::from_secs(2);
/// Long enough for a clock that shows whole seconds to move.
const IDLE: Duration = Duration::from_millis(1100);

pub struct Watch {
    observer: Arc<Observer>,
    tool: String,
    deadline: Duration,
    is_on: bool,
    auto: bool,
    place: Whereabouts,
    sources: Vec<Watched>,
    /// The paths that the server and the tool name. What lies above them is never bookkeeping.
    roots: Vec<PathBuf>,
    /// The paths that some source pictures.
    covered: Vec<PathBuf>,
    gaps: Vec<Gap>,
    baseline: Frame,
    started: Option<SystemTime>,
    counters: WriteCounters,
    /// Each frame after the baseline, with the number of calls made by then.
    steps: Vec<(Frame, u32)>,
}

impl Watch {
    /// `paths` are those in the tool's arguments. Unless `is_on`, the watch takes no picture.
    pub async fn begin(
        observer: &Arc<Observer>,
        tool: &str,
        paths: Vec<PathBuf>,
        deadline: Duration,
        is_on: bool,
    ) -> Self {
        let choice = observer.probes.for_tool(tool);
        let mut watch = Self {
            observer: observer.clone(),
            tool: tool.into(),
            deadline,
            is_on,
            auto: is_on && choice.auto,
            place: if is_on { observer.target.whereabouts() } else { Whereabouts::default() },
            sources: Vec::new(),
            roots: Vec::new(),
            covered: Vec::new(),
            gaps: Vec::new(),
            baseline: Frame::default(),
            started: None,
            counters: WriteCounters::default(),
            steps: Vec::new(),
        };
        observer.memory().noise.forget_the_unconfirmed();
        for source in choice.sources.iter().filter(|_| is_on) {
            watch.add(source.clone(), None);
        }
        if watch.auto {
            watch.watch_known_files(paths);
            watch.watch_readers(tool).await;
        }
        watch
    }

    pub async fn take_baseline(&mut self, after_setup: bool) {
        if self.auto {
            self.watch_resources().await;
        }
        // A remote server with nothing to ask has nothing to picture.
        self.is_on &= !self.sources.is_empty() || self.place.overlays.is_some();
        if self.is_on {
            if after_setup {
                let now = self.take_frame().await;
                self.frame_once_quiet(&now).await;
            }
            self.baseline = self.idle_frame().await;
            self.counters = self.write_counters();
            self.started = Some(SystemTime::now() - Duration::from_millis(10));
        }
    }

    /// Two frames with no call between them, and a third if they differ. Returns the last.
    async fn idle_frame(&mut self) -> Frame {
        self.baseline = self.take_frame().await;
        let second = self.take_frame().await;
        if !self.learn_noise(&self.baseline, &second) {
            return second;
        }
        sleep(QUIET).await;
        let third = self.take_frame().await;
        self.learn_noise(&second, &third);
        third
    }

    async fn frame_once_quiet(&mut self, earlier: &Frame) -> Frame {
        let (started, mut latest) = (Instant::now(), earlier.clone());
        let mut first = None;
        loop {
            sleep(QUIET).await;
            let frame = self.take_frame().await;
            let is_quiet = !self.differ(&latest, &frame);
            let first = first.get_or_insert_with(|| frame.clone());
            if is_quiet || started.elapsed() + QUIET > LONGEST_WAIT {
                return frame.opening_with(first);
            }
            latest = frame;
        }
    }

    pub async fn picture_after(&mut self, calls: u32, is_last: bool) {
        if !self.is_on {
            return;
        }
        let earlier = self.steps.last().map_or(&self.baseline, |(frame, _)| frame).clone();
        // The first call's late write must not pass for a repeat's, so that picture always waits.
        let must_wait = calls == 1 || is_last || self.differ(&self.baseline, &earlier);
        let frame = match must_wait {
            true => self.frame_once_quiet(&earlier).await,
            false => match self.take_frame().await {
                frame if self.differ(&earlier, &frame) => {
                    self.frame_once_quiet(&frame).await.opening_with(&frame)
                }
                frame => frame,
            },
        };
        self.steps.push((frame, calls));
    }

    pub async fn conclude(&mut self, calls: &[Call]) -> Observation {
        if !self.is_on {
            return self.unobserved();
        }
        let mut steps: Vec<(Vec<Seen>, u32)> = Vec::new();
        let (mut earlier, mut calls_before) = (&self.baseline, 0);
        for (frame, calls_made) in &self.steps {
            steps.push((self.moved(earlier, frame), calls_made - calls_before));
            (earlier, calls_before) = (frame, *calls_made);
        }
        let (last, is_whole) = (earlier.clone(), calls_before as usize == calls.len());
        let first_ever = self
            .observer
            .memory()
            .first_calls
            .get(&self.tool)
            .map(|(_, seen)| seen.clone())
            .unwrap_or_default();
        steps.first_mut().into_iter().for_each(|(seen, _)| seen.extend(first_ever.iter().cloned()));

        let escape = calls.iter().find_map(|call| call.serving.as_ref()?.blind_spot.clone());
        self.gaps.extend(
            escape
                .filter(|_| {
                    self.auto && self.sources.iter().all(|watched| watched.source.role != Role::Configured)
                })
                .map(Gap::Unobserved),
        );
        if !is_whole {
            self.gaps.push(Gap::Unobserved("the trial ended before the last picture".into()));
        } else if steps.iter().any(|(seen, _)| !self.without_noise(seen.clone()).is_empty()) {
            let late = self.check_again_when_idle(&last).await;
            // Whose write it was cannot be told, and no repeat is blamed on a guess.
            steps[0].0.extend(late);
        }
        for index in 0..self.sources.len() {
            let (source, is_live) = (&self.sources[index].source, self.sources[index].is_live);
            if is_live
                && source.role != Role::Files
                && last
                    .picture(index)
                    .is_some_and(|picture| self.observer.memory().noise.drowns(&source.label, picture))
            {
                self.give_up_on(index, "shows only noise: all of it moves while nothing is called");
            }
        }
        self.observation(steps)
    }

    /// Learns the noise that is too slow for the baseline to show. Returns what moved once more
    /// and then held still: a late write.
    async fn check_again_when_idle(&mut self, last: &Frame) -> Vec<Seen> {
        sleep(IDLE).await;
        let idle = self.take_frame().await;
        if self.learn_noise(last, &idle) {
            sleep(IDLE).await;
            let again = self.take_frame().await;
            self.learn_noise(&idle, &again);
        }
        self.moved(last, &idle)
    }

    /// The effect of all calls since the baseline, once the state is quiet.
    pub async fn since_baseline(&mut self) -> Observation {
        if !self.is_on {
            return self.unobserved();
        }
        let now = self.take_frame().await;
        let quiet = self.frame_once_quiet(&now).await;
        self.observation(vec![(self.moved(&self.baseline, &quiet), 0)])
    }

    fn unobserved(&self) -> Observation {
        let gaps = if self.auto {
            self.blind_spots(false)
        } else {
            vec![Gap::Unobserved("`stateProbe` is \"none\"".into())]
        };
        Observation { gaps, ..Observation::default() }
    }

    fn observation(&self, steps: Vec<(Vec<Seen>, u32)>) -> Observation {
        let effects: Vec<_> = steps.into_iter().map(|(seen, calls)| self.effect(seen, calls)).collect();
        let is_of_files = |change: &crate::model::Change| change.source == "files";
        let any_file_changed = effects.iter().flat_map(|effect| &effect.changes).any(is_of_files);
        let live = self
            .sources
            .iter()
            .filter(|watched| watched.is_live)
            .map(|watched| watched.source.description.clone());
        let overlay = (self.auto && self.place.overlays.is_some())
            .then(|| "every file that the isolated server writes".to_owned());
        let mut watched: Vec<String> =
            overlay.into_iter().chain(live).filter(|description| !description.is_empty()).collect();
        watched.dedup();
        Observation {
            watched,
            effects,
            gaps: [self.gaps.clone(), self.blind_spots(any_file_changed)].concat(),
        }
    }
}

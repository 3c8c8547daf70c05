//! Finds the writes that may not come from the call that they follow: those of a timer, of a
//! child that was left running, or of the server's exit.

use hookproof_model::recording::{Blame, Moment, TraceEvent};
use hookproof_model::{Change, Recording, SourceKind};

use super::background::{Background, Stores, owned};
use super::intervals::{Interval, Timeline};

/// Where one recording shows writes, and when. Noise is left out.
#[derive(Clone, Default)]
pub struct Footprint {
    /// Touched during some call, during the first, and during each.
    pub touched: Stores,
    first: Stores,
    steady: Stores,
    /// Changed during a call that began while something else was pending.
    under_a_timer: Stores,
    /// The same, but for the first call alone.
    first_under_a_timer: Stores,
    /// Changed outside the calls, and the same with those that were only touched.
    pub late: Stores,
    pub late_touched: Stores,
    pub changed_at_exit: bool,
    /// Whether a store that the server writes by itself came to be, with what the calls may have put in.
    made_a_store: bool,
    /// Whether the server had something pending after one of the calls.
    pub left_pending: bool,
    /// The bookkeeping that changed, and that of it which read-only tools changed.
    pub logs: Stores,
    pub logs_of_readers: Stores,
    pub is_reader: bool,
    /// All that happened outside the calls or under a timer, and all that happened in the other calls.
    changes: [Vec<Change>; 2],
    first_changes: Vec<Change>,
    events: Vec<TraceEvent>,
}

fn bookkeeping_of<'a>(interval: &'a Interval) -> impl Iterator<Item = &'a str> {
    interval.changes.iter().filter(|change| change.bookkeeping).map(|change| change.store.as_str())
}

impl Footprint {
    pub fn of(recording: &Recording, background: &Background) -> Self {
        let mut print = Self { is_reader: recording.case.tool.claims("readOnlyHint"), ..Self::default() };
        let mut steady: Option<Stores> = None;
        for interval in &Timeline::whole(recording).intervals {
            let touched = owned(interval.touched());
            let mut changed = background.unexplained(interval);
            if interval.moment() != Moment::Start
                && (print.is_reader || interval.moment() == Moment::AfterReaders)
            {
                print.logs_of_readers.extend(owned(bookkeeping_of(interval)));
            }
            print.logs.extend(owned(bookkeeping_of(interval)));
            let is_unsure = match interval.moment() {
                Moment::Start | Moment::AfterRefusal => continue,
                Moment::AfterCall => {
                    print.left_pending |= interval.set.pending;
                    print.note_call(interval, &touched, changed);
                    if interval.calls > 0 {
                        steady = Some(steady.map_or_else(|| touched.clone(), |steady| &steady & &touched));
                    }
                    interval.began_pending
                }
                // With nothing pending, a request or a clock moved it.
                Moment::Idle | Moment::AfterReaders if !interval.began_pending => continue,
                moment => {
                    let traced = owned(interval.events.iter().filter_map(|event| event.store()));
                    changed.retain(|store| {
                        interval.began_pending || moment == Moment::Exit || traced.contains(store)
                    });
                    print.changed_at_exit |= moment == Moment::Exit && !changed.is_empty();
                    print.late_touched.extend(traced.into_iter().chain(changed.clone()));
                    print.late.extend(changed);
                    true
                }
            };
            print.made_a_store |=
                is_unsure && interval.data_changes().any(|change| background.may_have_made(change));
            let changes =
                interval.data_changes().filter(|change| !(is_unsure && background.explains(change)));
            print.changes[usize::from(!is_unsure)].extend(changes.cloned());
            if is_unsure {
                print.events.extend(interval.events.iter().map(|event| (*event).clone()));
            }
        }
        Self { steady: steady.unwrap_or_default(), ..print }
    }

    fn note_call(&mut self, interval: &Interval, touched: &Stores, changed: Stores) {
        self.touched.extend(touched.clone());
        let is_first = interval.calls_before == 0 || interval.variant.is_some();
        if is_first {
            self.first.extend(touched.clone());
            self.first_changes.extend(interval.data_changes().cloned());
        }
        if interval.began_pending && (interval.calls > 0 || interval.variant.is_some()) {
            if is_first { &mut self.first_under_a_timer } else { &mut self.under_a_timer }.extend(changed);
        }
    }

    /// Whether its calls touched the store at once, or each time.
    pub fn is_prompt(&self, store: &str) -> bool {
        self.first.contains(store)
    }

    pub fn is_steady(&self, store: &str) -> bool {
        self.steady.contains(store)
    }

    pub fn changed_under_a_timer(&self) -> Stores {
        &self.under_a_timer | &self.first_under_a_timer
    }

    /// The stores whose changes here may come from another call than the one that they follow.
    pub fn unsure(&self) -> Stores {
        (&self.changed_under_a_timer() | &self.late)
            .into_iter()
            .filter(|store| !self.is_steady(store))
            .collect()
    }

    /// Whether it shows a change to the store that its first call's own work does not explain.
    pub fn shows_late(&self, store: &str) -> bool {
        self.late.contains(store) || (self.under_a_timer.contains(store) && !self.is_steady(store))
    }

    /// What it shows of `stores` outside its calls or under a timer, as a first call's doing.
    pub fn unsure_writes(&self, stores: &Stores) -> Blame {
        let is_wanted =
            |store: &str| stores.contains(store) && (!self.is_steady(store) || self.late.contains(store));
        Blame {
            first: self.changes[0].iter().filter(|change| is_wanted(&change.store)).cloned().collect(),
            events: self
                .events
                .iter()
                .filter(|event| event.store().is_some_and(is_wanted))
                .cloned()
                .collect(),
            ..Blame::default()
        }
    }

    /// Whether a change that may be late was seen by one of the server's own readers.
    pub fn needs_readers(&self) -> bool {
        self.changes[0].iter().any(|change| change.kind == SourceKind::Reader)
    }

    pub fn first_changes_in(&self, stores: &Stores) -> Vec<Change> {
        self.first_changes.iter().filter(|change| stores.contains(&change.store)).cloned().collect()
    }

    pub fn changes_in(&self, stores: &Stores) -> Vec<Change> {
        self.changes.iter().flatten().filter(|change| stores.contains(&change.store)).cloned().collect()
    }
}

/// What is not settled about the writes of one server process.
#[derive(Debug, Default, PartialEq)]
pub struct Doubts {
    /// Changed outside any call.
    pub late: Stores,
    /// Changed during some calls and not others, while something was pending.
    pub irregular: Stores,
    /// Changed by each call of a tool, which would hide an earlier tool's late write there.
    pub crowded: Stores,
    /// The tools to call again, by index: first those that write at once, then the quiet ones.
    pub suspects: Vec<usize>,
}

impl Doubts {
    /// `tools` are in the order of their calls, and `end` is what came after the last.
    pub fn of(tools: &[Footprint], end: &Footprint) -> Self {
        let mut doubts = Self { late: end.late.clone(), ..Self::default() };
        let mut after_a_timer = false;
        let mut after_a_quiet_one = false;
        for tool in tools {
            doubts.late.extend(tool.late.clone());
            let mut stores: Vec<_> = tool.under_a_timer.iter().collect();
            // What a writer's first call changes is held against it by no suite.
            if after_a_timer || tool.is_reader {
                stores.extend(tool.first_under_a_timer.iter());
            }
            for store in stores {
                if !tool.is_steady(store) {
                    doubts.irregular.insert(store.clone());
                } else if after_a_quiet_one {
                    doubts.crowded.insert(store.clone());
                }
            }
            after_a_timer |= tool.left_pending;
            after_a_quiet_one |= tool.left_pending && tool.touched.is_empty();
        }
        let could_be_any = end.changed_at_exit || !after_a_timer;
        let made_a_store = tools.iter().chain([end]).any(|print| print.made_a_store);
        let is_suspect = |tool: &Footprint| {
            if made_a_store {
                true
            } else if doubts.has_evidence() {
                could_be_any || tool.left_pending || !tool.changed_under_a_timer().is_empty()
            } else {
                !doubts.crowded.is_empty() && tool.left_pending && tool.touched.is_empty()
            }
        };
        doubts.suspects = (0..tools.len()).filter(|&index| is_suspect(&tools[index])).collect();
        doubts.suspects.sort_by_key(|&index| tools[index].touched.is_empty());
        doubts
    }

    /// Whether some write is known that may be late.
    pub fn has_evidence(&self) -> bool {
        !self.late.is_empty() || !self.irregular.is_empty()
    }

    /// The stores that were written late when some tools were called again. Each of `tools` is the
    /// earlier footprint with the new one.
    pub fn reproduced(
        &self,
        tools: &[(&Footprint, Footprint)],
        end: &Footprint,
        background: &Background,
    ) -> Stores {
        let is_sought = |store: &&String| {
            [&self.late, &self.irregular, &self.crowded].iter().any(|stores| stores.contains(*store))
                && !background.touched.contains(*store)
        };
        let mut stores = Stores::new();
        for again in tools.iter().map(|(_, again)| again).chain([end]) {
            stores.extend(again.late.iter().chain(again.late_touched.iter().filter(is_sought)).cloned());
        }
        for (before, again) in tools {
            stores.extend(again.changed_under_a_timer().into_iter().filter(|store| !before.is_prompt(store)));
        }
        stores
    }
}

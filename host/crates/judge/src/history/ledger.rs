//! Matches the records of past runs to today's hooks, and adds them up as they come.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::hash::{BuildHasher, RandomState};

use hookproof_claude::RULES;
use hookproof_claude::matcher::Matcher;
use hookproof_claude::past_runs::{Happening, Named, Noted, PastRun};
use hookproof_model::ConfiguredHook;
use hookproof_model::report::Counts;

/// No more failures than this wait at once for their tool call's result.
const MOST_OPEN: usize = 64;

/// A place in one of the transcripts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Position {
    pub file: usize,
    pub offset: u64,
}

/// A failure or a timeout.
#[derive(Clone, Debug)]
pub struct Incident {
    pub time: String,
    pub error: String,
    pub subject: Option<String>,
    pub tool_use_id: Option<String>,
    pub position: Position,
}

/// All that is known of one hook, or of an event's unnamed ones.
#[derive(Default)]
pub struct Entry {
    pub by_day: BTreeMap<String, Counts>,
    pub last_failure: Option<Incident>,
    pub last_timeout: Option<Incident>,
    /// The failures and timeouts after which another hook refused the call.
    pub caught_by_others: [usize; 2],
    pub timed: usize,
    pub over_budget: usize,
    /// How often it has sent Claude back in this turn, the most in any, and in how many turns that was three or more.
    blocks: usize,
    pub most_blocks: usize,
    pub long_turns: usize,
}

pub struct Ledger {
    pub hooks: Vec<ConfiguredHook>,
    /// Those of the hooks, and then one for each of `events`.
    pub entries: Vec<Entry>,
    pub events: Vec<String>,
    pub of_removed_hooks: usize,
    /// The tool calls that a hook has just missed, with its entry, and whether that was by a timeout.
    open: VecDeque<(String, usize, bool)>,
    prompt_id: Option<String>,
    seen: HashSet<u64>,
    hasher: RandomState,
}

impl Ledger {
    pub fn new(hooks: Vec<ConfiguredHook>) -> Self {
        let (events, of_removed_hooks, open, prompt_id, seen, hasher) = Default::default();
        Self {
            entries: hooks.iter().map(|_| Entry::default()).collect(),
            hooks,
            events,
            of_removed_hooks,
            open,
            prompt_id,
            seen,
            hasher,
        }
    }

    pub fn end_turn(&mut self) {
        for entry in &mut self.entries {
            entry.blocks = 0;
        }
    }

    pub fn add(&mut self, noted: Noted, position: Position) {
        if noted.uuid.is_some_and(|uuid| !self.seen.insert(self.hasher.hash_one(uuid))) {
            return;
        }
        if noted.prompt_id.is_some() && noted.prompt_id != self.prompt_id {
            // The first one that is seen may belong to the turn that is under way.
            if std::mem::replace(&mut self.prompt_id, noted.prompt_id).is_some() {
                self.end_turn();
            }
        }
        for run in noted.runs {
            match (&run.happening, &run.hook) {
                (Happening::EndOfTurn, _) => self.end_turn(),
                (Happening::Success, Named::Nobody) if run.ms.is_none() && run.context_chars == 0 => {}
                _ => self.add_run(run, &noted.time, position),
            }
        }
    }

    /// `None` for a hook that the project no longer has.
    fn entry_for(&mut self, run: &PastRun) -> Option<usize> {
        let is_called = |label: &String| match &run.hook {
            Named::As(name) => name == label,
            Named::InFront(text) => {
                text[1..].strip_prefix(label.as_str()).is_some_and(|rest| rest.starts_with("]: "))
            }
            Named::Nobody => false,
        };
        let mut fitting = Vec::from_iter((0..self.hooks.len()).filter(|index| {
            self.hooks[*index].name.event == run.event && self.hooks[*index].labels.iter().any(is_called)
        }));
        if fitting.is_empty() && run.hook != Named::Nobody {
            return None;
        }
        if fitting.len() > 1
            && let Some((event, subject)) = RULES.event(&run.event).zip(run.subject.as_ref())
        {
            fitting
                .retain(|index| Matcher::new(self.hooks[*index].matcher.as_deref(), event).matches(subject));
        }
        // Claude Code runs a command once, however often one file has it.
        fitting.dedup_by_key(|index| (&self.hooks[*index].name.source, &self.hooks[*index].name.action));
        if let [only] = fitting[..] {
            return Some(only);
        }
        let has_such_hooks = self.hooks.iter().any(|hook| hook.name.event == run.event);
        let at = self.events.iter().position(|event| *event == run.event).or_else(|| {
            has_such_hooks.then(|| {
                self.events.push(run.event.clone());
                self.entries.push(Entry::default());
                self.events.len() - 1
            })
        });
        Some(self.hooks.len() + at?)
    }

    fn add_run(&mut self, run: PastRun, time: &str, position: Position) {
        if run.happening == Happening::Refusal {
            let refused = self
                .open
                .iter()
                .filter(|(id, ..)| run.event == "PreToolUse" && Some(id) == run.tool_use_id.as_ref());
            for (_, index, is_a_timeout) in refused {
                self.entries[*index].caught_by_others[usize::from(*is_a_timeout)] += 1;
            }
        }
        let Some(index) = self.entry_for(&run) else { return self.of_removed_hooks += 1 };
        let entry = &mut self.entries[index];
        let counts = entry.by_day.entry(time.get(..10).unwrap_or_default().into()).or_default();
        counts.context_chars += run.context_chars;
        if let Some(ms) = run.ms {
            counts.total_ms += ms;
            entry.timed += 1;
            entry.over_budget += usize::from(self.hooks.get(index).is_some_and(|hook| ms > hook.budget_ms));
        }
        let is_a_timeout = run.happening == Happening::Timeout;
        let (last, error) = match run.happening {
            Happening::Failure(error) => {
                counts.failures += 1;
                (&mut entry.last_failure, error)
            }
            Happening::Timeout => {
                counts.timeouts += 1;
                (&mut entry.last_timeout, String::new())
            }
            Happening::Refusal => {
                counts.refusals += 1;
                if run.event.ends_with("Stop") {
                    entry.blocks += 1;
                    entry.most_blocks = entry.most_blocks.max(entry.blocks);
                    entry.long_turns += usize::from(entry.blocks == 3);
                }
                return;
            }
            Happening::Success | Happening::EndOfTurn => return,
        };
        self.open.extend(run.tool_use_id.clone().map(|id| (id, index, is_a_timeout)));
        if self.open.len() > MOST_OPEN {
            self.open.pop_front();
        }
        if last.as_ref().is_none_or(|last| *last.time <= *time) {
            *last = Some(Incident {
                time: time.into(),
                error,
                subject: run.subject,
                tool_use_id: run.tool_use_id,
                position,
            });
        }
    }
}

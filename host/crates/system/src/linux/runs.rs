//! Tells whose run a traced thread belongs to. The spawner starts each command in a process group of its own.

use std::collections::HashMap;

use hookproof_model::HookTrace;
use procfs::process::Process;

/// Stands for all processes of a server, and for an orphan whose run cannot be told.
const NO_GROUP: i32 = 0;

#[derive(Default)]
pub struct Runs {
    spawners: Vec<i32>,
    /// For each thread, its run's process group as the spawner numbers it.
    groups: HashMap<i32, i32>,
    traces: HashMap<i32, HookTrace>,
}

impl Runs {
    pub fn new(spawners: Vec<i32>) -> Self {
        Self { spawners, ..Self::default() }
    }

    pub fn trace_of(&mut self, thread: i32) -> &mut HookTrace {
        let group = if self.spawners.is_empty() { NO_GROUP } else { self.group_of(thread) };
        self.traces.entry(group).or_default()
    }

    fn group_of(&mut self, thread: i32) -> i32 {
        if let Some(group) = self.groups.get(&thread) {
            return *group;
        }
        let Ok(status) = Process::new(thread).and_then(|process| process.status()) else { return NO_GROUP };
        let innermost = |ids: Option<Vec<i32>>| ids.and_then(|ids| ids.last().copied());
        let group = if status.tgid != thread {
            self.group_of(status.tgid)
        } else if status.ppid > 1 && !self.spawners.contains(&status.ppid) && !self.spawners.contains(&thread)
        {
            self.group_of(status.ppid)
        } else {
            let group = innermost(status.nspgid).unwrap_or(NO_GROUP);
            let is_a_run = innermost(status.nspid) == Some(group) || self.traces.contains_key(&group);
            if is_a_run { group } else { NO_GROUP }
        };
        self.groups.insert(thread, group);
        group
    }

    /// What a run has done, with all that no run can be told for.
    pub fn take(&mut self, group: Option<i32>) -> HookTrace {
        let mut trace = self.traces.remove(&NO_GROUP).unwrap_or_default();
        if let Some(group) = group {
            trace.merge(&self.traces.remove(&group).unwrap_or_default());
            // The kernel may use these numbers again.
            self.groups.retain(|_, its| *its != group);
        }
        trace
    }
}

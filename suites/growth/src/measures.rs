//! What can grow, and how much of a rise is a finding.

use hookproof_guest::host::series::{Measurement, Resources};
use hookproof_guest::{Code, Finding};

use crate::codes::{LEAKS, SLOWS_DOWN, SWELLS};
use crate::trend::{Point, Trend};

pub const MEMORY_PER_CALL: f64 = 100e3;
/// SQLite lets its log reach 1,000 pages of 4 KB before it starts over.
pub const USUAL_LOG: f64 = 6e6;

/// So much may pass between a hook's own programs, as the lines of `git status` do.
const FEW_BYTES: f64 = 1500.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Measure {
    Time,
    Reply,
    Writes,
    Memory,
    Files,
    Processes,
    Threads,
    Log,
}

impl Measure {
    pub const OF_A_CALL: [Self; 3] = [Self::Time, Self::Reply, Self::Writes];
    pub const OF_THE_SERVER: [Self; 5] =
        [Self::Processes, Self::Files, Self::Memory, Self::Threads, Self::Log];

    pub fn held_in(self, resources: &Resources) -> Option<f64> {
        Some(match self {
            Self::Memory => resources.memory_bytes,
            Self::Files => resources.open_files,
            Self::Processes => resources.processes,
            Self::Threads => resources.threads,
            Self::Log => resources.write_ahead_log_bytes,
            Self::Time | Self::Reply | Self::Writes => return None,
        } as f64)
    }

    pub fn points(self, calls: &[Measurement]) -> Vec<Point> {
        let value = |call: &Measurement| match self {
            Self::Time => call.error.is_none().then_some(call.duration_ms),
            Self::Reply => call.error.is_none().then_some(call.reply_bytes as f64),
            Self::Writes => call.written_bytes.filter(|_| call.error.is_none()).map(|bytes| bytes as f64),
            _ => self.held_in(call.resources.as_ref()?),
        };
        calls.iter().filter_map(|call| Some((call.number.into(), value(call)?))).collect()
    }

    /// A trend that is steep enough to matter.
    pub fn trend(self, calls: &[Measurement]) -> Option<Trend> {
        let points = self.points(calls);
        // A tool may be slow on only some of its calls.
        let quartiles = if self == Self::Time { &[1, 2][..] } else { &[1] };
        quartiles.iter().filter_map(|quartile| Trend::of(&points, *quartile)).find(|trend| match self {
            Self::Time => trend.is_strict && trend.rise() >= 2.0 && trend.rise() >= trend.first.1 / 2.0,
            Self::Reply => trend.is_strict && trend.per_call() >= 4.0,
            // A reply passes through pipes, where its bytes count again.
            Self::Writes => {
                let of_the_reply = Self::Reply.trend(calls).map_or(0.0, |reply| reply.per_call());
                trend.is_strict && trend.per_call() >= 4.0 + 4.0 * of_the_reply && trend.last.1 >= FEW_BYTES
            }
            Self::Memory => trend.per_call() >= MEMORY_PER_CALL,
            Self::Files | Self::Processes | Self::Threads => trend.per_call() >= 0.1 && trend.rise() >= 10.0,
            Self::Log => trend.is_strict,
        })
    }

    pub fn label(self) -> &'static str {
        ["time", "reply", "written", "memory", "open files", "processes", "threads", "write-ahead log"]
            [self as usize]
    }

    pub fn shown(self, value: f64) -> String {
        let (value, unit) = match self {
            Self::Files | Self::Processes | Self::Threads => return format!("{}", value.round() as u64),
            Self::Time if value < 1e3 => (value, "ms"),
            Self::Time => (value / 1e3, "s"),
            _ if value < 1e3 => return format!("{} B", value.round() as u64),
            _ if value < 1e6 => (value / 1e3, "KB"),
            _ if value < 1e9 => (value / 1e6, "MB"),
            _ => (value / 1e9, "GB"),
        };
        match (value * 10.0).round() as u64 {
            tenths @ ..100 => format!("{}.{} {unit}", tenths / 10, tenths % 10),
            tenths => format!("{} {unit}", (tenths + 5) / 10),
        }
    }

    /// `calls` says whose, as in "calls of save_note".
    pub fn finding(self, trend: &Trend, calls: &str) -> Finding {
        let (code, what): (&Code, _) = match self {
            Self::Time => (&SLOWS_DOWN, "a call's time grows"),
            Self::Reply => (&SWELLS, "the reply grows"),
            Self::Writes => (&SWELLS, "what one call writes grows"),
            Self::Memory => (&LEAKS, "the memory in use grows"),
            Self::Files => (&LEAKS, "the open files grow"),
            Self::Processes => (&LEAKS, "the processes grow"),
            Self::Threads => (&LEAKS, "the threads grow"),
            Self::Log => (&SWELLS, "the write-ahead log grows"),
        };
        let [first, last, projected] =
            [trend.first.1, trend.last.1, trend.projected()].map(|value| self.shown(value));
        let (from, to) = (trend.first.0 as u64, trend.last.0 as u64);
        code.finding(format!(
            "{what} from {first} after {from} {calls} to {last} after {to}. At 10,000 calls that is about {projected}"
        ))
    }
}

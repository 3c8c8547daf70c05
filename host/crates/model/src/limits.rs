//! The limits that keep bad input from costing the machine. Each can be raised by its name.

use std::collections::BTreeMap;
use std::time::Duration;

use super::{UserError, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Limit {
    ConfigMiB,
    ReportMiB,
    JsonDepth,
    MessageMiB,
    Tools,
    Pages,
    Files,
    StartSeconds,
    ComponentFileMiB,
    ComponentMemoryMiB,
    ComponentSeconds,
    ComponentOutputMiB,
    AddedCalls,
    SettleSeconds,
    StoreMiB,
    ChangedRows,
    HookSeconds,
    TranscriptLineMiB,
    GrowthCalls,
    Resources,
    HookRuns,
    TimerSeconds,
}

impl Limit {
    /// Each limit with its name and its default.
    pub const ALL: [(Self, &str, u32); 22] = [
        (Self::ConfigMiB, "configMiB", 16),
        (Self::ReportMiB, "reportMiB", 256),
        (Self::JsonDepth, "jsonDepth", 128),
        (Self::MessageMiB, "messageMiB", 32),
        (Self::Tools, "tools", 20_000),
        (Self::Pages, "pages", 20_000),
        (Self::Files, "files", 100_000),
        (Self::StartSeconds, "startSeconds", 60),
        (Self::ComponentFileMiB, "componentFileMiB", 128),
        (Self::ComponentMemoryMiB, "componentMemoryMiB", 256),
        (Self::ComponentSeconds, "componentSeconds", 10),
        (Self::ComponentOutputMiB, "componentOutputMiB", 64),
        (Self::AddedCalls, "addedCalls", 50),
        (Self::SettleSeconds, "settleSeconds", 6),
        (Self::StoreMiB, "storeMiB", 1024),
        (Self::ChangedRows, "changedRows", 20_000),
        (Self::HookSeconds, "hookSeconds", 30),
        (Self::TranscriptLineMiB, "transcriptLineMiB", 16),
        (Self::GrowthCalls, "growthCalls", 200),
        (Self::Resources, "resources", 50),
        (Self::HookRuns, "hookRuns", 500),
        (Self::TimerSeconds, "timerSeconds", 35),
    ];

    pub fn named(name: &str) -> Result<Self, UserError> {
        let names = Self::ALL.map(|(_, name, _)| name);
        let found = Self::ALL.iter().find(|(_, known, _)| known.eq_ignore_ascii_case(name));
        found
            .map(|(limit, ..)| *limit)
            .ok_or_else(|| UserError::new(format!("there is no limit `{name}`"), text::suggest(name, names)))
    }

    fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }
}

/// The limits that the user changed.
#[derive(Clone, Debug, Default)]
pub struct Limits(pub BTreeMap<Limit, u32>);

impl Limits {
    pub fn count(&self, limit: Limit) -> usize {
        self.0.get(&limit).copied().unwrap_or(Limit::ALL[limit as usize].2) as usize
    }

    pub fn bytes(&self, limit: Limit) -> usize {
        self.count(limit).saturating_mul(1 << 20)
    }

    pub fn duration(&self, limit: Limit) -> Duration {
        Duration::from_secs(self.count(limit) as u64)
    }

    /// Names the limit and how to raise it, for the end of a sentence such as "the reply is over".
    pub fn describe(&self, limit: Limit) -> String {
        let name = limit.name();
        let unit = [("MiB", " MiB"), ("Seconds", " s")]
            .iter()
            .find(|(ending, _)| name.ends_with(ending))
            .map_or("", |(_, unit)| unit);
        format!("the limit of {}{unit} (raise it with --limit {name}=N)", self.count(limit))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_is_in_the_order_of_the_variants() {
        for (index, (limit, ..)) in Limit::ALL.into_iter().enumerate() {
            assert_eq!(limit as usize, index);
        }
    }
}

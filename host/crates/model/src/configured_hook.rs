//! One of today's hooks, as `history` needs it.

use super::HookName;

#[derive(Clone, Debug)]
pub struct ConfiguredHook {
    pub name: HookName,
    /// What Claude Code may call it in a record.
    pub labels: Vec<String>,
    pub matcher: Option<String>,
    /// What its event tolerates.
    pub budget_ms: f64,
    pub blocks_on_failure: bool,
}

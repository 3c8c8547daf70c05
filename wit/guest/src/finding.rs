//! Declaring codes, and building findings from them.

use crate::bindings::suite::exports::hookproof::audit::judge;
use crate::diff::Difference;
use crate::host::state::Change;
use crate::{Evidence, Finding, Judgement, Severity, Value};

/// One kind of finding, as `hookproof explain` shows it.
pub struct Code {
    pub id: &'static str,
    pub severity: Severity,
    pub title: &'static str,
    pub explanation: &'static str,
    pub fix: &'static str,
}

impl Code {
    pub fn finding(&self, message: impl Into<String>) -> Finding {
        Finding { code: self.id.into(), message: message.into(), evidence: None, severity: None }
    }
}

impl From<&Code> for judge::Code {
    fn from(code: &Code) -> Self {
        Self {
            id: code.id.into(),
            severity: code.severity,
            title: code.title.into(),
            explanation: code.explanation.into(),
            fix: code.fix.into(),
        }
    }
}

impl Finding {
    /// Names the place that the finding is about.
    pub fn at(mut self, block: &str, pointer: &str) -> Self {
        let evidence = self.evidence_mut();
        evidence.block = Some(block.into());
        evidence.pointer = Some(pointer.into());
        self
    }

    /// Shows the value that the finding is about.
    pub fn showing(mut self, value: &Value) -> Self {
        self.evidence_mut().after = Some(value.to_string());
        self
    }

    /// Shows the value that was there before, or was expected.
    pub fn instead_of(mut self, value: &Value) -> Self {
        self.evidence_mut().before = Some(value.to_string());
        self
    }

    /// Shows how two replies differ in one block.
    pub fn with_difference(mut self, block: &str, difference: &Difference) -> Self {
        self.evidence_mut().before = difference.before.map(Value::to_string);
        self.evidence_mut().after = difference.after.map(Value::to_string);
        self.at(block, &difference.pointer)
    }

    /// Shows a change of state.
    pub fn with_change(mut self, change: &Change) -> Self {
        self.evidence_mut().before.clone_from(&change.before);
        self.evidence_mut().after.clone_from(&change.after);
        self.at(&change.source, &change.place)
    }

    /// Says that the check behind this code could not be finished.
    pub fn inconclusive(mut self) -> Self {
        self.severity = Some(Severity::Indeterminate);
        self
    }

    fn evidence_mut(&mut self) -> &mut Evidence {
        self.evidence.get_or_insert(Evidence { block: None, pointer: None, before: None, after: None })
    }
}

impl Change {
    /// `added`, `removed` or `changed`.
    pub fn verb(&self) -> &'static str {
        match (&self.before, &self.after) {
            (None, _) => "added",
            (_, None) => "removed",
            _ => "changed",
        }
    }
}

impl Judgement {
    /// For a tool or a hook on which the suite's question makes no sense.
    pub fn not_applicable() -> Self {
        Self::new(Vec::new(), &serde_json::json!({ "applies": false }))
    }

    pub fn new(findings: Vec<Finding>, details: &Value) -> Self {
        Self { findings, details: details.to_string() }
    }
}

//! The calls that a suite adds.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Experiment, Input};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AddedCall {
    /// A tool, or a resource's URI. Absent for the tool under audit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// Of a series, those of its first call. Where hookproof made them up, the values that the suite preferred.
    pub args: Value,
    pub count: usize,
}

impl AddedCall {
    pub fn of(experiment: &Experiment) -> Vec<Self> {
        let one = |tool: Option<&str>, args: &Value| Self {
            tool: tool.map(String::from),
            args: args.clone(),
            count: 1,
        };
        match experiment {
            Experiment::Together(all, _) => all.iter().map(|args| one(None, args)).collect(),
            Experiment::Series(tool, all) => Vec::from_iter(
                all.first().map(|args| Self { count: all.len(), ..one(tool.as_deref(), args) }),
            ),
            Experiment::TryTool(name, args) => vec![one(Some(name), args)],
            Experiment::Request(Input::Tool { name, arguments }) => vec![one(Some(name), arguments)],
            Experiment::Request(Input::Resource(uri)) => vec![one(Some(uri), &Value::Null)],
            _ => Vec::new(),
        }
    }

    /// Equal calls become one.
    pub fn merged(calls: Vec<Self>) -> Vec<Self> {
        let mut merged: Vec<Self> = Vec::new();
        for call in calls {
            match merged.iter_mut().find(|other| (&other.tool, &other.args) == (&call.tool, &call.args)) {
                Some(equal) => equal.count += call.count,
                None => merged.push(call),
            }
        }
        merged
    }
}

//! What is different around a hook while it runs. Test files and suites use the same ones.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Surroundings {
    /// By a path from the project. `None` removes the file.
    pub files: BTreeMap<String, Option<String>>,
    /// `None` unsets the variable.
    pub env: BTreeMap<String, Option<String>>,
    /// Programs that cannot be found.
    pub without: Vec<String>,
    /// The event's working directory, from the project.
    pub cwd: Option<String>,
    /// A shell line that is run in the project, after `files` are written.
    pub run: Option<String>,
    pub git: Option<GitState>,
    /// The name of a folder in which the project and its plugins are shown.
    pub location: Option<String>,
    /// Programs that only record how they are called.
    pub stand_ins: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum GitState {
    NoRepository,
    NoCommit,
    UncommittedChanges,
    LinkedWorktree,
}

impl Surroundings {
    /// Whether they change files, which is never done to real ones.
    pub fn need_a_sandbox(&self) -> bool {
        !self.files.is_empty()
            || self.run.is_some()
            || self.git.is_some()
            || self.location.is_some()
            || !self.stand_ins.is_empty()
    }

    /// The fields of an event, with its `cwd`.
    pub fn around(&self, fields: &Value, project: &Path) -> Value {
        let mut fields = fields.clone();
        if let Some((cwd, members)) = self.cwd.as_ref().zip(fields.as_object_mut()) {
            members.insert("cwd".into(), project.join(cwd).to_string_lossy().into());
        }
        fields
    }
}

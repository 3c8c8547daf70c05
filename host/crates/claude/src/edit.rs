//! What a Write or an Edit has done to its file by the time that PostToolUse fires.

use std::path::PathBuf;

use serde_json::Value;

pub struct Edit {
    pub path: PathBuf,
    /// `None` if the whole file is replaced.
    old: Option<String>,
    new: String,
    replaces_all: bool,
}

impl Edit {
    pub fn of(payload: &Value) -> Option<Self> {
        let text = |key: &str| payload["tool_input"][key].as_str().map(String::from);
        let (old, new) = match (payload["hook_event_name"].as_str()?, payload["tool_name"].as_str()?) {
            ("PostToolUse", "Write") => (None, text("content")?),
            ("PostToolUse", "Edit") => (text("old_string"), text("new_string")?),
            _ => return None,
        };
        Some(Self {
            path: text("file_path")?.into(),
            old,
            new,
            replaces_all: payload["tool_input"]["replace_all"] == true,
        })
    }

    /// `None` if the file stays as it is: an edit that does not fit it has been made already.
    pub fn applied_to(&self, content: Option<&str>) -> Option<String> {
        match content.zip(self.old.as_deref()) {
            Some((content, old)) if self.replaces_all => Some(content.replace(old, &self.new)),
            Some((content, old)) => content.contains(old).then(|| content.replacen(old, &self.new, 1)),
            None => Some(self.new.clone()),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn after(event: &str, tool: &str, content: Option<&str>) -> Option<String> {
        let input = json!({ "file_path": "/a", "content": "all", "old_string": "1", "new_string": "2" });
        Edit::of(&json!({ "hook_event_name": event, "tool_name": tool, "tool_input": input }))?
            .applied_to(content)
    }

    #[test]
    fn the_file_is_as_the_tool_left_it() {
        assert_eq!(after("PostToolUse", "Write", Some("x")).unwrap(), "all");
        assert_eq!(after("PostToolUse", "Edit", Some("x=1")).unwrap(), "x=2");
        assert_eq!(after("PostToolUse", "Edit", None).unwrap(), "2");
        assert_eq!(after("PostToolUse", "Edit", Some("y")), None);
        assert_eq!(after("PreToolUse", "Write", None), None);
    }
}

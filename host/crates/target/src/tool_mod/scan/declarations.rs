//! A plugin's hooks, servers and monitors reach out too, with no code of the mod's.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use hookproof_config::layout::{self, HOOKS, MANIFEST};
use hookproof_config::{Source, read_text};
use hookproof_model::{Limit, json};
use serde_json::Value;

use super::badges::{EVENT, UNKNOWN, earned_by_hooking};
use super::{Scanner, resolve};

/// The manifest's places for what can run, inline or by path, each with the file that needs no naming.
const PLACES: [(&str, &str); 5] = [
    ("/hooks", HOOKS),
    ("/mcpServers", ".mcp.json"),
    ("/lspServers", ".lsp.json"),
    ("/monitors", "monitors/monitors.json"),
    ("/experimental/monitors", "monitors/monitors.json"),
];

impl Scanner<'_> {
    /// Returns the modules that the plugin names.
    pub(super) fn declarations(&mut self) -> Result<Vec<PathBuf>> {
        let root = self.root;
        let mut modules = Vec::new();
        let (source, manifest) = match root.join(MANIFEST) {
            path if path.is_file() => Source::read_json(&path, self.limits)?,
            path => (Source::empty(&path), Value::Null),
        };
        let mut files = BTreeSet::new();
        for (pointer, default) in PLACES {
            files.extend(Some(root.join(default)).filter(|path| path.is_file()));
            if let Some(value) = manifest.pointer(pointer) {
                files.extend(layout::listed(root, value));
                self.declared(&source, value.clone(), pointer, &mut modules);
            }
        }
        for path in files {
            match Source::read_json(&path, self.limits) {
                Ok((source, document)) => self.declared(&source, document, "", &mut modules),
                Err(error) if path == root.join(HOOKS) => return Err(error.into()),
                Err(error) => self.add(UNKNOWN, &path, 1, error.cause),
            }
        }
        for path in layout::DEFINED.iter().flat_map(|kind| layout::definitions(root, Some(&manifest), kind)) {
            let text = read_text(&path, self.limits, Limit::ConfigMiB);
            match text.and_then(|text| Source::parse_frontmatter(&path, text)) {
                Ok((source, document)) => self.declared(&source, document, "", &mut modules),
                Err(error) => self.add(UNKNOWN, &path, 1, error.cause),
            }
        }
        Ok(modules)
    }

    /// `value` stands at `pointer` in `source`.
    fn declared(&mut self, source: &Source, mut value: Value, pointer: &str, modules: &mut Vec<PathBuf>) {
        let folder = source.path.parent().unwrap_or(self.root);
        json::rewrite_strings(&mut value, pointer, &mut |pointer, text| {
            let steps: Vec<&str> = pointer.split('/').skip(1).collect();
            let mut add =
                |badge, what: &str| self.add(badge, &source.path, source.line_of(pointer), what.into());
            if let ["hooks", event, _, "hooks", _, "type"] = steps[..] {
                add(EVENT, event);
                for badge in earned_by_hooking(&format!("classic.{event}")) {
                    add(badge, &format!("a `{event}` hook"));
                }
            }
            match (&steps[..], text.as_str()) {
                (["modules", ..], _) => match resolve(folder, text) {
                    Some(module) => modules.push(module),
                    None => add(UNKNOWN, &format!("the module `{text}` cannot be found")),
                },
                (["hooks", _, _, "hooks", _, "input", ..], _) => {}
                (["hooks", .., "type"], "mcp_tool") => add("calls-tools", "an `mcp_tool` hook"),
                (["hooks", .., "type"], "prompt" | "agent") => add("calls-model", "a prompt or agent hook"),
                ([.., "command" | "headersHelper"], _) => {
                    add("runs-commands", "a command hook, a server or a monitor")
                }
                ([.., "url"], _) => add("network", "an HTTP hook or a server"),
                _ => {}
            }
        });
    }
}

//! `hooks --fix`: the corrections that have one right answer.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::audited::Scope;
use super::find::{self, Home, Project};
use super::hook::Hook;
use super::wiring::{keys, server, tool};
use crate::claude::RULES;
use crate::config::{Replacement, Source};
use crate::model::json::pointer_to;
use crate::model::{Context, HookKind};

/// Each file below `root` that has something to correct.
pub fn corrections(
    root: &Path,
    home: Option<&Home>,
    scope: &Scope,
    context: &Context,
) -> Vec<(Arc<Source>, Vec<Replacement>)> {
    let project = find::find(root, home, context);
    let mut files: BTreeMap<&Path, (Arc<Source>, Vec<Replacement>)> = BTreeMap::new();
    for hook in project.hooks.iter().filter(|hook| hook.is_valid && scope.takes_in(hook.kind)) {
        for replacement in for_hook(hook, &project) {
            let (_, all) =
                files.entry(&hook.source.path).or_insert_with(|| (hook.source.clone(), Vec::new()));
            // Two keys must not become one.
            let parent =
                |other: &Replacement| other.pointer.rsplit_once('/').map(|(parent, _)| parent.to_owned());
            let collides = |other: &Replacement| {
                other.is_key && other.text == replacement.text && parent(other) == parent(&replacement)
            };
            if !all.iter().any(|other| *other == replacement || collides(other)) {
                all.push(replacement);
            }
        }
    }
    let is_own = |(source, _): &(Arc<Source>, _)| {
        let is_own = source.path.starts_with(root);
        (!is_own).then(|| {
            context
                .console
                .warn(&format!("{} lies outside the project, and is not corrected", source.path.display()))
        });
        is_own
    };
    files.into_values().filter(is_own).collect()
}

fn for_hook(hook: &Hook, project: &Project) -> Vec<Replacement> {
    let key = |pointer: String, text: &str| {
        let new = pointer_to(pointer.rsplit_once('/')?.0, text);
        (!hook.source.has(&new)).then(|| Replacement { pointer, is_key: true, text: text.into() })
    };
    let value = |pointer: String, text: String| Replacement { pointer, is_key: false, text };
    let event = RULES.event_spelt(&hook.event_name);
    let mut all = Vec::from_iter(event.and_then(|event| key(hook.event_pointer.clone(), &event.name)));

    let matcher = hook
        .matcher
        .as_deref()
        .filter(|_| event.is_some_and(|event| event.is_about_a_tool()))
        .unwrap_or_default();
    let in_its_case = |name| RULES.tool_names().find(|tool| tool.eq_ignore_ascii_case(name)).unwrap_or(name);
    let names = Vec::from_iter(matcher.split('|').map(in_its_case)).join("|");
    all.extend((names != matcher).then(|| value(pointer_to(&hook.group_pointer, "matcher"), names)));
    if hook.kind != HookKind::McpTool {
        return all;
    }
    let inputs = Vec::from_iter(keys::MEANT_AS_INPUT.into_iter().filter(|key| hook.entry.get(key).is_some()));
    if let [only] = inputs[..]
        && hook.entry[only].is_object()
    {
        all.extend(key(pointer_to(&hook.pointer, only), "input"));
    }
    let mut servers =
        Vec::from_iter(server::visible(hook, project).into_iter().map(|(_, server)| server.name.as_str()));
    servers.sort_unstable();
    servers.dedup();
    if let [only] =
        server::spelt_otherwise(hook.server(), &servers, hook.origin.plugin().map(|plugin| &**plugin))[..]
        && !servers.contains(&hook.server())
    {
        all.push(value(pointer_to(&hook.pointer, "server"), only.into()));
    }
    all.extend(tool::without_prefix(hook).map(|bare| value(pointer_to(&hook.pointer, "tool"), bare)));
    all
}

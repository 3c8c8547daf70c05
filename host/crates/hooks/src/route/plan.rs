//! Which hooks fire on one event, and what each is sent.

use hookproof_claude::firing::{self, Skip};
use hookproof_claude::{Event, RULES, permissions, template};
use hookproof_model::{Decision, HookCall, HookKind, Input, PlannedEvent, PlannedRun};
use serde_json::{Value, json};

use super::{Route, RoutedHook, Router};
use crate::fault::FaultKind;

impl Router {
    /// `given` is laid over a sample of the event. `active` names the skills and agents whose own hooks count.
    pub fn plan(&self, event: &Event, given: &Value, active: &[String]) -> PlannedEvent {
        let input = self.samples.overlaid(event, given);
        let refusal = permissions::refusal_before_hooks(&self.project.permissions, &input);
        self.plan_unless(refusal, event, input, active)
    }

    /// False if a deny rule refuses the call first, so that it says nothing of any hook.
    pub fn lets_hooks_see(&self, event: &Event, given: &Value) -> bool {
        let input = self.samples.overlaid(event, given);
        permissions::refusal_before_hooks(&self.project.permissions, &input).is_none()
    }

    /// With a `refusal`, no hook fires.
    fn plan_unless(
        &self,
        refusal: Option<String>,
        event: &Event,
        input: Value,
        active: &[String],
    ) -> PlannedEvent {
        let (mut plan, mut loaded) = (PlannedEvent::default(), Vec::new());
        let (permissions, tool) =
            (self.project.permissions.clone(), input["tool_name"].as_str().unwrap_or_default());
        let rule =
            if event.name == "PermissionRequest" { permissions::decide(&permissions, &input) } else { None };
        let unasked = rule
            .filter(|(decision, _)| *decision != Decision::Ask)
            .map(|(_, rule)| format!("nobody is asked, because of {rule}"))
            .or(refusal);
        if event.is_about_a_tool() {
            plan.mods.extend(
                self.project
                    .plugins
                    .iter()
                    .filter(|plugin| plugin.intercepts(tool))
                    .map(|plugin| plugin.name.clone()),
            );
        }
        for routed in self.hooks.iter().filter(|routed| routed.is_meant_for(event)) {
            match routed.why_left_out(event, &input, active).or_else(|| unasked.clone()) {
                Some(why) => plan.skipped.push((routed.name.clone(), why)),
                None => loaded.push(routed),
            }
        }
        let entries = Vec::from_iter(loaded.iter().map(|routed| routed.hook.as_loaded()));
        let skips =
            firing::skips(&entries, event, &input, self.root(), &std::env::home_dir().unwrap_or_default());
        for (at, routed) in loaded.iter().enumerate() {
            let name = routed.name.clone();
            match (&skips[at], routed.why_unknown()) {
                (Some(Skip::Unmatched(why)), _) => plan.skipped.push((name, why.clone())),
                (Some(Skip::Duplicate(last)), _) => {
                    plan.skipped.push((
                        name,
                        format!("its copy at {} runs in its place", loaded[*last].name.place()),
                    ));
                }
                (None, Some(why)) => plan.unknown.push((name, why)),
                (None, None) => {
                    let mut context = routed.hook.context(event, input["tool_name"].as_str());
                    // Among a tool's copies, `onFailure: "block"` on any wins.
                    let mut copies =
                        loaded.iter().zip(&skips).filter(|(_, skip)| **skip == Some(Skip::Duplicate(at)));
                    if routed.hook.kind == HookKind::McpTool
                        && copies.any(|(copy, _)| copy.hook.blocks_on_failure())
                    {
                        context.strictness = event.context(HookKind::McpTool, true).strictness;
                    }
                    plan.runs.push(PlannedRun {
                        name,
                        context: context.into(),
                        call: routed.call(event, &input),
                    });
                }
            }
        }
        PlannedEvent { input, permissions, ..plan }
    }

    /// An event on which the hook should fire, and the fields that make it.
    pub fn occasion_for(&self, hook: usize) -> Option<(&'static Event, Value)> {
        let routed = Some(&self.hooks[hook]).filter(|routed| routed.can_fire())?;
        let (event, mut fields) = (routed.hook.event()?, json!({}));
        if let Some((field, subject)) =
            event.subject.as_ref().filter(|field| !field.is_empty()).zip(routed.subjects.values.first())
        {
            fields[field] = subject.as_str().into();
        }
        if let Some((tool, pattern)) =
            routed.hook.condition().and_then(|rule| rule.strip_suffix(')')?.split_once('('))
        {
            fields["tool_input"] = match tool {
                "Bash" => json!({ "command": pattern.replace(":*", "").replace('*', "").trim() }),
                "WebFetch" => {
                    json!({ "url": format!("https://{}/", pattern.trim_start_matches("domain:").replace('*', "www")) })
                }
                _ => {
                    json!({ "file_path": pattern.replace("**/", "").replace("**", "*").replace('*', "hookproof-sample").trim_start_matches('/') })
                }
            };
        }
        Some((event, fields))
    }

    /// The same as [`Self::plan`], for one hook, with its skill or agent active. Of the others, it takes those that `is_wanted`.
    pub fn plan_for(
        &self,
        hook: usize,
        given: &Value,
        is_wanted: impl Fn(usize) -> bool,
    ) -> Option<PlannedEvent> {
        let routed = &self.hooks[hook];
        let own = routed.hook.event()?;
        let event = given["hook_event_name"].as_str().map_or(Some(own), |name| RULES.event(name))?;
        let mut given = given.clone();
        if let Some((field, subject)) = event.subject.as_ref().zip(routed.subjects.values.first())
            && !field.is_empty()
            && event.name == own.name
        {
            given.as_object_mut()?.entry(field).or_insert(subject.as_str().into());
        }
        let active = Vec::from_iter(routed.hook.definition().map(String::from));
        // An audit learns what a hook refuses, also where a deny rule would come first.
        let mut plan = self.plan_unless(None, event, self.samples.overlaid(event, &given), &active);
        plan.runs.retain(|run| run.name.index == hook || is_wanted(run.name.index));
        Some(plan)
    }
}

impl RoutedHook {
    /// Also a hook with a misspelt event, or in a file that cannot be read, so that a report can say why it does not fire.
    fn is_meant_for(&self, event: &Event) -> bool {
        let own = self.hook.event().or_else(|| RULES.event_spelt(&self.hook.event_name));
        self.hook.event_name.is_empty() || own.is_some_and(|own| own.name == event.name)
    }

    fn why_left_out(&self, event: &Event, input: &Value, active: &[String]) -> Option<String> {
        if let Some(why) = self.why_not_loaded() {
            return Some(why);
        }
        if let Some(own) = self.hook.definition()
            && input["agent_type"] != own
            && !active.iter().any(|name| name == own)
        {
            return Some(format!("`{own}` is not active; a case names it under `active`"));
        }
        let (never, field) = event.never.as_ref().zip(event.subject.as_ref())?;
        let is_too_early =
            self.hook.kind == HookKind::McpTool && never.on.iter().any(|value| input[field] == *value);
        is_too_early.then(|| never.why.clone())
    }

    fn why_unknown(&self) -> Option<String> {
        let doubt = self.hook.faults.iter().find(|fault| fault.kind == FaultKind::SometimesFires);
        match (&self.route, doubt) {
            (_, Some(doubt)) => Some(doubt.message.clone()),
            (Route::OutOfReach(why), _) => Some(why.clone()),
            (Route::Model, _) => Some("a model judges the event".into()),
            _ => None,
        }
    }

    fn call(&self, event: &Event, payload: &Value) -> Result<HookCall, String> {
        let mut payload = payload.clone();
        // A hook for Bash gets a call of Monitor as one of Bash.
        if payload["tool_name"] == "Monitor"
            && self
                .hook
                .matcher
                .as_ref()
                .is_some_and(|matcher| matcher.contains("Bash") && !matcher.contains("Monitor"))
        {
            payload["tool_name"] = "Bash".into();
        }
        let input = match &self.route {
            Route::Refused(why) => return Err(why.clone()),
            Route::Server(..) => {
                Input::tool(&self.hook.tool(), &template::render(&self.hook.input(), &payload))
            }
            _ => Input::tool(&self.name.index.to_string(), &payload),
        };
        Ok(HookCall {
            target: self.target.unwrap_or_default(),
            input,
            deadline: self.hook.budget(event).timeout(),
        })
    }
}

//! The hooks of one project, ready for whole events: which of them fire on one, and what each is sent.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use serde_json::Value;

use super::codes::{NOT_AUDITABLE, SOMETIMES_REACHED};
use super::find::{self, Home, Project};
use super::hook::{Hook, Origin};
use super::{handler, launch, wiring};
use crate::claude::firing::{self, Skip};
use crate::claude::matcher::Matcher;
use crate::claude::payload::SampleFiles;
use crate::claude::{Event, RULES, template};
use crate::model::{Containment, Context, HookCall, HookContext, HookKind, HookName, Input, TargetSpec};
use crate::runner::Hooked;

/// What becomes of a hook that fires.
enum Route {
    /// With the index of its target.
    Target(usize),
    /// The client fails it, for this reason.
    Fails(String),
    /// It cannot be run here, for this reason.
    Unknown(String),
}

struct Routed {
    hook: Hook,
    name: HookName,
    /// The error says why the client does not load it.
    route: Result<Route, String>,
}

pub struct Wired {
    hooks: Vec<Routed>,
    /// The first holds all commands, so that they share one sandbox.
    targets: Vec<TargetSpec>,
    /// Each server that a hook names, in the words that the person agrees to.
    pub servers: Vec<String>,
    pub samples: SampleFiles,
    root: PathBuf,
}

/// What one event sets off.
#[derive(Default)]
pub struct Plan {
    pub calls: Vec<(HookName, Arc<HookContext>, Result<HookCall, String>)>,
    /// Each with the reason.
    pub skipped: Vec<(HookName, String)>,
    pub unknown: Vec<(HookName, String)>,
}

impl Wired {
    /// A server's `headersHelper` runs in `helpers`, or with `None` not at all.
    pub async fn read(
        root: &Path,
        home: Option<&Home>,
        helpers: Option<Containment>,
        context: &Context,
    ) -> Result<Self> {
        let mut project = find::find(root, home, context);
        let targets = vec![TargetSpec::Commands(BTreeMap::new())];
        let (mut wired, mut servers) = (
            Self {
                hooks: Vec::new(),
                targets,
                servers: Vec::new(),
                samples: SampleFiles::new(root)?,
                root: root.into(),
            },
            BTreeMap::new(),
        );
        for (index, mut hook) in std::mem::take(&mut project.hooks).into_iter().enumerate() {
            let first_finding = |hook: &Hook| {
                hook.findings.first().map(|finding| finding.message.clone()).unwrap_or_default()
            };
            let place = hook
                .findings
                .first()
                .filter(|_| hook.pointer.is_empty())
                .and_then(|finding| finding.excerpt.clone());
            let place = place.unwrap_or_else(|| hook.value_at(""));
            let label = if hook.kind == HookKind::McpTool {
                format!("{}/{}", hook.server(), hook.tool())
            } else {
                hook.tool()
            };
            let name = HookName {
                index,
                source: place.path,
                line: place.line,
                kind: hook.kind,
                label,
                event: hook.event_name.clone(),
            };
            let route = match hook.event() {
                _ if !hook.can_fire() => Err(first_finding(&hook)),
                None => Err(format!("Claude Code has no event `{}`", hook.event_name)),
                Some(_) if hook.has(&SOMETIMES_REACHED) => Ok(Route::Unknown(first_finding(&hook))),
                Some(event) if hook.kind != HookKind::McpTool => event
                    .why_not_for(hook.kind)
                    .map_or_else(|| Ok(wired.handler(index, &hook, event, &project)), Err),
                Some(_) => Ok(match wiring::server::resolve(&mut hook, &project) {
                    Some(server) => wired.server(server, &project, &mut servers, helpers, context).await,
                    None if hook.has(&NOT_AUDITABLE) => Route::Unknown(first_finding(&hook)),
                    None => Route::Fails(first_finding(&hook)),
                }),
            };
            wired.hooks.push(Routed { hook, name, route });
        }
        Ok(wired)
    }

    fn add_target(&mut self, spec: TargetSpec) -> usize {
        self.targets.push(spec);
        self.targets.len() - 1
    }

    fn handler(&mut self, index: usize, hook: &Hook, event: &Event, project: &Project) -> Route {
        let target = match (hook.kind, &mut self.targets[0]) {
            (HookKind::Command, TargetSpec::Commands(commands)) => {
                handler::command(hook, event, project, self.samples.scratch()).map(|handler| {
                    commands.insert(index.to_string(), handler);
                    0
                })
            }
            (HookKind::Http, _) => handler::http(hook, event, project)
                .map(|handler| self.add_target(TargetSpec::HttpHook(index.to_string(), handler))),
            _ => return Route::Unknown("a model judges the event".into()),
        };
        target.map_or_else(Route::Fails, Route::Target)
    }

    /// `known` has the target of each server that some hook names.
    async fn server(
        &mut self,
        index: usize,
        project: &Project,
        known: &mut BTreeMap<usize, usize>,
        helpers: Option<Containment>,
        context: &Context,
    ) -> Route {
        if let Some(target) = known.get(&index) {
            return Route::Target(*target);
        }
        let declared = &project.servers[index];
        let server = async {
            let endpoint = launch::endpoint(declared, &self.root, self.samples.scratch(), context)?;
            self.servers.push(launch::description(declared, &endpoint));
            launch::server(declared, endpoint, &self.root, helpers).await
        };
        match server.await {
            Ok(server) => {
                Route::Target(*known.entry(index).or_insert(self.add_target(TargetSpec::Server(server))))
            }
            Err(error) => Route::Unknown(format!("{error:#}")),
        }
    }

    /// In the order of the indexes that the calls have.
    pub fn targets(&self) -> Vec<Hooked> {
        let mut targets =
            Vec::from_iter(self.targets.iter().map(|spec| Hooked { spec: spec.clone(), tools: Vec::new() }));
        for Routed { hook, route, .. } in &self.hooks {
            if let Ok(Route::Target(target)) = route {
                targets[*target].tools.push(hook.tool());
            }
        }
        targets
    }

    /// Those that can fire with no skill or agent active, each with its event and a subject that it fires on.
    pub fn triggers(&self) -> Vec<(&HookName, &'static Event, Option<String>)> {
        fn trigger(
            Routed { hook, name, route }: &Routed,
        ) -> Option<(&HookName, &'static Event, Option<String>)> {
            let event = hook
                .event()
                .filter(|_| route.is_ok() && !matches!(hook.origin, Origin::Frontmatter { .. }))?;
            let matcher = Matcher::new(hook.matcher.as_deref(), event);
            let known = RULES
                .tool_names()
                .filter(|_| event.is_about_a_tool())
                .chain(event.choices.iter().map(String::as_str));
            let subject =
                known.map(String::from).chain(matcher.examples()).find(|subject| matcher.matches(subject));
            Some((name, event, subject))
        }
        self.hooks.iter().filter_map(trigger).collect()
    }

    /// All of them, in the order of their indexes.
    pub fn names(&self) -> impl Iterator<Item = &HookName> {
        self.hooks.iter().map(|routed| &routed.name)
    }

    /// Each hook that the client does not load, with the reason.
    pub fn not_loaded(&self) -> impl Iterator<Item = (&HookName, &str)> {
        self.hooks.iter().filter_map(|routed| Some((&routed.name, routed.route.as_ref().err()?.as_str())))
    }

    /// The skills, commands and agents that have hooks.
    pub fn definitions(&self) -> impl Iterator<Item = &str> {
        self.hooks.iter().filter_map(|routed| definition_of(&routed.hook))
    }

    /// `active` names the skills and agents whose own hooks count.
    pub fn plan(&self, event: &Event, input: &Value, active: &[String]) -> Plan {
        let (mut plan, mut loaded) = (Plan::default(), Vec::new());
        let is_for_it = |Routed { hook, .. }: &&Routed| {
            hook.event_name.is_empty()
                || hook
                    .event()
                    .or(RULES.event_spelt(&hook.event_name))
                    .is_some_and(|own| own.name == event.name)
        };
        for Routed { hook, name, route } in self.hooks.iter().filter(is_for_it) {
            let inactive = definition_of(hook)
                .filter(|own| input["agent_type"] != *own && !active.iter().any(|name| name == own));
            let too_early = event.never.as_ref().filter(|never| {
                hook.kind == HookKind::McpTool
                    && event.subject.iter().any(|field| never.on.iter().any(|value| input[field] == *value))
            });
            match (route, inactive, too_early) {
                (Err(why), ..) => plan.skipped.push((name.clone(), why.clone())),
                (_, Some(own), _) => plan
                    .skipped
                    .push((name.clone(), format!("`{own}` is not active; a case names it under `active`"))),
                (.., Some(never)) => plan.skipped.push((name.clone(), never.why.clone())),
                (Ok(route), ..) => loaded.push((hook, name.clone(), route)),
            }
        }
        let entries = Vec::from_iter(loaded.iter().map(|(hook, ..)| hook.as_loaded()));
        let skips =
            firing::skips(&entries, event, input, &self.root, &std::env::home_dir().unwrap_or_default());
        for (at, (hook, name, route)) in loaded.iter().cloned().enumerate() {
            let call = match (&skips[at], route) {
                (Some(Skip::Unmatched(why)), _) => Err((&mut plan.skipped, why.clone())),
                (Some(Skip::Duplicate(last)), _) => Err((
                    &mut plan.skipped,
                    format!("its copy at {} runs in its place", loaded[*last].1.place()),
                )),
                (None, Route::Unknown(why)) => Err((&mut plan.unknown, why.clone())),
                (None, Route::Fails(why)) => Ok(Err(why.clone())),
                (None, Route::Target(target)) => Ok(Ok(call_of(hook, &name, *target, event, input))),
            };
            match call {
                Err((list, why)) => list.push((name, why)),
                Ok(call) => {
                    let mut context = hook.context(event, input["tool_name"].as_str());
                    // Among a tool's duplicates, `onFailure: "block"` on any copy wins.
                    let is_strict_copy = |(other, skip): (&(&Hook, _, _), _)| {
                        skip == &Some(Skip::Duplicate(at)) && other.0.blocks_on_failure()
                    };
                    if hook.kind == HookKind::McpTool && loaded.iter().zip(&skips).any(is_strict_copy) {
                        context.strictness = event.context(hook.kind, true).strictness;
                    }
                    plan.calls.push((name, context.into(), call));
                }
            }
        }
        plan
    }
}

fn call_of(hook: &Hook, name: &HookName, target: usize, event: &Event, input: &Value) -> HookCall {
    let input = match hook.kind {
        HookKind::McpTool => Input::tool(&hook.tool(), &template::render(&hook.input(), input)),
        _ => Input::tool(&name.index.to_string(), input),
    };
    HookCall { target, input, deadline: hook.budget(event).timeout() }
}

/// The name of the skill, command or agent whose frontmatter holds the hook.
fn definition_of(hook: &Hook) -> Option<&str> {
    let path = Some(&*hook.source.path).filter(|_| matches!(hook.origin, Origin::Frontmatter { .. }))?;
    if path.ends_with("SKILL.md") { path.parent()?.file_name() } else { path.file_stem() }?.to_str()
}

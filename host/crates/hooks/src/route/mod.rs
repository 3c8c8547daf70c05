//! The one router: for each hook of a project, when it fires and what it then runs. Every command asks it.

mod copies;
mod edits;
mod listing;
mod plan;
mod server;
mod subjects;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use copies::Copies;
pub use server::Lookup;
pub use subjects::Subjects;

use super::fault::Fault;
use super::find::{self, Home, Project};
use super::hook::{Hook, tell_apart};
use super::lint::{Learned, Wiring};
use super::{handler, launch};
use hookproof_claude::Event;
use hookproof_claude::payload::SampleFiles;
use hookproof_model::HookEntry;
use hookproof_model::{
    Budget, Containment, Context, Endpoint, Handler, HookContext, HookKind, HookName, Launch, TargetSpec,
};
use hookproof_runner::Hooked;

/// What a hook runs when it fires.
pub enum Route {
    /// Claude Code does not load it, or does not know its event.
    Nowhere,
    /// Claude Code fails it without running anything, for this reason.
    Refused(String),
    /// It may work there, and cannot be run here, for this reason.
    OutOfReach(String),
    Model,
    Command(Handler<Launch>),
    Http(Handler<Endpoint>),
    /// With the server's index in the project.
    Server(usize, Endpoint),
}

pub struct RoutedHook {
    pub hook: Hook,
    pub name: HookName,
    pub subjects: Subjects,
    /// For a valid `mcp_tool` hook.
    pub server: Option<Lookup>,
    pub route: Route,
    pub copies: Copies,
    /// Its index among [`Router::targets`].
    target: Option<usize>,
    pub(super) entry: OnceLock<Option<Arc<HookEntry>>>,
}

pub struct Router {
    pub(super) project: Project,
    pub(super) hooks: Vec<RoutedHook>,
    pub samples: SampleFiles,
}

impl RoutedHook {
    pub fn faults(&self) -> impl Iterator<Item = &Fault> {
        self.hook.faults.iter().chain(&self.subjects.faults)
    }

    pub fn can_fire(&self) -> bool {
        self.hook.is_valid && self.hook.event().is_some() && !self.faults().any(Fault::is_fatal)
    }

    fn why_not_loaded(&self) -> Option<String> {
        let Route::Nowhere = self.route else { return None };
        let fault = self.faults().find(|fault| fault.is_fatal()).map(|fault| fault.message.clone());
        fault.or_else(|| Some(format!("Claude Code has no event `{}`", self.hook.event_name)))
    }

    pub fn budget(&self, event: &Event) -> Budget {
        self.copies.budget.unwrap_or_else(|| self.hook.budget(event))
    }

    pub fn context(&self, event: &Event) -> HookContext {
        let blocks_on_failure = self.hook.blocks_on_failure() || self.copies.blocks_on_failure;
        let strictness = event.context(self.hook.kind, blocks_on_failure).strictness;
        HookContext { strictness, ..self.hook.context(event, None) }
    }
}

impl Router {
    /// It only reads files. With no `home`, those are the project's own.
    pub fn read(root: &Path, home: Option<&Home>, context: &Context) -> Result<Self> {
        let mut project = find::find(root, home, context);
        let mut found = std::mem::take(&mut project.hooks);
        tell_apart(&mut found);
        let mut router = Self { project, hooks: Vec::new(), samples: SampleFiles::new(root)? };
        // The first target holds all commands.
        let (mut targets, mut of_servers) = (1, HashMap::new());
        for (index, hook) in found.into_iter().enumerate() {
            let is_a_tool = hook.is_valid && hook.kind == HookKind::McpTool;
            let server = is_a_tool.then(|| Lookup::of(&hook, &router.project));
            let route = router.route(&hook, server.as_ref(), context);
            let target = match &route {
                Route::Command(_) => Some(0),
                Route::Http(_) => Some(targets),
                Route::Server(server, _) => Some(*of_servers.entry(*server).or_insert(targets)),
                _ => None,
            };
            targets += usize::from(target == Some(targets));
            let subjects = if hook.is_valid { Subjects::of(&hook) } else { Subjects::default() };
            let name = name_of(&hook, index);
            router.hooks.push(RoutedHook {
                entry: OnceLock::new(),
                hook,
                name,
                subjects,
                server,
                route,
                copies: Copies::default(),
                target,
            });
        }
        copies::resolve(&mut router.hooks);
        edits::flag_half_covered(&mut router.hooks);
        Ok(router)
    }

    fn route(&self, hook: &Hook, server: Option<&Lookup>, context: &Context) -> Route {
        let Some(event) = hook.event() else { return Route::Nowhere };
        let (project, scratch) = (&self.project, self.samples.scratch());
        match (hook.kind, server) {
            _ if !hook.is_loaded() || event.why_not_for(hook.kind).is_some() => Route::Nowhere,
            (HookKind::Command, _) if needs_the_users_option(hook) => {
                Route::OutOfReach("it needs an option of its plugin that each user sets; give one under `pluginConfigs`, with --settings".into())
            }
            (HookKind::Command, _) => {
                handler::command(hook, event, project, scratch).map_or_else(Route::Refused, Route::Command)
            }
            (HookKind::Http, _) => {
                handler::http(hook, event, project).map_or_else(Route::Refused, Route::Http)
            }
            (_, Some(Lookup::Found(index))) => {
                match launch::endpoint(&project.servers[*index], project, scratch, context) {
                    Ok(endpoint) => Route::Server(*index, endpoint),
                    Err(error) => Route::OutOfReach(format!("{error:#}")),
                }
            }
            (_, Some(lookup)) => {
                let why = lookup.why_none(hook.server()).unwrap_or_default();
                if lookup.is_out_of_reach() { Route::OutOfReach(why) } else { Route::Refused(why) }
            }
            (_, None) => Route::Model,
        }
    }

    pub(super) fn wiring<'a>(&'a self, hook: usize, learned: &'a Learned, only_files: bool) -> Wiring<'a> {
        Wiring {
            routed: &self.hooks[hook],
            project: &self.project,
            samples: &self.samples,
            learned,
            only_files,
        }
    }

    pub fn root(&self) -> &Path {
        &self.project.root
    }

    /// What the hooks run, in the order of the indexes that [`Self::plan`] uses. A server's `headersHelper` runs in
    /// `helpers`, or with `None` not at all, and only for a hook that `is_agreed` by its index.
    pub async fn targets(
        &self,
        helpers: Option<Containment>,
        is_agreed: impl Fn(usize) -> bool,
    ) -> Vec<Hooked> {
        let (mut commands, mut targets) = (BTreeMap::new(), Vec::<Hooked>::new());
        for routed in &self.hooks {
            let name = routed.name.index.to_string();
            let spec = match &routed.route {
                Route::Command(handler) => {
                    commands.insert(name, handler.clone());
                    continue;
                }
                Route::Server(..) if routed.target <= Some(targets.len()) => {
                    targets[routed.target.unwrap_or(1) - 1].tools.push(routed.hook.tool());
                    continue;
                }
                Route::Http(handler) => Ok(TargetSpec::HttpHook(name, handler.clone())),
                Route::Server(server, endpoint) => {
                    let mut users = self.hooks.iter().filter(|other| other.target == routed.target);
                    if users.any(|user| is_agreed(user.name.index)) {
                        let server = launch::server(
                            &self.project.servers[*server],
                            endpoint.clone(),
                            &self.project,
                            helpers,
                        );
                        server.await.map(TargetSpec::Server).map_err(|error| format!("{error:#}"))
                    } else {
                        Err("there was no consent to start it".into())
                    }
                }
                _ => continue,
            };
            targets.push(Hooked { spec, tools: vec![routed.hook.tool()] });
        }
        let commands = TargetSpec::Commands { project: self.root().into(), handlers: commands };
        targets.insert(0, Hooked { spec: Ok(commands), tools: Vec::new() });
        targets
    }

    /// The index of a hook's target among [`Self::targets`].
    pub fn target_of(&self, hook: usize) -> Option<usize> {
        self.hooks[hook].target
    }

    /// Each server that a hook names, in the words that the person agrees to.
    pub fn describe_servers(&self) -> Vec<String> {
        let servers = self.hooks.iter().filter_map(|routed| match &routed.route {
            Route::Server(server, endpoint) => Some((*server, endpoint)),
            _ => None,
        });
        let described = |(server, endpoint)| launch::description(&self.project.servers[server], endpoint);
        BTreeMap::<usize, &Endpoint>::from_iter(servers).into_iter().map(described).collect()
    }

    pub fn name(&self, hook: usize) -> &HookName {
        &self.hooks[hook].name
    }

    /// All of them, in the order of their indexes.
    pub fn names(&self) -> impl Iterator<Item = &HookName> {
        self.hooks.iter().map(|routed| &routed.name)
    }
}

/// Claude Code asks for a required option when the plugin is enabled.
fn needs_the_users_option(hook: &Hook) -> bool {
    let declared =
        handler::unset_option(hook).and_then(|key| hook.origin.plugin()?.declared_options.get(&key));
    hook.entry["args"].is_array() && declared.is_some_and(|option| option["required"] == true)
}

fn name_of(hook: &Hook, index: usize) -> HookName {
    let place = hook.place();
    let label = if hook.kind == HookKind::McpTool {
        format!("{}/{}", hook.server(), hook.tool())
    } else {
        hook.tool()
    };
    HookName {
        index,
        source: place.path,
        line: place.line,
        kind: hook.kind,
        label,
        action: hook.command_line() + &hook.url_in_short(),
        event: hook.event_name.clone(),
    }
}

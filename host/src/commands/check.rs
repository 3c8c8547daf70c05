//! `check`: audits the tools of one server or mod.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use anyhow::{Result, bail};
use hookproof_arguments::lists_things;
use hookproof_claude::RULES;
use hookproof_config::{self as config, Config, Loaded, Source};
use hookproof_hooks::Candidates;
use hookproof_model::json::pointer_to;
use hookproof_model::report::CheckReport;
use hookproof_model::{Case, Context, TargetSpec, Tool, UserError, text};
use hookproof_runner::consent::Policy;

use super::audit::{Audit, Setting};
use super::interrupt;
use super::options::Options;
use super::outcome::{Outcome, Review};
use super::outline::Outline;

/// The config and its server, or `named` with a config only if there is a `path`: one that happens to
/// lie here was written for another server, and so was its consent.
pub fn load(
    path: Option<&Path>,
    named: Option<TargetSpec>,
    server: Option<&str>,
    context: &mut Context,
) -> Result<(Loaded, TargetSpec)> {
    if let Some(spec) = named {
        return Ok((
            path.map(|path| Loaded::read_without_server(path, context)).transpose()?.unwrap_or_default(),
            spec,
        ));
    }
    let default = [config::DEFAULT_FILE]
        .into_iter()
        .chain(server.map(|_| ".mcp.json"))
        .map(Path::new)
        .find(|path| path.exists());
    let Some(path) = path.or(default) else {
        bail!(no_server_named(context));
    };
    let mut loaded = Loaded::read(path, server, context)?;
    match loaded.server.take() {
        Some(server) => Ok((loaded, TargetSpec::Server(server))),
        None => bail!(loaded.error_at(
            "",
            "the config has no `server`".into(),
            "add \"server\": {\"command\": \"npx\", \"args\": [...]}".into()
        )),
    }
}

/// A project's servers are only offered, since starting one runs the project's code.
fn no_server_named(context: &Context) -> UserError {
    let document = Source::read_json(".mcp.json".as_ref(), &context.limits)
        .map(|(_, document)| document)
        .unwrap_or_default();
    let servers = config::table_in(&document).and_then(|table| document.pointer(table)?.as_object());
    let names = Vec::from_iter(servers.into_iter().flat_map(|servers| servers.keys()));
    let help = match names.first() {
        Some(first) => format!(".mcp.json has {}. Audit one with `hookproof check --server {first}`", text::list(&names, 15)),
        None => "name a server with `hookproof check -- COMMAND` or `--url URL`, or write a config with `hookproof init`".into(),
    };
    UserError::new(format!("there is no {} here", config::DEFAULT_FILE), help)
}

pub async fn run(
    loaded: &Loaded,
    spec: &TargetSpec,
    options: &Options,
    context: &Context,
) -> Result<Outcome> {
    let review = Review::new(options, "check", context)?;
    let event = options.event.as_deref().map(|name| RULES.event_called(name)).transpose()?;
    let project = || std::env::current_dir().map_err(UserError::no_working_directory);
    let candidates = event.map(|event| Candidates::new(event, &project()?, context)).transpose()?;
    if options.isolate && spec.is_remote() {
        bail!(Policy::cannot_isolate());
    }
    // What runs elsewhere needs no sandbox, so it does not matter whether there is one.
    let policy = if spec.can_be_sandboxed() || options.isolate {
        options.policy().await?
    } else {
        Policy { allow_writes: options.allow_writes, ..Policy::default() }
    };
    let setting = Setting { containment: policy.for_a_reader(spec), ..Setting::default() };
    let mut audit = Audit::new(
        loaded,
        options,
        policy,
        options.selection(event.is_some(), matches!(spec, TargetSpec::Mod(_))),
        context,
    )?;
    let mut outline = CheckReport {
        source: match spec {
            TargetSpec::Mod(tool_mod) => Some(config::shown(&tool_mod.dir.join(config::layout::HOOKS))),
            _ => loaded.source.as_ref().map(|source| config::shown(&source.path)),
        },
        lines: lines_in(loaded, spec, context),
        event: event.map(|event| event.name.clone()),
        ..CheckReport::default()
    };

    let mut in_scope = Vec::new();
    let measuring = async {
        let ((target, tools), secrets) = (audit.open(spec, setting).await?, context.console.secrets());
        (outline.server, outline.about) = (secrets.masked_name(&target.name()), target.about());
        drop(target);
        let chosen = choose(&tools, &options.tool, loaded, context)?;
        in_scope.extend(chosen.iter().map(|tool| (*tool).clone()));
        for (done, place) in order(&chosen, &audit).into_iter().enumerate() {
            let tool = chosen[place];
            context.console.progress(done, chosen.len(), &tool.name);
            let (case, input, snippet) = match &candidates {
                Some(candidates) => {
                    candidates.case(tool, audit.given_arguments(tool), &outline.server, secrets).await
                }
                None => (Case::new(tool.clone()), None, None),
            };
            let completed = audit.run(case, input).await?;
            audit.keep(completed, place, snippet, None).await;
        }
        audit.close().await;
        Ok(())
    };
    let ending = interrupt::until_interrupted(measuring).await;
    if ending.is_none() {
        in_scope.into_iter().enumerate().for_each(|(place, tool)| audit.keep_unfinished(tool, place));
    }
    let (report, needed_calls) = audit.conclude(ending, Outline::Check(outline)).await?;
    Ok(review.finish(report, &loaded.config, needed_calls))
}

/// Each name that the config gives a tool by, with its JSON pointer. An entry of `probes` comes last.
fn named_tools(config: &Config) -> impl Iterator<Item = (String, &String)> {
    let in_filter = config
        .tool_filter
        .iter()
        .flatten()
        .enumerate()
        .map(|(index, name)| (format!("/toolFilter/{index}"), name));
    in_filter.chain(
        config.probes.iter().enumerate().map(|(index, entry)| (format!("/probes/{index}/name"), &entry.name)),
    )
}

fn lines_in(loaded: &Loaded, spec: &TargetSpec, context: &Context) -> BTreeMap<String, usize> {
    let (Some(source), TargetSpec::Server(server)) = (&loaded.source, spec) else { return BTreeMap::new() };
    let own = ["/server".into(), pointer_to("/mcpServers", &server.name), pointer_to("", &server.name)];
    let own = own
        .into_iter()
        .find(|pointer| source.has(pointer))
        .map(|pointer| (String::new(), source.line_of(&pointer)));
    let line_of = |(pointer, name): (String, &String)| {
        (context.console.secrets().masked_name(name), source.line_of(&pointer))
    };
    named_tools(&loaded.config).take(1000).map(line_of).chain(own).collect()
}

/// As indexes. Tools that list things or need no arguments go first, and then those that create things, if their
/// replies may supply the arguments of the others.
fn order(tools: &[&Tool], audit: &Audit) -> Vec<usize> {
    let is_harmless = |tool: &Tool| audit.consent.is_harmless(tool);
    let mut order: Vec<usize> = (0..tools.len()).collect();
    if tools
        .iter()
        .any(|tool| tool.needs_arguments() && audit.given_arguments(tool).is_none() && is_harmless(tool))
    {
        let creates = |tool| audit.planner.as_ref().is_some_and(|planner| planner.is_a_creator(tool));
        let shows_data = |tool: &Tool| is_harmless(tool) && (!tool.needs_arguments() || lists_things(tool));
        order.sort_by_key(|&index| (!shows_data(tools[index]), !creates(tools[index])));
    }
    order
}

/// The tools to audit. `--tool` takes the place of `toolFilter`.
fn choose<'a>(
    tools: &'a [Tool],
    only: &[String],
    loaded: &Loaded,
    context: &Context,
) -> Result<Vec<&'a Tool>> {
    let listed: HashSet<&str> = tools.iter().map(|tool| tool.name.as_str()).collect();
    let unknown = |name: &str| {
        (
            format!("the server has no tool `{name}`"),
            text::suggest(name, tools.iter().map(|tool| tool.name.as_str())),
        )
    };
    let config = &loaded.config;
    if let Some(name) = only.iter().find(|name| !listed.contains(name.as_str())) {
        let (cause, help) = unknown(name);
        bail!(UserError::new(cause, help));
    }
    let wanted: Option<HashSet<&str>> = match (only.first(), &config.tool_filter) {
        (Some(_), _) => Some(only.iter().map(String::as_str).collect()),
        (None, Some(filter)) if !filter.iter().any(|name| listed.contains(name.as_str())) => {
            let (cause, help) = unknown(&filter[0]);
            bail!(loaded.error_at("/toolFilter/0", cause, help))
        }
        (None, filter) => filter.as_ref().map(|filter| filter.iter().map(String::as_str).collect()),
    };

    for (pointer, name) in named_tools(config).filter(|(_, name)| !listed.contains(name.as_str())).take(20) {
        let (cause, help) = unknown(name);
        let position =
            loaded.source.as_ref().map(|source| source.value_at(&pointer).position()).unwrap_or_default();
        context.console.warn(&format!("{position}: {cause}; {help}"));
    }
    Ok(tools
        .iter()
        .filter(|tool| wanted.as_ref().is_none_or(|wanted| wanted.contains(tool.name.as_str())))
        .collect())
}

//! `hooks`: audits the hooks of a project or a plugin.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use hookproof_analysis::usable;
use hookproof_claude::RULES;
use hookproof_component::{Runs, Runtime};
use hookproof_config::Loaded;
use hookproof_hooks::{Agreed, ProjectHooks, Router};

use super::audit::{Audit, Setting};
use super::firing::Project;
use super::interrupt;
use super::options::Options;
use super::outcome::{Outcome, Review};
use super::outline::Outline;
use super::test::known_cases;
pub use hookproof_hooks::{Home, Scope};
use hookproof_judge::{Selection, Suites};
use hookproof_model::report::{HooksReport, Run};
use hookproof_model::{Context, KnownCase, TargetSpec, Tool, UserError};
use hookproof_runner::Targets;
use hookproof_runner::consent::Policy;

pub async fn run(
    root: &Path,
    home: Option<&Home>,
    scope: &Scope,
    loaded: &Loaded,
    options: &Options,
    context: &Context,
) -> Result<Outcome> {
    let review = Review::new(options, "hooks", context)?;
    let cases = known_cases(root, context);
    if scope.only_files {
        let selection = Selection { occasion: Some(Runs::OnFiles), ..options.selection(true, false) };
        let runtime = Runtime::new(context);
        // The suites load on other threads meanwhile.
        let reading = async { read_hooks(root, home, scope, loaded, options, context) };
        let (suites, mut hooks) = futures::try_join!(Suites::load(&runtime, loaded, &selection), reading)?;
        judge_the_rest(&mut hooks, &suites, &cases, context).await;
        let report = HooksReport {
            run: Run { project: options.project.clone(), ..Run::now() },
            ..hooks.into_report()
        };
        let report = Outline::Hooks(report).complete(Vec::new(), Some(&suites), context.console.secrets());
        return Ok(review.finish(report, &loaded.config, false));
    }
    let mut hooks = read_hooks(root, home, scope, loaded, options, context)?;
    let selection = Selection { occasion: Some(Runs::OnHooks), ..options.selection(true, false) };
    let mut audit = Audit::new(loaded, options, options.policy().await?, selection, context)?;
    audit.load_components().await?;

    let measuring = async {
        let all = hooks.ask_for_consent(options.yes, &audit.policy, &loaded.services).await?;
        let (router, policy) = (hooks.router.clone(), audit.policy.clone());
        let agreed = Vec::from_iter(all.iter().flat_map(|Agreed(hooks)| hooks).copied());
        let hooked = router.targets(policy.for_a_helper(), |hook| agreed.contains(&hook)).await;
        let specs = Vec::from_iter(hooked.iter().map(|hooked| hooked.spec.clone()));
        // Outside a sandbox the audit starts the services itself.
        let services = if policy.has_overlays() { &loaded.services[..] } else { &[] };
        let mut targets = Targets::new(hooked, root.into(), services, policy, context).await?;
        targets.readers_have_network = true;
        audit.project = Some(Arc::new(Project { router: router.clone(), targets, agreed }));
        for Agreed(waiting) in all {
            let spec = hooks
                .handler_of(waiting[0])
                .map(Ok)
                .or_else(|| Some(specs[router.target_of(waiting[0])?].clone()));
            match spec {
                Some(Ok(spec)) => {
                    audit_target(&mut audit, &mut hooks, &spec, waiting, &cases, context).await?
                }
                Some(Err(why)) => hooks.give_up(&waiting, &why, None),
                None => {}
            }
        }
        if let Some(suites) = audit.suites() {
            judge_the_rest(&mut hooks, suites, &cases, context).await;
        }
        Ok(())
    };
    let ending = interrupt::until_interrupted(measuring).await;
    let (report, needed_calls) = audit.conclude(ending, Outline::Hooks(hooks.into_report())).await?;
    Ok(review.finish(report, &loaded.config, needed_calls))
}

/// The project's hooks, of which the flags and the config pick some.
fn read_hooks(
    root: &Path,
    home: Option<&Home>,
    scope: &Scope,
    loaded: &Loaded,
    options: &Options,
    context: &Context,
) -> Result<ProjectHooks> {
    let event = options.event.as_deref().map(|name| RULES.event_called(name)).transpose()?;
    let only =
        Some(&options.tool[..]).filter(|names| !names.is_empty()).or(loaded.config.tool_filter.as_deref());
    let is_wanted = |on: &str, tool: &str| {
        event.is_none_or(|event| event.name == on)
            && only.is_none_or(|only| only.iter().any(|name| name == tool))
    };
    let hooks = ProjectHooks::new(Router::read(root, home, context)?, scope, is_wanted, context);
    if hooks.is_empty() && (event.is_some() || only.is_some()) {
        bail!(UserError::new(
            "no hook is left by --type, --event, --tool and `toolFilter`",
            "run without them to see the hooks that there are"
        ));
    }
    for entry in loaded.config.probes.iter().filter(|entry| entry.args.is_some()) {
        context.console.warn(&format!(
            "the `args` of `{}` in `probes` are not used: a hook's tool gets the hook's `input`",
            entry.name
        ));
    }
    Ok(hooks)
}

/// Lets the suites that need no run judge the hooks that had none.
async fn judge_the_rest(hooks: &mut ProjectHooks, suites: &Suites, cases: &[KnownCase], context: &Context) {
    if !suites.need_views() {
        return;
    }
    for hook in hooks.not_run() {
        if let Some(view) = hooks.router.view(hook, cases, context.console.secrets()) {
            hooks.add_findings(hook, suites.judge_view(view.into()).await);
        }
    }
}

/// A server's read-only tools keep their network. For its other tools it is started again, with none.
async fn audit_target(
    audit: &mut Audit<'_>,
    hooks: &mut ProjectHooks,
    spec: &TargetSpec,
    mut waiting: Vec<usize>,
    cases: &[KnownCase],
    context: &Context,
) -> Result<()> {
    let policy = audit.policy.clone();
    if spec.is_remote() && policy.isolate && !policy.allow_writes {
        return give_up(hooks, &waiting, &Policy::cannot_isolate().into());
    }
    let for_a_writer = policy.for_a_writer(spec);
    let mut setting = Setting {
        containment: if matches!(spec, TargetSpec::Server(_)) {
            policy.for_a_reader(spec)
        } else {
            for_a_writer
        },
        roots: vec![hooks.router.root().to_owned()],
        is_foreign: hooks.is_on_a_foreign_server(waiting[0]),
        ..Setting::default()
    };
    while !waiting.is_empty() {
        let (tools, start_time) = match audit.open(spec, setting.clone()).await {
            Ok((target, tools)) => (tools, target.start_time()),
            Err(error) => return give_up(hooks, &waiting, &error),
        };
        let belongs_here =
            |index: &mut usize| setting.containment == for_a_writer || hooks.calls_a_reader(*index, &tools);
        let here = Vec::from_iter(waiting.extract_if(.., belongs_here));
        audit_hooks(audit, hooks, &here, &tools, start_time, cases, context).await?;
        setting.containment = for_a_writer;
    }
    Ok(())
}

/// That costs only these hooks their verdicts.
fn give_up(hooks: &mut ProjectHooks, indexes: &[usize], error: &anyhow::Error) -> Result<()> {
    let help = error.downcast_ref::<UserError>().map(|error| format!("\n{}", error.help));
    hooks.give_up(indexes, &format!("{error:#}{}", help.unwrap_or_default()), None);
    Ok(())
}

async fn audit_hooks(
    audit: &mut Audit<'_>,
    hooks: &mut ProjectHooks,
    indexes: &[usize],
    tools: &[Tool],
    start_time: Option<Duration>,
    cases: &[KnownCase],
    context: &Context,
) -> Result<()> {
    for (done, &index) in indexes.iter().enumerate() {
        let Some((mut case, input)) = hooks.case(index, tools, start_time).await else { continue };
        if audit.suites().is_some_and(Suites::need_views) {
            case.view = hooks.router.view(index, cases, context.console.secrets()).map(Arc::new);
        }
        context.console.progress(done, indexes.len(), &case.tool.name);
        let completed = audit.run(case, Some(input)).await?;
        let is_there = {
            let recording = completed.recorder.lock();
            let replied = recording.calls().any(|call| usable::is_usable(call, recording.case.is_guess));
            hooks.conclude(index, tools, &recording, replied)
        };
        if is_there {
            audit.keep(completed, hooks.place_of(index), None, Some(index)).await;
        }
    }
    audit.close().await;
    Ok(())
}

//! `hooks`: audits the hooks of a project or a plugin.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};

use super::audit::{Audit, Setting};
use super::interrupt;
use super::options::Options;
use super::outcome::{Outcome, Review};
use super::outline::Outline;
use crate::analysis::usable;
use crate::claude::RULES;
use crate::config::Loaded;
use crate::hooks::{Agreed, ProjectHooks};
pub use crate::hooks::{Home, Scope};
use crate::model::report::{HooksReport, Run};
use crate::model::{Context, TargetSpec, Tool, UserError};
use crate::runner::consent::Policy;

pub async fn run(
    root: &Path,
    home: Option<&Home>,
    scope: &Scope,
    loaded: &Loaded,
    options: &Options,
    context: &Context,
) -> Result<Outcome> {
    let review = Review::new(options, "hooks", context)?;
    let event = options.event.as_deref().map(|name| RULES.event_called(name)).transpose()?;
    let only = options.tool.as_ref().map(std::slice::from_ref).or(loaded.config.tool_filter.as_deref());
    let is_wanted = |on: &str, tool: &str| {
        event.is_none_or(|event| event.name == on)
            && only.is_none_or(|only| only.iter().any(|name| name == tool))
    };
    let mut hooks = ProjectHooks::read(root, home, scope, is_wanted, context)?;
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
    if scope.only_files {
        let report = HooksReport { run: Run::now(), ..hooks.into_report() };
        return Ok(review.finish(
            Outline::Hooks(report).complete(Vec::new(), None, context.console.secrets()),
            &loaded.config,
            false,
        ));
    }
    let mut audit =
        Audit::new(loaded, options, options.policy().await?, options.selection(true, false), context)?;
    audit.load_components().await?;

    let measuring = async {
        for agreed in hooks.ask_for_consent(options.yes, &audit.policy, &loaded.services).await? {
            audit_target(&mut audit, &mut hooks, &agreed, root, context).await?;
        }
        Ok(())
    };
    let ending = interrupt::until_interrupted(measuring).await;
    let (report, needed_calls) = audit.conclude(ending, Outline::Hooks(hooks.into_report())).await?;
    Ok(review.finish(report, &loaded.config, needed_calls))
}

/// A server's read-only tools keep their network. For its other tools it is started again, with none.
async fn audit_target(
    audit: &mut Audit<'_>,
    hooks: &mut ProjectHooks,
    agreed: &Agreed,
    root: &Path,
    context: &Context,
) -> Result<()> {
    let (policy, mut waiting) = (audit.policy.clone(), agreed.hooks.clone());
    let spec = match hooks.spec(agreed, &policy).await {
        Ok(spec) if spec.is_remote() && policy.isolate && !policy.allow_writes => {
            Err(Policy::cannot_isolate().into())
        }
        spec => spec,
    };
    let spec = match spec {
        Ok(spec) => spec,
        Err(error) => return give_up(hooks, &waiting, &error),
    };
    let for_a_writer = policy.for_a_writer(&spec);
    let mut setting = Setting {
        containment: if matches!(spec, TargetSpec::Server(_)) {
            policy.for_a_reader(&spec)
        } else {
            for_a_writer
        },
        roots: vec![root.to_owned()],
        is_foreign: !hooks.is_the_projects(agreed),
        ..Setting::default()
    };
    while !waiting.is_empty() {
        let (tools, start_time) = match audit.open(&spec, setting.clone()).await {
            Ok((target, tools)) => (tools, target.start_time()),
            Err(error) => return give_up(hooks, &waiting, &error),
        };
        let belongs_here =
            |index: &mut usize| setting.containment == for_a_writer || hooks.calls_a_reader(*index, &tools);
        let here = Vec::from_iter(waiting.extract_if(.., belongs_here));
        audit_hooks(audit, hooks, &here, &tools, start_time, context).await?;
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
    context: &Context,
) -> Result<()> {
    for (done, &index) in indexes.iter().enumerate() {
        let Some((case, input)) = hooks.case(index, tools, start_time).await else { continue };
        context.console.progress(done, indexes.len(), &case.tool.name);
        let completed = audit.run(case, Some(input)).await?;
        let is_there = {
            let recording = completed.recorder.lock();
            let replied = recording.calls().any(|call| usable::is_usable(call, recording.case.is_guess));
            hooks.conclude(index, tools, &recording, replied)
        };
        if is_there {
            audit.keep(completed, index, None).await;
        }
    }
    audit.close().await;
    Ok(())
}

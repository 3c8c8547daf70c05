//! `hooks`: audits the hooks of a project or a plugin.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};

use super::audit::Audit;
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
use crate::model::{Context, Tool, UserError};
use crate::runner;

/// `has_consent` is that to start and contact the servers.
pub async fn run(
    root: &Path,
    home: Option<&Home>,
    scope: Scope,
    loaded: &Loaded,
    options: &Options,
    has_consent: bool,
    context: &Context,
) -> Result<Outcome> {
    let review = Review::new(options, "hooks", context)?;
    if options.isolate && !scope.only_files {
        runner::find_bubblewrap().await?;
    }
    let event = options.event.as_deref().map(|name| RULES.event_called(name)).transpose()?;
    let only = options.tool.as_ref().map(std::slice::from_ref).or(loaded.config.tool_filter.as_deref());
    let is_wanted = |on: &str, tool: &str| {
        event.is_none_or(|event| event.name == on)
            && only.is_none_or(|only| only.iter().any(|name| name == tool))
    };
    let mut hooks = ProjectHooks::read(root, home, scope, is_wanted, context)?;
    if hooks.is_empty() && (event.is_some() || only.is_some()) {
        bail!(UserError::new(
            format!(
                "no {} is left by --event, --tool and `toolFilter`",
                if scope.all_types { "hook" } else { "mcp_tool hook" }
            ),
            "run without them, and with --all, to see the hooks that there are"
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
    let mut audit = Audit::new(loaded, options, options.selection(true, false), context)?;
    audit.load_components().await?;

    let measuring = async {
        let refusal = audit
            .consent
            .to_run_any_hook()
            .err()
            .map(|refusal| format!("run again with --yes, and {}", refusal.help));
        for server in hooks.ask_for_consent(has_consent, refusal.as_deref(), &loaded.services).await? {
            let opening = async {
                audit.open(&hooks.spec(&server, options.isolate).await?, vec![root.to_owned()]).await
            };
            match opening.await.map(|(target, tools)| (tools, target.start_time())) {
                Ok((tools, start)) => {
                    audit_server(&mut audit, &mut hooks, &server, &tools, start, context).await?
                }
                Err(error) => {
                    let help = error.downcast_ref::<UserError>().map(|error| format!("\n{}", error.help));
                    hooks.give_up(&server.hooks, &format!("{error:#}{}", help.unwrap_or_default()), None);
                }
            }
        }
        Ok(())
    };
    let ending = interrupt::until_interrupted(measuring).await;
    let (report, needed_calls) = audit.conclude(ending, Outline::Hooks(hooks.into_report())).await?;
    Ok(review.finish(report, &loaded.config, needed_calls))
}

async fn audit_server(
    audit: &mut Audit<'_>,
    hooks: &mut ProjectHooks,
    server: &Agreed,
    tools: &[Tool],
    start_time: Option<Duration>,
    context: &Context,
) -> Result<()> {
    for (done, &index) in server.hooks.iter().enumerate() {
        let Some((case, input)) = hooks.case(index, tools, start_time).await else { continue };
        context.console.progress(done, server.hooks.len(), &case.tool.name);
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

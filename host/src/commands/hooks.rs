//! `hooks`: audits every `mcp_tool` hook of a project or a plugin.

use std::path::Path;

use anyhow::{Result, bail};

use super::audit::Audit;
use super::interrupt;
use super::options::Options;
use super::outcome::{Outcome, Review};
use super::outline::Outline;
use crate::analysis::usable;
use crate::claude::RULES;
use crate::config::Loaded;
pub use crate::hooks::Home;
use crate::hooks::{Agreed, ProjectHooks};
use crate::model::{Context, TargetSpec, Tool, UserError};
use crate::runner;

/// `has_consent` is that to start and contact the servers.
pub async fn run(
    root: &Path,
    home: Option<&Home>,
    loaded: &Loaded,
    options: &Options,
    has_consent: bool,
    context: &Context,
) -> Result<Outcome> {
    let review = Review::new(options, true, context)?;
    if options.isolate {
        runner::find_bubblewrap().await?;
    }
    let event = options.event.as_deref().map(|name| RULES.event_called(name)).transpose()?;
    let only = options.tool.as_ref().map(std::slice::from_ref).or(loaded.config.tool_filter.as_deref());
    let is_wanted = |on: &str, tool: &str| {
        event.is_none_or(|event| event.name == on)
            && only.is_none_or(|only| only.iter().any(|name| name == tool))
    };
    let mut hooks = ProjectHooks::read(root, home, is_wanted, context)?;
    if hooks.is_empty() && (event.is_some() || only.is_some()) {
        bail!(UserError::new(
            "no mcp_tool hook is left by --event, --tool and `toolFilter`",
            "run without them to see the hooks that there are"
        ));
    }
    let mut audit = Audit::new(loaded, options, options.selection(true, false), context)?;
    audit.load_components().await?;

    let measuring = async {
        for server in hooks.ask_for_consent(has_consent, &loaded.services).await? {
            let opening = async {
                let spec = TargetSpec::Server(hooks.server(&server, options.isolate).await?);
                audit.open(&spec, vec![root.to_owned()]).await
            };
            match opening.await.map(|(_, tools)| tools) {
                Ok(tools) => audit_server(&mut audit, &mut hooks, &server, &tools, context).await?,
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
    context: &Context,
) -> Result<()> {
    for (done, &index) in server.hooks.iter().enumerate() {
        let Some((case, input)) = hooks.case(index, tools).await else { continue };
        context.console.progress(done, server.hooks.len(), &case.tool.name);
        let completed = audit.run(case, Some(input)).await?;
        let (was_called, replied) = {
            let recording = completed.recorder.lock();
            (
                recording.calls().any(|call| call.requests > 0),
                recording.calls().any(|call| usable::is_usable(call, recording.case.is_guess)),
            )
        };
        if hooks.conclude(index, tools, was_called, replied) {
            audit.keep(completed, index, None).await;
        }
    }
    audit.close().await;
    Ok(())
}

//! What `test` and `session` share: a project's hooks, and the consent to run them.

use std::path::Path;

use anyhow::{Context as _, Result};
use hookproof_claude::Event;
use hookproof_claude::transcript_copy::TranscriptCopy;
use hookproof_config::Loaded;
use hookproof_hooks::{Home, Router};
use hookproof_model::{Context, PlannedEvent};
use hookproof_runner::Targets;
use hookproof_runner::consent::Policy;
use serde_json::Value;

use super::options::Options;

pub struct Player {
    pub router: Router,
    pub targets: Targets,
}

impl Player {
    pub async fn new(
        root: &Path,
        loaded: &Loaded,
        policy: &Policy,
        options: &Options,
        context: &Context,
    ) -> Result<Self> {
        policy.to_run_commands()?;
        let router = Router::read(root, Some(&Home::of_user(&options.client)), context)?;
        let mut has_consent = options.yes;
        let servers = router.describe_servers();
        if !(has_consent || policy.allow_writes || policy.isolate || servers.is_empty()) {
            let question = format!("{}\nMay the read-only tools use the network?", servers.join("\n"));
            let console = context.console.clone();
            has_consent = tokio::task::spawn_blocking(move || console.confirm(&question)).await?;
        }
        for (name, why) in router.not_loaded() {
            context.console.warn(&format!("{name} never fires: {why}"));
        }
        let helpers = if has_consent || policy.allow_writes { policy.for_a_helper() } else { None };
        let hooked = router.targets(helpers, |_| true).await;
        let mut targets =
            Targets::new(hooked, root.into(), &loaded.services, policy.clone(), context).await?;
        targets.readers_have_network = has_consent && !servers.is_empty();
        targets.transcripts = Some(router.samples.transcripts());
        Ok(Self { router, targets })
    }

    /// Plans an event, and brings its transcript up to it. `fields` are laid over a sample of the event.
    pub fn plan(
        &self,
        event: &Event,
        fields: &Value,
        active: &[String],
        transcript: &mut TranscriptCopy,
    ) -> Result<PlannedEvent> {
        let plan = self.router.plan(event, &transcript.named_in(fields), active);
        transcript.catch_up(&plan.input).context("cannot write the hooks' transcript")?;
        Ok(plan)
    }

    /// Each needs a number of its own.
    pub fn new_transcript(&self, number: usize) -> TranscriptCopy {
        TranscriptCopy::new(&self.router.samples.transcripts(), number)
    }
}

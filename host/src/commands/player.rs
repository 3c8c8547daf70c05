//! What `test` and `session` share: a project's hooks, and the consent to run them.

use std::path::Path;

use anyhow::Result;
use hookproof_config::Loaded;
use hookproof_hooks::{Home, Router};
use hookproof_model::Context;
use hookproof_runner::Targets;
use hookproof_runner::consent::Policy;

pub struct Player {
    pub router: Router,
    pub targets: Targets,
}

impl Player {
    /// `has_consent` is that to give the servers' read-only tools the network.
    pub async fn new(
        root: &Path,
        loaded: &Loaded,
        policy: &Policy,
        mut has_consent: bool,
        context: &Context,
    ) -> Result<Self> {
        policy.to_run_commands()?;
        let router = Router::read(root, Some(&Home::of_user()), context)?;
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
        Ok(Self { router, targets })
    }
}

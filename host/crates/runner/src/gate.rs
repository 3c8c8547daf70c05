//! What every call to a target passes, whether a step, a probe or a suite makes it.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;
use hookproof_model::{Call, Caller, Input, Location, Outcome, Target, Tool, json};
use hookproof_system::Environment;

pub struct Gate {
    pub target: Arc<dyn Target>,
    pub environment: Arc<Environment>,
    /// If they are set, no other tools are called: the config may not speak for this server.
    pub only_tools: Option<Arc<[String]>>,
}

#[async_trait]
impl Caller for Gate {
    async fn call(&self, input: &Input, deadline: Duration) -> Call {
        if let Input::Tool { name, arguments } = input {
            if self.only_tools.as_ref().is_some_and(|tools| !tools.contains(name)) {
                let why = format!(
                    "`{name}` may write, and a project's config gives no consent for a server that the project \
                     does not define. Read the config, and name it with --config"
                );
                return Call { requests: 0, ..Call::new(Outcome::Lost(why), Duration::ZERO) };
            }
            if let Some(sandbox) = &self.environment.sandbox {
                json::for_each_string(arguments, "", &mut |_, text| sandbox.note_sent(text));
            }
        }
        self.target.call(input, deadline).await
    }
}

#[async_trait]
impl Target for Gate {
    fn name(&self) -> String {
        self.target.name()
    }

    fn about(&self) -> Vec<String> {
        self.target.about()
    }

    async fn list_tools(&self) -> Result<Vec<Tool>> {
        self.target.list_tools().await
    }

    fn start_time(&self) -> Option<Duration> {
        self.target.start_time()
    }

    fn has_resources(&self) -> bool {
        self.target.has_resources()
    }

    async fn revive(&self) -> Result<()> {
        self.target.revive().await
    }

    async fn twin(&self) -> Result<Arc<dyn Target>> {
        Ok(Arc::new(Self {
            target: self.target.twin().await?,
            environment: self.environment.clone(),
            only_tools: self.only_tools.clone(),
        }))
    }

    fn location(&self) -> Location {
        self.target.location()
    }

    async fn close(&self, gently: bool) {
        self.target.close(gently).await;
    }
}

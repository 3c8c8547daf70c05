//! A server for which the config may not speak. Whatever the config names, only its read-only tools are called.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;

use crate::model::{Call, Caller, Input, Location, Outcome, Target, Tool};

pub struct ReadOnly {
    pub target: Arc<dyn Target>,
    pub tools: Arc<[String]>,
}

#[async_trait]
impl Caller for ReadOnly {
    async fn call(&self, input: &Input, deadline: Duration) -> Call {
        match input {
            Input::Tool { name, .. } if !self.tools.contains(name) => {
                let why = format!(
                    "`{name}` may write, and a project's config gives no consent for a server that the project \
                     does not define. Read the config, and name it with --config"
                );
                Call { requests: 0, ..Call::new(Outcome::Lost(why), Duration::ZERO) }
            }
            _ => self.target.call(input, deadline).await,
        }
    }
}

#[async_trait]
impl Target for ReadOnly {
    fn name(&self) -> String {
        self.target.name()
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
        Ok(Arc::new(Self { target: self.target.twin().await?, tools: self.tools.clone() }))
    }

    fn location(&self) -> Location {
        self.target.location()
    }

    async fn close(&self, gently: bool) {
        self.target.close(gently).await;
    }
}

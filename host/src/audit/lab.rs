//! Gets a target ready for one tool, and makes that tool's calls: the trial's, and a suite's experiments.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use async_trait::async_trait;
use futures::future::join_all;
use serde_json::Value;
use tokio::sync::{Mutex, MutexGuard};

use super::watch::{Observer, Watch};
use crate::model::{Call, Experiments, Observation, Refusal, Spread, Target, View};
use crate::state::locate;

pub struct Plan {
    pub tool: String,
    pub deadline: Duration,
    /// Tools to call first, with their arguments.
    pub setup: Vec<(String, Value)>,
    /// Those that the trial may use. The paths in them are watched, and overlaid.
    pub arguments: Vec<Value>,
    pub isolated: bool,
    /// Whether any suite needs the state.
    pub watches: bool,
}

pub struct Lab {
    target: Arc<dyn Target>,
    observer: Arc<Observer>,
    plan: Plan,
    watch: Mutex<Watch>,
}

impl Lab {
    pub async fn open(target: Arc<dyn Target>, observer: Arc<Observer>, plan: Plan) -> Result<Self> {
        let watch = Mutex::new(prepare(&*target, &observer, &plan).await?);
        Ok(Self { target, observer, plan, watch })
    }

    pub fn is_isolated(&self) -> bool {
        self.plan.isolated
    }

    pub async fn watch(&self) -> MutexGuard<'_, Watch> {
        self.watch.lock().await
    }

    pub async fn call(&self, arguments: &Value) -> Call {
        self.target.call(&self.plan.tool, arguments, self.plan.deadline).await
    }

    /// Also waits for the call's late writes, so that they are not blamed on the next tool.
    pub async fn call_and_wait(&self, arguments: &Value) -> Call {
        let call = self.call(arguments).await;
        self.watch().await.since_baseline().await;
        call
    }
}

async fn prepare(target: &dyn Target, observer: &Arc<Observer>, plan: &Plan) -> Result<Watch> {
    let watches = plan.watches && observer.watches(&plan.tool);
    let cwd = (watches || plan.isolated).then(|| target.whereabouts().cwd).flatten();
    let arguments = plan.arguments.iter().chain(plan.setup.iter().map(|(_, arguments)| arguments));
    let paths: Vec<_> = cwd
        .iter()
        .flat_map(|cwd| arguments.clone().flat_map(|arguments| locate::named_in(arguments, cwd)))
        .collect();
    if plan.isolated {
        target.reset(&paths).await?;
    }
    target.revive().await?;
    let mut watch = Watch::begin(observer, &plan.tool, paths, plan.deadline, watches).await;
    for (tool, arguments) in &plan.setup {
        if let Some(complaint) = target.call(tool, arguments, plan.deadline).await.complaint() {
            bail!("the `setup` call of {tool} failed: {complaint}");
        }
    }
    watch.take_baseline(!plan.setup.is_empty()).await;
    Ok(watch)
}

#[async_trait]
impl Experiments for Lab {
    async fn call_together(&self, arguments: Vec<Value>, spread: Spread) -> Result<Vec<Call>, Refusal> {
        self.target.revive().await?;
        let twin = match spread {
            Spread::OneConnection => None,
            Spread::TwoProcesses => Some(self.target.twin().await?),
        };
        let targets = std::iter::once(&self.target).chain(&twin).cycle();
        let calls = join_all(
            arguments
                .iter()
                .zip(targets)
                .map(|(arguments, target)| target.call(&self.plan.tool, arguments, self.plan.deadline)),
        )
        .await;
        if let Some(twin) = twin {
            self.watch().await.since_baseline().await;
            twin.close().await;
        }
        Ok(calls)
    }

    async fn picture(&self) -> Result<Observation, Refusal> {
        Ok(self.watch().await.since_baseline().await)
    }

    async fn reset(&self) -> Result<View, Refusal> {
        if !self.plan.isolated {
            return Err(Refusal::Denied("the state can be reset only under --isolate".into()));
        }
        let fresh = prepare(&*self.target, &self.observer, &self.plan).await?;
        *self.watch().await = fresh;
        Ok(self.target.whereabouts().view)
    }
}

//! The way from a target's description to a target that runs.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use hookproof_model::Target;
use hookproof_system::Environment;

/// Starts one kind of target, as often as the runner asks.
#[async_trait]
pub trait Factory: Send + Sync {
    /// The paths that a sandbox must overlay for it. `None` if it does not run on this machine.
    fn paths(&self) -> Option<Vec<PathBuf>>;

    async fn open(&self, environment: &Arc<Environment>) -> Result<Arc<dyn Target>>;
}

//! What all components of a run share.

use std::sync::{Arc, OnceLock};

use hookproof_config::network;
use hookproof_model::{Context, Refusal};
use hookproof_system::Files;

pub struct Services {
    pub context: Context,
    pub files: Arc<Files>,
    http: OnceLock<Result<reqwest::Client, String>>,
}

impl Services {
    pub fn new(context: &Context) -> Arc<Self> {
        Arc::new(Self { context: context.clone(), files: Files::new(&context.limits), http: OnceLock::new() })
    }

    pub fn http(&self) -> Result<reqwest::Client, Refusal> {
        self.http
            .get_or_init(|| network::client().map_err(|error| format!("{error:#}")))
            .clone()
            .map_err(Refusal::Other)
    }
}

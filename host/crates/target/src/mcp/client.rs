//! What hookproof says of itself to a server, and how it answers the server's requests.

use std::path::PathBuf;

use rmcp::model::{
    ClientCapabilities, ClientConfig, ClientResult, CustomResult, ErrorCode, ErrorData, Implementation,
    ProtocolVersion, ServerNotification, ServerRequest,
};
use rmcp::service::{NotificationContext, RequestContext, RoleClient, Service};
use serde_json::{Value, json};

#[derive(Clone, Default)]
pub struct Client {
    pub roots: Vec<PathBuf>,
    /// The revision to name in `initialize`, if the user has picked one.
    pub revision: Option<ProtocolVersion>,
}

impl Client {
    /// `None` for a request that the client does not serve.
    pub fn answer(&self, method: &str) -> Option<Value> {
        let root = |root: &PathBuf| Some(json!({ "uri": url::Url::from_file_path(root).ok()?.as_str() }));
        match method {
            "ping" => Some(json!({})),
            "elicitation/create" => Some(json!({ "action": "decline" })),
            "roots/list" if !self.roots.is_empty() => {
                Some(json!({ "roots": self.roots.iter().filter_map(root).collect::<Vec<_>>() }))
            }
            _ => None,
        }
    }
}

impl Service<RoleClient> for Client {
    async fn handle_request(
        &self,
        request: ServerRequest,
        _: RequestContext<RoleClient>,
    ) -> Result<ClientResult, ErrorData> {
        let answer =
            self.answer(request.method()).map(|answer| ClientResult::CustomResult(CustomResult::new(answer)));
        answer.ok_or_else(|| ErrorData::new(ErrorCode::METHOD_NOT_FOUND, "Method not found", None))
    }

    async fn handle_notification(
        &self,
        _: ServerNotification,
        _: NotificationContext<RoleClient>,
    ) -> Result<(), ErrorData> {
        Ok(())
    }

    fn get_info(&self) -> ClientConfig {
        let mut declared = json!({ "elicitation": { "form": {}, "url": {} } });
        if !self.roots.is_empty() {
            declared["roots"] = json!({ "listChanged": true });
        }
        let capabilities: ClientCapabilities = serde_json::from_value(declared).unwrap_or_default();
        ClientConfig::new(capabilities, Implementation::new("hookproof", env!("CARGO_PKG_VERSION")))
            .with_protocol_version(self.revision.clone().unwrap_or(ProtocolVersion::LATEST_WITH_INITIALIZE))
    }
}

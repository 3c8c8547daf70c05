//! An MCP server that is its own authorization server. Each refresh token is good for one use.

use std::io::Write;
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use crate::support::*;

#[derive(Default)]
pub struct State {
    /// The number in the tokens that are valid.
    pub generation: usize,
    pub has_expired: bool,
    /// That of the valid token, and the one that a call needs.
    pub scope: String,
    pub needed_scope: String,
    /// The path and the `Authorization` of each request.
    pub requests: Vec<(String, String)>,
}

pub struct Issuer {
    pub origin: String,
    pub url: String,
    pub state: Arc<Mutex<State>>,
}

impl Issuer {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let issuer = Self { url: format!("{origin}/mcp"), origin: origin.clone(), state: Arc::default() };
        let state = issuer.state.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let Ok((head, body)) = read_request(&stream) else { continue };
                let (status, challenge, body) = state.lock().unwrap().answer(&origin, &head, &body);
                let body = if body.is_null() { String::new() } else { body.to_string() };
                let head = format!(
                    "content-type: application/json\r\nconnection: close\r\nwww-authenticate: Bearer {challenge}"
                );
                let _ = write!(
                    stream,
                    "HTTP/1.1 {status} X\r\n{head}\r\ncontent-length: {}\r\n\r\n{body}",
                    body.len()
                );
            }
        });
        issuer
    }
}

impl State {
    fn answer(&mut self, origin: &str, head: &[String], body: &Value) -> (u16, String, Value) {
        let path = head.first().and_then(|line| line.split(' ').nth(1)).unwrap_or_default();
        let sent = head.iter().find_map(|line| line.strip_prefix("authorization: ")).unwrap_or_default();
        self.requests.push((path.into(), sent.into()));
        let at = |path: &str| format!("{origin}{path}");
        let (status, body) = match path {
            "/resource" | "/.well-known/oauth-protected-resource/mcp" => (
                200,
                json!({ "resource": at("/mcp"), "authorization_servers": [origin], "scopes_supported": ["read"] }),
            ),
            "/.well-known/oauth-authorization-server" => (
                200,
                json!({
                    "issuer": origin, "authorization_endpoint": at("/authorize"), "token_endpoint": at("/token"),
                    "registration_endpoint": at("/register"), "response_types_supported": ["code"],
                    "code_challenge_methods_supported": ["S256"],
                }),
            ),
            "/register" => {
                (201, json!({ "client_id": "registered", "redirect_uris": body["redirect_uris"] }))
            }
            "/token" => self.token(body.as_str().unwrap_or_default()),
            "/mcp" | "/other"
                if self.has_expired || sent != format!("Bearer access-{}-made-up", self.generation) =>
            {
                return (
                    401,
                    format!(r#"error="invalid_token", resource_metadata="{}""#, at("/resource")),
                    Value::Null,
                );
            }
            "/mcp" if body["method"] == "tools/call" && !self.scope.contains(&self.needed_scope) => {
                return (
                    403,
                    format!(r#"error="insufficient_scope", scope="{}""#, self.needed_scope),
                    Value::Null,
                );
            }
            "/mcp" => reply(body, sent),
            _ => (404, Value::Null),
        };
        (status, String::new(), body)
    }

    fn token(&mut self, form: &str) -> (u16, Value) {
        let field = |name: &str| {
            url::form_urlencoded::parse(form.as_bytes())
                .find(|(key, _)| key == name)
                .map(|(_, value)| value.into_owned())
        };
        match field("code") {
            // The test's browser hands back the scope as the code.
            Some(code) if field("code_verifier").is_some() => self.scope = code.replace("code for ", ""),
            _ if field("refresh_token") == Some(format!("refresh-{}-made-up", self.generation)) => {}
            _ => return (400, json!({ "error": "invalid_grant" })),
        }
        (self.generation, self.has_expired) = (self.generation + 1, false);
        let [access, refresh] =
            ["access", "refresh"].map(|kind| format!("{kind}-{}-made-up", self.generation));
        (
            200,
            json!({ "access_token": access, "refresh_token": refresh, "token_type": "Bearer", "expires_in": 3600, "scope": self.scope }),
        )
    }
}

/// Its one tool echoes the token.
fn reply(message: &Value, authorization: &str) -> (u16, Value) {
    let result = match message["method"].as_str() {
        _ if message.get("id").is_none() => return (202, Value::Null),
        Some("initialize") => {
            json!({ "protocolVersion": "2025-06-18", "capabilities": { "tools": {} }, "serverInfo": { "name": "s", "version": "1" } })
        }
        Some("tools/list") => json!({ "tools": [reader("echo", Value::Null)] }),
        Some("tools/call") => {
            json!({ "content": [{ "type": "text", "text": format!("{authorization} {}", message["id"]) }] })
        }
        _ => {
            return (
                200,
                json!({ "jsonrpc": "2.0", "id": message["id"], "error": { "code": -32601, "message": "no" } }),
            );
        }
    };
    (200, json!({ "jsonrpc": "2.0", "id": message["id"], "result": result }))
}

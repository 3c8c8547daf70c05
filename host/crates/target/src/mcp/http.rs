//! The HTTP client under rmcp's streamable HTTP transport. All that it receives passes the tap.

use std::collections::HashMap;
use std::sync::Arc;

use bytes::Bytes;
use futures::StreamExt;
use futures::stream::BoxStream;
use hookproof_model::{Limit, Outcome};
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode};
use reqwest::Response;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::{
    SseError, StreamableHttpClient, StreamableHttpClientTransportConfig, StreamableHttpError,
    StreamableHttpPostResponse,
};
use serde_json::json;
use sse_stream::Sse;

use super::events::Unread;
use super::response;
use super::tap::Tap;
use super::web::Web;

const SESSION: HeaderName = HeaderName::from_static("mcp-session-id");

type Headers = HashMap<HeaderName, HeaderValue>;
type Events = BoxStream<'static, Result<Sse, SseError>>;
type Error = StreamableHttpError<std::io::Error>;

#[derive(Clone)]
pub struct TappedClient {
    web: Arc<Web>,
    tap: Arc<Tap>,
}

pub fn transport(web: &Arc<Web>, tap: &Arc<Tap>) -> StreamableHttpClientTransport<TappedClient> {
    let mut config = StreamableHttpClientTransportConfig::with_uri(web.home.as_str());
    // rmcp would send the call again, and the evidence would not show it.
    config.reinit_on_expired_session = false;
    StreamableHttpClientTransport::with_client(TappedClient { web: web.clone(), tap: tap.clone() }, config)
}

impl TappedClient {
    fn longest(&self) -> usize {
        self.tap.context.limits.bytes(Limit::MessageMiB)
    }

    async fn send(
        &self,
        method: Method,
        session: Option<&str>,
        headers: Headers,
        body: Vec<u8>,
    ) -> Result<Response, Outcome> {
        let mut headers: HeaderMap = headers.into_iter().collect();
        let accepted =
            if method == Method::GET { "text/event-stream" } else { "application/json, text/event-stream" };
        headers.insert(ACCEPT, HeaderValue::from_static(accepted));
        if method == Method::POST {
            headers.append(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        }
        headers.extend(session.and_then(|session| Some((SESSION, session.try_into().ok()?))));
        self.web.send(method, self.web.endpoint(), headers, Bytes::from(body)).await
    }

    async fn unread(&self, why: Unread) -> Outcome {
        match why {
            Unread::TooLarge => Outcome::Lost(self.tap.too_large()),
            Unread::Broke(why) => self.web.dropped(&why).await,
        }
    }

    /// The answer in a response that is no stream.
    async fn whole_answer(
        &self,
        response: Response,
        had_session: bool,
    ) -> Result<ServerJsonRpcMessage, Outcome> {
        let (status, headers) = (response.status(), response.headers().clone());
        let body = match response::body(response, self.longest()).await {
            Ok(body) => body,
            Err(why) => return Err(self.unread(why).await),
        };
        if status == StatusCode::NOT_FOUND && had_session {
            self.tap.mark_broken("the session expired");
            return Err(Outcome::Lost("the session expired (HTTP 404)".into()));
        }
        // Newer servers give a JSON-RPC error a status of its own. These statuses are not the tool's doing.
        let may_hold_answer = status.is_success() || matches!(status.as_u16(), 400 | 404 | 422);
        let is_json = body.trim_ascii_start().starts_with(b"{") || status.is_success();
        let has_id = status.is_success()
            || serde_json::from_slice::<serde_json::Value>(&body).is_ok_and(|error| error["id"].is_number());
        let answer = (may_hold_answer && is_json && has_id)
            .then(|| self.tap.incoming(body.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&body)).pop());
        answer.flatten().ok_or_else(|| {
            if status.is_success() {
                Outcome::Lost(format!("HTTP {status}, with no JSON-RPC reply to the request in its body"))
            } else {
                self.web.outcome_of(status, &headers, &body)
            }
        })
    }

    /// Reads a stream to its end in a task of its own, so that the connection can be used again.
    /// `request` is the one whose answer the stream should hold.
    fn pump(&self, response: Response, request: Option<i64>) -> Events {
        let (mut relay, events) = futures::channel::mpsc::unbounded();
        let this = self.clone();
        tokio::spawn(async move {
            let as_event = |message| Ok(Sse::default().data(json!(message).to_string()));
            let mut stream = response::events(response, this.longest());
            let mut resumable = false;
            let ending = loop {
                match stream.next().await {
                    Some(Ok(event)) => {
                        if event.id.is_some() || event.retry.is_some() {
                            resumable |= event.id.is_some();
                            let _ = relay.start_send(Ok(Sse { event: None, data: None, ..event.clone() }));
                        }
                        let is_message = event.event.as_deref().is_none_or(|name| name == "message");
                        let data = if is_message { event.data } else { None };
                        for message in this.tap.incoming(data.unwrap_or_default().as_bytes()) {
                            let _ = relay.start_send(as_event(message));
                        }
                    }
                    Some(Err(why)) => break why,
                    None => break Unread::Broke("the event stream ended".into()),
                }
            };
            // After an event with an id, rmcp asks for the rest of the stream, which repeats no call.
            if let Some(id) = request
                .filter(|id| this.tap.is_pending(*id) && (!resumable || matches!(ending, Unread::TooLarge)))
            {
                let stand_in = this.tap.fail(id, this.unread(ending).await);
                if let Some(message) = stand_in {
                    let _ = relay.start_send(as_event(message));
                }
            }
        });
        events.boxed()
    }
}

impl StreamableHttpClient for TappedClient {
    type Error = std::io::Error;

    async fn post_message(
        &self,
        _: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<StreamableHttpPostResponse, Error> {
        let (body, request) = self.tap.outgoing(&message);
        let response = self.send(Method::POST, session.as_deref(), headers, body).await;
        let new_session = response
            .as_ref()
            .ok()
            .and_then(|response| Some(response.headers().get(SESSION)?.to_str().ok()?.to_owned()));
        let answer = match (response, request) {
            (Ok(response), _) if response.status().is_success() && response::is_event_stream(&response) => {
                let events = self.pump(response, request);
                return Ok(request.map_or(StreamableHttpPostResponse::Accepted, |_| {
                    StreamableHttpPostResponse::Sse(events, new_session)
                }));
            }
            (Ok(response), Some(id)) => self
                .whole_answer(response, session.is_some())
                .await
                .map_or_else(|outcome| self.tap.fail(id, outcome), Some),
            (Err(outcome), Some(id)) => self.tap.fail(id, outcome),
            (Ok(response), None) => response::body(response, self.longest()).await.ok().and(None),
            (Err(_), None) => None,
        };
        Ok(answer.map_or(StreamableHttpPostResponse::Accepted, |answer| {
            StreamableHttpPostResponse::Json(answer, new_session)
        }))
    }

    async fn delete_session(
        &self,
        _: Arc<str>,
        session: Arc<str>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<(), Error> {
        // A courtesy; the server will expire the session anyway.
        let _ = self.send(Method::DELETE, Some(&session), headers, Vec::new()).await;
        Ok(())
    }

    async fn get_stream(
        &self,
        _: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        _: Option<String>,
        mut headers: Headers,
    ) -> Result<Events, Error> {
        headers.extend(
            last_event.and_then(|id| Some((HeaderName::from_static("last-event-id"), id.try_into().ok()?))),
        );
        match self.send(Method::GET, session.as_deref(), headers, Vec::new()).await {
            Ok(response) if response.status().is_success() && response::is_event_stream(&response) => {
                Ok(self.pump(response, None))
            }
            _ => Err(StreamableHttpError::ServerDoesNotSupportSse),
        }
    }
}

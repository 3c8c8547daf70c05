//! The HTTP+SSE transport of revision 2024-11-05, for which rmcp has no client: answers come on
//! one long GET, and requests go to the address that its first event names.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use bytes::Bytes;
use futures::StreamExt;
use hookproof_model::{Call, Limit, Outcome};
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method};
use url::Url;

use super::events::Unread;
use super::pipe::{Outgoing, Pipe};
use super::response;
use super::tap::Tap;
use super::web::Web;

pub async fn transport(web: &Arc<Web>, tap: &Arc<Tap>) -> Result<Pipe> {
    let accept = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static("text/event-stream"))]);
    let response = web.send(Method::GET, web.home.clone(), accept, Bytes::new()).await;
    let response = response.map_err(|outcome| {
        anyhow!(Call::new(outcome, std::time::Duration::ZERO).error_text().unwrap_or_default())
    })?;
    if !response.status().is_success() {
        bail!(web.refusal(response.status(), response.headers(), &[]));
    }
    if !response::is_event_stream(&response) {
        bail!("the URL serves no event stream");
    }
    let base = response.url().clone();
    let mut events = response::events(response, tap.context.limits.bytes(Limit::MessageMiB));
    let first =
        events.next().await.and_then(Result::ok).filter(|event| event.event.as_deref() == Some("endpoint"));
    let inbox =
        base.join(first.and_then(|event| event.data).context("the event stream names no endpoint")?.trim())?;
    if inbox.origin() != base.origin() {
        bail!(
            "the event stream names an endpoint at another origin, {}",
            inbox.origin().ascii_serialization()
        );
    }

    let (pipe, mut to_send, received) = Pipe::new(tap);
    let web = web.clone();
    let tap = tap.clone();
    tokio::spawn(async move {
        let mut posts = futures::stream::FuturesUnordered::new();
        let ending = loop {
            let messages = tokio::select! {
                outgoing = to_send.recv() => match outgoing {
                    // A notification must arrive before the request that follows it.
                    Some(notification @ (_, None)) => post(&web, &tap, &inbox, notification).await.into_iter().collect(),
                    Some(request) => {
                        posts.push(post(&web, &tap, &inbox, request));
                        continue;
                    }
                    None => return,
                },
                Some(refused) = posts.next() => refused.into_iter().collect(),
                event = events.next() => match event {
                    Some(Ok(event)) => tap.incoming(event.data.unwrap_or_default().as_bytes()),
                    Some(Err(Unread::TooLarge)) => break Outcome::Lost(tap.too_large()),
                    Some(Err(Unread::Broke(why))) => break web.dropped(&why).await,
                    None => break web.dropped("the event stream ended").await,
                },
            };
            for message in messages {
                let _ = received.send(message).await;
            }
        };
        tap.mark_broken("the event stream ended");
        tap.fail_all(ending);
    });
    Ok(pipe)
}

/// Returns the stand-in for a request that was refused.
async fn post(
    web: &Web,
    tap: &Tap,
    inbox: &Url,
    (body, request): Outgoing,
) -> Option<rmcp::model::ServerJsonRpcMessage> {
    let json = HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
    if let Some(id) = request {
        tap.restart_clock(id);
    }
    let outcome = match web.send(Method::POST, inbox.clone(), json, body.into()).await {
        Ok(response) => {
            let (status, headers) = (response.status(), response.headers().clone());
            let body = response::body(response, 1 << 16).await.unwrap_or_default();
            (!status.is_success()).then(|| web.outcome_of(status, &headers, &body))?
        }
        Err(outcome) => outcome,
    };
    tap.fail(request?, outcome)
}

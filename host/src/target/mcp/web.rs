//! What both HTTP transports share: requests with the user's headers, redirects, and event streams.

use parking_lot::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;
use bytes::Bytes;
use futures::{Stream, StreamExt, TryStreamExt};
use http::{HeaderMap, Method, StatusCode};
use reqwest::Response;
use sse_stream::Sse;
use tokio::time::Instant;
use url::Url;

use crate::config::network;
use crate::model::Outcome;
use crate::target::lines::{Line, Lines};

const REDIRECTS: usize = 5;
/// The longest `Retry-After` that is waited out before the next call.
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

pub struct Web {
    client: reqwest::Client,
    /// The URL that the user gave. Only its origin gets `headers`.
    pub home: Url,
    headers: HeaderMap,
    /// Where `home` redirects to, so that no call pays for the detour.
    endpoint: Mutex<Url>,
    pub is_established: AtomicBool,
    not_before: Mutex<Instant>,
    last_failure: Mutex<Option<Failure>>,
}

#[derive(Clone, Copy)]
enum Failure {
    Certificate,
    Connection,
    Status(StatusCode),
}

impl Web {
    pub fn new(url: &Url, headers: HeaderMap) -> Result<Self> {
        let (endpoint, not_before) = (Mutex::new(url.clone()), Mutex::new(Instant::now()));
        Ok(Self {
            client: network::client()?,
            home: url.clone(),
            headers,
            endpoint,
            is_established: AtomicBool::new(false),
            not_before,
            last_failure: Mutex::default(),
        })
    }

    pub fn endpoint(&self) -> Url {
        self.endpoint.lock().clone()
    }

    /// Waits as long as the server last asked for. This is outside any timed call.
    pub async fn respect_retry_after(&self) {
        let not_before = *self.not_before.lock();
        if not_before > Instant::now() {
            tokio::time::sleep_until(not_before).await;
        }
    }

    /// Sends one request. The error is how a call that it carried has ended.
    pub async fn send(
        &self,
        method: Method,
        mut url: Url,
        own_headers: HeaderMap,
        body: Bytes,
    ) -> Result<Response, Outcome> {
        for _ in 0..=REDIRECTS {
            let users_headers =
                if url.origin() == self.home.origin() { self.headers.clone() } else { HeaderMap::new() };
            let request = self
                .client
                .request(method.clone(), url.clone())
                .headers(users_headers)
                .headers(own_headers.clone());
            let response = match request.body(body.clone()).send().await {
                Ok(response) => response,
                Err(error) if error.is_connect() => {
                    let why = network::explain(error);
                    let is_of_certificate = why.contains("certificate") || why.contains("UnknownIssuer");
                    *self.last_failure.lock() =
                        Some(if is_of_certificate { Failure::Certificate } else { Failure::Connection });
                    return Err(Outcome::Lost(format!("cannot connect: {why}")));
                }
                Err(error) => return Err(self.dropped(&network::explain(error)).await),
            };
            let Some(next) = network::redirect_target(response.url(), &response) else { return Ok(response) };
            // Later requests carry the session and the tool's arguments.
            let may_leave = !self.is_established.load(Ordering::Relaxed)
                && (next.scheme() == "https" || url.scheme() == "http");
            if next.origin() != url.origin() && !may_leave {
                return Err(Outcome::Lost(format!(
                    "the server redirects to another origin, {}",
                    next.origin().ascii_serialization()
                )));
            }
            let mut endpoint = self.endpoint.lock();
            if *endpoint == url && method == Method::POST {
                endpoint.clone_from(&next);
            }
            url = next;
        }
        Err(Outcome::Lost(format!("the server redirects more than {REDIRECTS} times")))
    }

    /// Tells a server that died from a connection that only broke.
    pub async fn dropped(&self, why: &str) -> Outcome {
        tokio::time::sleep(Duration::from_millis(100)).await;
        let knock = self
            .client
            .request(Method::OPTIONS, self.endpoint())
            .timeout(Duration::from_secs(1))
            .send()
            .await;
        match knock {
            Err(error) if error.is_connect() && !error.is_timeout() => {
                Outcome::Died("the connection broke, and the server takes no new one".into())
            }
            _ => Outcome::Lost(format!("the connection broke before the reply: {why}")),
        }
    }

    /// The next step after a failed handshake, and whether trying another era is pointless.
    pub fn help(&self) -> (&'static str, bool) {
        let help = match self.last_failure.lock().take() {
            Some(Failure::Status(status)) if matches!(status.as_u16(), 401 | 403) => {
                "pass a token with -H 'Authorization: Bearer TOKEN', or under `server.headers` in the config. hookproof starts no sign-in, and sends no header on to another origin"
            }
            Some(Failure::Status(status)) if matches!(status.as_u16(), 429 | 502..=504) => {
                "the server is busy or down; try again later"
            }
            Some(Failure::Certificate) => {
                "for a private authority, name its PEM file in NODE_EXTRA_CA_CERTS or SSL_CERT_FILE"
            }
            Some(Failure::Connection) => {
                "check that the server is running, and the URL. HTTPS_PROXY, HTTP_PROXY and NO_PROXY apply"
            }
            _ => return ("check the URL's path, which often ends in /mcp or /sse", false),
        };
        (help, true)
    }

    /// Words for a status that is no success.
    pub fn refusal(&self, status: StatusCode, headers: &HeaderMap, body: &[u8]) -> String {
        *self.last_failure.lock() = Some(Failure::Status(status));
        let asked =
            headers.get(http::header::RETRY_AFTER).and_then(|seconds| seconds.to_str().ok()?.parse().ok());
        if let Some(pause) = asked.map(Duration::from_secs).filter(|pause| *pause <= LONGEST_PAUSE) {
            *self.not_before.lock() = Instant::now() + pause;
        }
        let body = String::from_utf8_lossy(body);
        let words = body
            .lines()
            .next()
            .map(str::trim)
            .filter(|words| !words.is_empty() && words.len() < 300 && !words.starts_with('<'));
        format!("HTTP {status}{}", words.map(|words| format!(": {}", words)).unwrap_or_default())
    }
}

pub enum Unread {
    TooLarge,
    Broke(String),
}

pub async fn body(response: Response, longest: usize) -> Result<Vec<u8>, Unread> {
    network::body(response, longest)
        .await
        .map_err(|error| Unread::Broke(network::explain(error)))?
        .ok_or(Unread::TooLarge)
}

pub fn is_event_stream(response: &Response) -> bool {
    let kind = response.headers().get(http::header::CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
    kind.is_some_and(|kind| kind.to_lowercase().starts_with("text/event-stream"))
}

/// The events of a response. They go through the reader that stdio uses, for its cap and its
/// tolerance of bytes that are not UTF-8.
pub fn events(response: Response, longest: usize) -> impl Stream<Item = Result<Sse, Unread>> + Send + Unpin {
    let reader = tokio_util::io::StreamReader::new(
        response.bytes_stream().map_err(|error| std::io::Error::other(network::explain(error))),
    );
    let last_blank_line = futures::stream::iter([Ok(Line::Whole(bytes::BytesMut::new()))]);
    let mut event = Sse::default();
    Lines::of(reader, longest).chain(last_blank_line).filter_map(move |line| {
        std::future::ready(match line {
            Err(error) => Some(Err(Unread::Broke(error.to_string()))),
            Ok(Line::TooLong) => Some(Err(Unread::TooLarge)),
            Ok(Line::Whole(line)) if line.is_empty() => {
                (event != Sse::default()).then(|| Ok(std::mem::take(&mut event)))
            }
            Ok(Line::Whole(line)) => {
                add_field(&mut event, &String::from_utf8_lossy(&line));
                event.data.as_ref().filter(|data| data.len() > longest).map(|_| Err(Unread::TooLarge))
            }
        })
    })
}

fn add_field(event: &mut Sse, line: &str) {
    let (field, value) = line.split_once(':').unwrap_or((line, ""));
    let value = value.strip_prefix(' ').unwrap_or(value);
    match (field, &mut event.data) {
        ("data", Some(data)) => data.extend(["\n", value]),
        ("data", None) => event.data = Some(value.into()),
        ("event", _) => event.event = Some(value.into()),
        ("id", _) => event.id = Some(value.into()),
        ("retry", _) => event.retry = value.parse().ok(),
        _ => {}
    }
}

//! What both HTTP transports share: requests with the user's headers and token, and their redirects.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;
use bytes::Bytes;
use hookproof_config::network;
use hookproof_model::Outcome;
use http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use http::{HeaderMap, Method, StatusCode};
use parking_lot::Mutex;
use reqwest::Response;
use rmcp::transport::auth::WWWAuthenticateParams;
use tokio::time::Instant;
use url::Url;

use crate::oauth::Bearer;

const REDIRECTS: usize = 5;
/// The longest `Retry-After` that is waited out before the next call.
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

pub struct Web {
    client: reqwest::Client,
    /// The URL that the user gave. Only its origin gets `headers`.
    pub home: Url,
    headers: HeaderMap,
    /// `None` if the user sends an `Authorization` of their own, or no token is wanted.
    bearer: Option<Bearer>,
    /// The `WWW-Authenticate` of the last 401, which may be empty.
    pub challenge: Mutex<Option<String>>,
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
    pub fn new(url: &Url, headers: HeaderMap, bearer: Option<Bearer>) -> Result<Self> {
        let endpoint = Mutex::new(url.clone());
        let not_before = Mutex::new(Instant::now());
        Ok(Self {
            client: network::client()?,
            home: url.clone(),
            headers,
            bearer,
            challenge: Mutex::default(),
            endpoint,
            is_established: AtomicBool::new(false),
            not_before,
            last_failure: Mutex::default(),
        })
    }

    pub fn endpoint(&self) -> Url {
        self.endpoint.lock().clone()
    }

    /// Waits as long as the server last asked for, and renews a token that is due. This is outside any timed call.
    pub async fn get_ready(&self) {
        if let Some(bearer) = &self.bearer {
            bearer.renew_if_expiring().await;
        }
        let not_before = *self.not_before.lock();
        if not_before > Instant::now() {
            tokio::time::sleep_until(not_before).await;
        }
    }

    /// Sends one request. The error is how a call that it carried has ended. A 401 says that nothing was
    /// done, so then it is sent once more with a new token.
    pub async fn send(
        &self,
        method: Method,
        url: Url,
        own_headers: HeaderMap,
        body: Bytes,
    ) -> Result<Response, Outcome> {
        let token = self.bearer.as_ref().and_then(Bearer::token);
        let mut response = self.follow(&method, url.clone(), &own_headers, &body).await?;
        let Some(bearer) = self.bearer.as_ref() else { return Ok(response) };
        if response.url().origin() != self.home.origin() {
            return Ok(response);
        }
        if response.status() == StatusCode::UNAUTHORIZED
            && bearer.renew(token, challenge_in(response.headers())).await
        {
            response = self.follow(&method, url, &own_headers, &body).await?;
        }
        if response.status().is_client_error()
            && let Some(challenge) = challenge_in(response.headers())
        {
            bearer.note_refusal(challenge).await.map_err(|error| {
                Outcome::Unauthorized(format!("HTTP {}, and {error:#}", response.status()))
            })?;
        }
        Ok(response)
    }

    fn users_headers(&self) -> HeaderMap {
        let mut headers = self.headers.clone();
        let token = self.bearer.as_ref().and_then(Bearer::token);
        headers.extend(
            token.and_then(|token| Some((AUTHORIZATION, format!("Bearer {token}").try_into().ok()?))),
        );
        headers
    }

    async fn follow(
        &self,
        method: &Method,
        mut url: Url,
        own_headers: &HeaderMap,
        body: &Bytes,
    ) -> Result<Response, Outcome> {
        for _ in 0..=REDIRECTS {
            let users_headers =
                if url.origin() == self.home.origin() { self.users_headers() } else { HeaderMap::new() };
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
    pub fn help(&self) -> (String, bool) {
        let help = match self.last_failure.lock().take() {
            Some(Failure::Status(status)) if matches!(status.as_u16(), 401 | 403) => {
                return (self.way_in(), true);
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
            _ => return ("check the URL's path, which often ends in /mcp or /sse".into(), false),
        };
        (help.into(), true)
    }

    /// The next step after a 401 or a 403.
    fn way_in(&self) -> String {
        let place = format!("{}{}", self.home.origin().ascii_serialization(), self.home.path());
        let advice = self.bearer.as_ref().and_then(Bearer::advice);
        match self.home.query() {
            _ if self.endpoint().origin() != self.home.origin() => "it redirects to another origin, which gets no token; name that URL".into(),
            _ if self.headers.contains_key(AUTHORIZATION) => format!("correct the `Authorization` header, or remove it and run `hookproof login {place}`"),
            _ if advice.is_some() => advice.unwrap_or_default().into(),
            Some(_) => "run `hookproof login` with the server's name or its whole URL, or give it a token in `headers`".into(),
            None => format!("run `hookproof login {place}`, or give the server a token in `headers`"),
        }
    }

    /// Words for a status that is no success.
    pub fn outcome_of(&self, status: StatusCode, headers: &HeaderMap, body: &[u8]) -> Outcome {
        let why = self.refusal(status, headers, body);
        if matches!(status.as_u16(), 401 | 403) { Outcome::Unauthorized(why) } else { Outcome::Lost(why) }
    }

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
        if matches!(status.as_u16(), 401 | 403) {
            let challenge = challenge_in(headers).unwrap_or_default();
            *self.challenge.lock() = Some(challenge.into());
            let WWWAuthenticateParams { error, error_description, scope, .. } =
                WWWAuthenticateParams::parse(challenge, &self.home);
            let needed = match scope {
                Some(scope) if status == StatusCode::FORBIDDEN => {
                    Some(format!("it needs the scope `{scope}`"))
                }
                _ => None,
            };
            let cause = Vec::from_iter(
                [error_description.or(error).or(words.map(String::from)), needed].into_iter().flatten(),
            )
            .join("; ");
            let next_step = self
                .is_established
                .load(Ordering::Relaxed)
                .then(|| format!(". To get in, {}", self.way_in()));
            if !cause.is_empty() || next_step.is_some() {
                return format!(
                    "HTTP {status}{}{cause}{}",
                    if cause.is_empty() { "" } else { ": " },
                    next_step.unwrap_or_default()
                );
            }
        }
        format!("HTTP {status}{}", words.map(|words| format!(": {}", words)).unwrap_or_default())
    }
}

fn challenge_in(headers: &HeaderMap) -> Option<&str> {
    let all = headers.get_all(WWW_AUTHENTICATE).into_iter().filter_map(|value| value.to_str().ok());
    all.max_by_key(|challenge| challenge.to_lowercase().starts_with("bearer"))
}

//! One live connection to a server.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use hookproof_model::{Call, Outcome, json};
use parking_lot::Mutex;
use rmcp::model::{ClientRequest, CustomRequest, RequestId};
use rmcp::service::{PeerRequestOptions, RunningService};
use rmcp::{Peer, RoleClient};
use serde_json::Value;
use tokio::time::{sleep, timeout};

use super::client::Client;
use super::tap::Tap;
use crate::process::Process;

/// How long a server gets to show that it is not stuck, and to follow a stray answer with the right one.
const PATIENCE: Duration = Duration::from_secs(1);

pub struct Link {
    service: Mutex<Option<RunningService<RoleClient, Client>>>,
    peer: Peer<RoleClient>,
    pub tap: Arc<Tap>,
    pub process: Option<Process>,
    /// From the start to the end of the handshake.
    pub start_time: Duration,
    /// Whether a call timed out, and the server has not answered since.
    suspect: AtomicBool,
}

impl Link {
    pub fn new(
        service: RunningService<RoleClient, Client>,
        tap: Arc<Tap>,
        process: Option<Process>,
        start_time: Duration,
    ) -> Self {
        Self {
            peer: service.peer().clone(),
            service: Mutex::new(Some(service)),
            tap,
            process,
            start_time,
            suspect: AtomicBool::new(false),
        }
    }

    /// The server's answer to the handshake.
    pub fn greeting(&self) -> Value {
        match self.tap.greeting() {
            Some(Outcome::Replied { raw, .. }) => json::parse(&raw).unwrap_or_default(),
            _ => Value::Null,
        }
    }

    /// Sends a request once. After `deadline` it is cancelled.
    pub async fn request(&self, method: &str, params: Value, deadline: Duration) -> Call {
        let started = Instant::now();
        let mut stray = self.tap.stray.subscribe();
        let request = ClientRequest::CustomRequest(CustomRequest::new(method, Some(params)));
        let Ok(mut handle) =
            self.peer.send_request_with_option(request, PeerRequestOptions::no_options()).await
        else {
            return Call::new(self.ending().await, started.elapsed());
        };
        let id = match handle.id {
            RequestId::Number(id) => id,
            RequestId::String(_) => -1,
        };
        let only_a_stray_answer = async {
            let _ = stray.changed().await;
            sleep(PATIENCE).await;
            stray.borrow().clone()
        };
        let given_up = tokio::select! {
            biased;
            _ = &mut handle.rx => None,
            why = only_a_stray_answer => Some(Outcome::Lost(why)),
            () = sleep(deadline) => Some(Outcome::TimedOut),
        };
        if let Some(call) = self.tap.take(id) {
            return call;
        }
        let outcome = match given_up {
            Some(outcome) => {
                self.tap.fail(id, outcome.clone());
                self.suspect.store(true, Ordering::Relaxed);
                let _ = timeout(PATIENCE, handle.cancel(Some("the deadline passed".into()))).await;
                outcome
            }
            None => self.ending().await,
        };
        self.tap.fail(id, outcome.clone());
        self.tap.take(id).unwrap_or_else(|| Call::new(outcome, started.elapsed()))
    }

    /// Why rmcp gave up on a request that the tap saw no answer to.
    async fn ending(&self) -> Outcome {
        self.tap.mark_broken("the connection closed");
        let Some(process) = &self.process else {
            return Outcome::Lost("the connection closed before the reply".into());
        };
        let how = timeout(PATIENCE, process.ended())
            .await
            .map_or("closed its stdin or stdout".into(), |status| format!("exited ({status})"));
        let words = process.stderr_tail();
        Outcome::Died(if words.is_empty() {
            format!("the server {how}")
        } else {
            format!("the server {how}. Its last words on stderr:\n{words}")
        })
    }

    pub async fn is_usable(&self) -> bool {
        if self.tap.broken().is_none() && self.suspect.swap(false, Ordering::Relaxed) {
            // Any answer will do, so this also serves a revision that has no `ping`.
            if !self.request("ping", serde_json::json!({}), PATIENCE).await.was_answered() {
                self.tap.mark_broken("the server is stuck");
            }
        }
        self.tap.broken().is_none()
    }

    /// `gently` gives a server time to save its state.
    pub async fn close(&self, gently: bool) {
        self.tap.mark_broken("the connection was closed");
        // This closes the server's stdin, or ends the HTTP session.
        let service = self.service.lock().take();
        if let Some(mut service) = service {
            let _ = timeout(PATIENCE, service.close()).await;
        }
        match &self.process {
            Some(process) if gently => process.stop().await,
            Some(process) => process.kill().await,
            None => {}
        }
    }
}

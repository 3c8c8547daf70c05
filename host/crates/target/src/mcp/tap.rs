//! Sits between the wire and rmcp. It keeps each answer's raw bytes and timing as evidence, and
//! hands rmcp only a stand-in, so that nothing a server sends can make rmcp drop it or hang.

use std::collections::HashMap;
use std::time::Instant;

use hookproof_claude::wire::{self, Framing};
use hookproof_model::text::clip;
use hookproof_model::{Call, Context, Limit, Outcome, Rejection};
use parking_lot::{Mutex, MutexGuard};
use rmcp::model::{
    ClientJsonRpcMessage, CustomRequest, ErrorCode, ErrorData, RequestId, ServerJsonRpcMessage,
    ServerRequest, ServerResult,
};
use serde_json::{Value, json};
use tokio::sync::watch;

use super::answer::{self, Asked};
use super::frame::{self, Envelope};

/// The id of the question whether the server knows `server/discover`.
pub const ERA_QUESTION_ID: &str = "hookproof-era";

struct Pending {
    asked: Asked,
    sent: Instant,
    asked_person: bool,
}

#[derive(Default)]
struct Requests {
    pending: HashMap<i64, Pending>,
    answered: HashMap<i64, Call>,
    last_id: i64,
    /// The answer to the handshake.
    greeting: Option<Outcome>,
    /// Why Claude Code would not take that answer.
    handshake_rejection: Option<Rejection>,
    is_modern: bool,
    /// Why the connection can serve no more calls.
    broken: Option<String>,
}

pub struct Tap {
    pub context: Context,
    requests: Mutex<Requests>,
    /// Describes the latest answer that belongs to no request.
    pub stray: watch::Sender<String>,
    /// `None` until it has answered the question about its era.
    pub speaks_discover: watch::Sender<Option<bool>>,
}

impl Tap {
    pub fn new(context: &Context) -> Self {
        Self {
            context: context.clone(),
            requests: Mutex::default(),
            stray: watch::Sender::default(),
            speaks_discover: watch::Sender::default(),
        }
    }

    fn requests(&self) -> MutexGuard<'_, Requests> {
        self.requests.lock()
    }

    pub fn mention(&self, what: &str) {
        self.context.console.warn(&format!("the server {what}"));
    }

    /// The bytes to send, and the id if it is a request. Its clock starts now.
    pub fn outgoing(&self, message: &ClientJsonRpcMessage) -> (Vec<u8>, Option<i64>) {
        let mut message = json!(message);
        // A hook's call asks for no progress, and a server may work differently if asked.
        if let Some(Value::Object(params)) = message.get_mut("params")
            && let Some(Value::Object(meta)) = params.get_mut("_meta")
            && meta.remove("progressToken").is_some()
            && meta.is_empty()
        {
            params.remove("_meta");
        }
        let bytes = serde_json::to_vec(&message).unwrap_or_default();
        let request = message["id"].as_i64().zip(message["method"].as_str());
        if let Some((id, method)) = request {
            let mut requests = self.requests();
            requests.last_id = requests.last_id.max(id);
            requests
                .pending
                .insert(id, Pending { asked: Asked::by(method), sent: Instant::now(), asked_person: false });
        }
        (bytes, request.map(|(id, _)| id))
    }

    /// For a request that is about to be written. Its time in hookproof's own queue is not the server's.
    pub fn restart_clock(&self, id: i64) {
        if let Some(pending) = self.requests().pending.get_mut(&id) {
            pending.sent = Instant::now();
        }
    }

    /// Takes in one line, body or event, and returns what rmcp should see of it.
    pub fn incoming(&self, bytes: &[u8]) -> Vec<ServerJsonRpcMessage> {
        let arrived = Instant::now();
        let decoded = str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Into::into);
        let text = hookproof_model::surrogates::without_lone_surrogates(&decoded);
        let mut frame = frame::split(&text);
        if !frame.messages.is_empty() && text.as_bytes() != bytes {
            self.mention("sent invalid Unicode, which is read as U+FFFD");
        }
        let repaired = frame.messages.is_empty().then(|| frame::without_non_numbers(&text)).flatten();
        if let Some(repaired) = &repaired {
            frame = frame::split(repaired);
        }
        if frame.messages.is_empty() && frame::is_broken_reply(&text) {
            return self.fail_all(Outcome::Lost("the reply is not valid JSON".into()));
        }
        if frame.has_other_text {
            self.mention("writes text that is not JSON-RPC between its messages; logs belong on stderr");
        }
        let lead = frame.lead.map(|lead| clip(&self.context.console.secrets().masked(lead), 80).into_owned());
        let sort = |message: &Envelope| {
            let framing =
                Framing { members: &message.members, is_in_a_batch: frame.is_batch, beside: lead.as_deref() };
            match message.method {
                Some(_) => self.request_from_server(message),
                None => self.answer(message, wire::of_framing(&framing), repaired.is_some(), arrived),
            }
        };
        frame.messages.iter().filter_map(sort).collect()
    }

    /// Notifications end here: none of them bears on a verdict, and a flood must cost little.
    fn request_from_server(&self, message: &Envelope) -> Option<ServerJsonRpcMessage> {
        let id: RequestId = serde_json::from_str(message.id?.get()).ok()?;
        let method = message.method.as_deref()?;
        match method {
            "elicitation/create" => {
                for pending in self.requests().pending.values_mut() {
                    pending.asked_person = true;
                }
            }
            // The server logs what it was sent.
            "initialize" | "server/discover" | "tools/list" | "tools/call" | "resources/list"
            | "resources/read" => return None,
            _ => {}
        }
        // Without its parameters, so that it gets an answer even if they are malformed.
        Some(ServerJsonRpcMessage::request(
            ServerRequest::CustomRequest(CustomRequest::new(method, None)),
            id,
        ))
    }

    fn answer(
        &self,
        message: &Envelope,
        rejection: Option<Rejection>,
        had_non_numbers: bool,
        arrived: Instant,
    ) -> Option<ServerJsonRpcMessage> {
        if message.id.is_some_and(|id| id.get().contains(ERA_QUESTION_ID)) {
            self.speaks_discover.send_replace(Some(
                message.result.is_some_and(|result| result.get().contains("supportedVersions")),
            ));
            return None;
        }
        let id = message.numeric_id();
        let Some((id, asked)) = id.and_then(|id| Some((id, self.requests().pending.get(&id)?.asked))) else {
            if id.is_some_and(|id| (0..=self.requests().last_id).contains(&id)) {
                self.mention("answered a request twice, or after it was cancelled; that answer is ignored");
            } else {
                self.mention("sent an answer whose id matches no request");
                let error = message.error.map(|error| format!(" ({})", error.get())).unwrap_or_default();
                self.stray.send_replace(format!(
                    "the server answered with the id {}, which matches no request{error}",
                    message.id.map_or("null", |id| id.get())
                ));
            }
            return None;
        };
        if had_non_numbers && asked != Asked::Call {
            self.mention(
                "sent NaN or Infinity, which JSON does not have; Claude Code would not read that message",
            );
        }
        let outcome = answer::outcome(message, asked, had_non_numbers, &self.context.limits);
        let stand_in = self.settle(id, outcome, rejection, arrived)?;
        // rmcp tries again with a revision that this error lists.
        if asked == Asked::Discover
            && let Some(error) = message.error
            && let Ok(error) = serde_json::from_str::<ErrorData>(error.get())
            && error.code == ErrorCode::UNSUPPORTED_PROTOCOL_VERSION
        {
            return Some(ServerJsonRpcMessage::error(error, Some(RequestId::Number(id))));
        }
        Some(stand_in)
    }

    fn settle(
        &self,
        id: i64,
        outcome: Outcome,
        rejection: Option<Rejection>,
        at: Instant,
    ) -> Option<ServerJsonRpcMessage> {
        let mut requests = self.requests();
        let pending = requests.pending.remove(&id)?;
        let stand_in = match &outcome {
            Outcome::Replied { raw, .. } => answer::stand_in(pending.asked, raw),
            _ => None,
        };
        let rejection = rejection.or_else(|| answer::rejection(&outcome, pending.asked, requests.is_modern));
        if matches!(pending.asked, Asked::Initialize | Asked::Discover) {
            requests.is_modern = pending.asked == Asked::Discover;
            (requests.greeting, requests.handshake_rejection) = (Some(outcome), rejection);
        } else {
            let rejection = requests.handshake_rejection.clone().or(rejection).map(Box::new);
            let call = Call::new(outcome, at.saturating_duration_since(pending.sent));
            requests.answered.insert(id, Call { asked_person: pending.asked_person, rejection, ..call });
        }
        let id = RequestId::Number(id);
        Some(match stand_in {
            Some(result) => ServerJsonRpcMessage::response(result, id),
            None if pending.asked == Asked::Call => {
                ServerJsonRpcMessage::response(ServerResult::empty(()), id)
            }
            None => {
                ServerJsonRpcMessage::error(ErrorData::internal_error("no usable answer", None), Some(id))
            }
        })
    }

    /// Ends a request that is still waiting.
    pub fn fail(&self, id: i64, outcome: Outcome) -> Option<ServerJsonRpcMessage> {
        self.settle(id, outcome, None, Instant::now())
    }

    pub fn fail_all(&self, outcome: Outcome) -> Vec<ServerJsonRpcMessage> {
        let ids: Vec<i64> = self.requests().pending.keys().copied().collect();
        ids.into_iter().filter_map(|id| self.fail(id, outcome.clone())).collect()
    }

    pub fn is_pending(&self, id: i64) -> bool {
        self.requests().pending.contains_key(&id)
    }

    /// The record of a request that has ended.
    pub fn take(&self, id: i64) -> Option<Call> {
        self.requests().answered.remove(&id)
    }

    pub fn greeting(&self) -> Option<Outcome> {
        self.requests().greeting.clone()
    }

    pub fn too_large(&self) -> String {
        format!("a message from the server is over {}", self.context.limits.describe(Limit::MessageMiB))
    }

    pub fn mark_broken(&self, why: &str) {
        self.requests().broken.get_or_insert_with(|| why.into());
    }

    pub fn broken(&self) -> Option<String> {
        self.requests().broken.clone()
    }
}

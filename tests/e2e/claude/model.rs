//! A mock of the Messages API on loopback. It asks for some tool calls once, and then only talks.

use std::io::{self, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use crate::support::*;

/// The same as in hookproof's sample events, so that rendered inputs can be compared.
const REPLY: &str = "The README says how to build and test the project.";

#[derive(Default)]
struct Conversation {
    pending_calls: Vec<Value>,
    requests: Vec<Value>,
}

pub struct Model {
    pub url: String,
    conversation: Arc<Mutex<Conversation>>,
}

impl Model {
    /// Each call has a `name` and an `input`.
    pub fn start(calls: &[Value]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let conversation =
            Arc::new(Mutex::new(Conversation { pending_calls: calls.to_vec(), ..Conversation::default() }));
        let shared = conversation.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let conversation = shared.clone();
                thread::spawn(move || serve(&stream, &conversation));
            }
        });
        Self { url, conversation }
    }

    /// The bodies of the requests for a turn.
    pub fn requests(&self) -> Vec<Value> {
        self.conversation.lock().unwrap().requests.clone()
    }
}

fn serve(mut stream: &TcpStream, conversation: &Mutex<Conversation>) -> io::Result<()> {
    let (_, request) = read_request(stream)?;
    let (status, body) = if request["stream"] == true {
        ("200 OK", conversation.lock().unwrap().answer(request))
    } else {
        ("404 Not Found", String::new())
    };
    let headers =
        format!("content-type: text/event-stream\r\ncontent-length: {}\r\nconnection: close", body.len());
    stream.write_all(format!("HTTP/1.1 {status}\r\n{headers}\r\n\r\n{body}").as_bytes())
}

impl Conversation {
    fn answer(&mut self, request: Value) -> String {
        // A request without tools is one of the client's own errands, such as a title.
        let is_turn = request["tools"].get(0).is_some();
        let calls = if is_turn { std::mem::take(&mut self.pending_calls) } else { Vec::new() };
        let message = json!({
            "id": format!("msg_{}", self.requests.len()), "type": "message", "role": "assistant",
            "model": request["model"], "content": [], "usage": { "input_tokens": 1, "output_tokens": 1 },
        });
        self.requests.extend(is_turn.then_some(request));

        let mut events = event("message_start", json!({ "message": message }));
        for (index, call) in calls.iter().enumerate() {
            let id = format!("toolu_{index}");
            let start = json!({ "type": "tool_use", "id": id, "name": call["name"], "input": {} });
            events += &block(
                index,
                start,
                json!({ "type": "input_json_delta", "partial_json": call["input"].to_string() }),
            );
        }
        if calls.is_empty() {
            events += &block(
                0,
                json!({ "type": "text", "text": "" }),
                json!({ "type": "text_delta", "text": REPLY }),
            );
        }
        let reason = if calls.is_empty() { "end_turn" } else { "tool_use" };
        events += &event(
            "message_delta",
            json!({ "delta": { "stop_reason": reason }, "usage": { "output_tokens": 1 } }),
        );
        events + &event("message_stop", json!({}))
    }
}

fn block(index: usize, start: Value, delta: Value) -> String {
    [
        event("content_block_start", json!({ "index": index, "content_block": start })),
        event("content_block_delta", json!({ "index": index, "delta": delta })),
        event("content_block_stop", json!({ "index": index })),
    ]
    .concat()
}

fn event(kind: &str, members: Value) -> String {
    format!("event: {kind}\ndata: {}\n\n", json!({ "type": kind }).with(members))
}

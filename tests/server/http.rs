//! Streamable HTTP and the old HTTP+SSE transport, on a free loopback port.
//!
//! | Key of the script | Means |
//! |---|---|
//! | `token` | the bearer token without which a request gets 401 |
//! | `status` | the status that every request gets |
//! | `redirect` | where `/mcp` redirects to |
//! | `sessions`, `streams` | hand out a session id; reply with an event stream |
//! | `tls` | `{"certificate", "key"}`, both PEM |
//!
//! `GET /memory` shows what the `remember` step kept.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::Mutex;
use std::sync::mpsc::{Sender, channel};

use serde_json::{Map, Value, json};

use crate::protocol::{self, Reply};
use crate::script::Script;
use crate::{Result, stdio, steps, tls};

/// The old transport's one stream of replies.
static EVENTS: Mutex<Option<Sender<Vec<u8>>>> = Mutex::new(None);

const STREAM_HEAD: &[u8] = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n";

struct Request {
    method: String,
    target: String,
    /// By their names in lower case.
    headers: Value,
    body: Vec<u8>,
}

pub fn serve(script: &'static Script) -> Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let tls = tls::config(&script["tls"])?;
    let scheme = if tls.is_some() { "https" } else { "http" };
    let path = if script["transport"] == "sse" { "sse" } else { "mcp" };
    stdio::write(format!("{scheme}://{}/{path}\n", listener.local_addr()?).as_bytes())?;

    for (number, socket) in listener.incoming().enumerate() {
        let (socket, tls) = (socket?, tls.clone());
        socket.set_nodelay(true)?;
        std::thread::spawn(move || match tls {
            Some(config) => converse(script, number, tls::accept(config, socket)?),
            None => converse(script, number, socket),
        });
    }
    Ok(())
}

fn converse(script: &'static Script, connection: usize, socket: impl Read + Write) -> Result<()> {
    let mut reader = BufReader::new(socket);
    loop {
        let request = read_request(&mut reader)?;
        let body = serde_json::from_slice::<Value>(&request.body).unwrap_or_default();
        script.log(json!({ "http": {
            "connection": connection, "method": request.method, "target": request.target,
            "headers": request.headers, "body": body,
        } }));
        route(script, &request, &body, reader.get_mut())?;
    }
}

fn read_request(reader: &mut impl BufRead) -> Result<Request> {
    let mut lines = reader.by_ref().lines();
    let first = lines.next().ok_or("the client hung up")??;
    let mut words = first.split(' ').map(String::from);
    let mut headers = Map::new();
    for line in lines {
        let line = line?;
        let Some((name, value)) = line.split_once(':') else { break };
        headers.insert(name.to_lowercase(), value.trim().into());
    }
    let headers = Value::Object(headers);
    let mut body = vec![0; headers["content-length"].as_str().unwrap_or("0").parse()?];
    reader.read_exact(&mut body)?;
    let (method, target) = words.next().zip(words.next()).ok_or("no request line")?;
    Ok(Request { method, target, headers, body })
}

/// An error closes the connection.
fn route(script: &'static Script, request: &Request, message: &Value, out: &mut impl Write) -> Result<()> {
    let is_old_transport = script["transport"] == "sse";
    let lacks_token = |token: &str| request.headers["authorization"] != format!("Bearer {token}");
    if script["token"].as_str().is_some_and(lacks_token) {
        return respond(out, 401, &json!({ "WWW-Authenticate": "Bearer" }), b"");
    }
    if let Some(status) = script["status"].as_u64() {
        return respond(out, status, &Value::Null, b"");
    }
    match (request.method.as_str(), request.target.as_str()) {
        (_, "/mcp") if script["redirect"].is_string() => {
            respond(out, 307, &json!({ "Location": script["redirect"] }), b"")
        }
        ("GET", "/memory") => {
            let body = json!(steps::remembered()).to_string();
            respond(out, 200, &json!({ "Content-Type": "application/json" }), body.as_bytes())
        }
        ("GET", "/sse") if is_old_transport => stream_replies(out),
        ("POST", "/inbox") if is_old_transport => {
            if let Some(Reply::Message(reply)) = protocol::answer(script, message) {
                EVENTS
                    .lock()
                    .expect("no thread panicked")
                    .as_ref()
                    .ok_or("no stream is open")?
                    .send(reply)?;
            }
            respond(out, 202, &Value::Null, b"")
        }
        ("POST", _) if !is_old_transport => answer_in_place(script, message, out),
        _ => respond(out, 405, &Value::Null, b""),
    }
}

fn answer_in_place(script: &'static Script, message: &Value, out: &mut impl Write) -> Result<()> {
    match protocol::answer(script, message) {
        None => respond(out, 202, &Value::Null, b""),
        Some(Reply::Http(http)) if http == "drop" => {
            out.write_all(&[STREAM_HEAD, b": working\n\n"].concat())?;
            Err("dropped as scripted".into())
        }
        Some(Reply::Http(http)) => {
            respond(out, http["status"].as_u64().unwrap_or(500), &http["headers"], b"")
        }
        Some(Reply::Message(reply)) => {
            let (kind, body) = match script["streams"] == true {
                true => ("text/event-stream", event(&reply)),
                false => ("application/json", reply),
            };
            let mut headers = json!({ "Content-Type": kind });
            if script["sessions"] == true && message["method"] == "initialize" {
                headers["Mcp-Session-Id"] = jiff::Timestamp::now().as_nanosecond().to_string().into();
            }
            respond(out, 200, &headers, &body)
        }
    }
}

fn stream_replies(out: &mut impl Write) -> Result<()> {
    let (sender, replies) = channel();
    *EVENTS.lock().expect("no thread panicked") = Some(sender);
    out.write_all(&[STREAM_HEAD, b"event: endpoint\ndata: /inbox\n\n"].concat())?;
    for reply in replies {
        out.write_all(&event(&reply))?;
    }
    Err("a newer stream took over".into())
}

fn event(message: &[u8]) -> Vec<u8> {
    [b"event: message\ndata: ", message, b"\n\n"].concat()
}

fn respond(out: &mut impl Write, status: u64, headers: &Value, body: &[u8]) -> Result<()> {
    let mut head = format!("HTTP/1.1 {status} \r\nContent-Length: {}\r\n", body.len());
    for (name, value) in headers.as_object().into_iter().flatten() {
        head += &format!("{name}: {}\r\n", value.as_str().unwrap_or_default());
    }
    out.write_all(&[head.as_bytes(), b"\r\n", body].concat())?;
    Ok(out.flush()?)
}

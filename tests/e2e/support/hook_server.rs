//! A server on loopback for `http` hooks.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

use serde_json::Value;

/// The lines of the head, and the body: as JSON, or else as a string.
pub fn read_request(stream: &TcpStream) -> io::Result<(Vec<String>, Value)> {
    let mut reader = BufReader::new(stream);
    let head =
        Vec::from_iter(reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()));
    let length = head
        .iter()
        .filter_map(|line| line.to_lowercase().strip_prefix("content-length:")?.trim().parse().ok())
        .max();
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;
    Ok((head, serde_json::from_slice(&body).unwrap_or_else(|_| String::from_utf8_lossy(&body).into())))
}

/// Returns its URL. `answer` gets a request's head and event, and gives the status and the body.
pub fn serve_hooks(answer: impl Fn(&[String], &Value) -> (u16, String) + Send + Sync + 'static) -> String {
    let (listener, answer) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(answer));
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let answer = answer.clone();
            thread::spawn(move || {
                let (head, event) = read_request(&stream)?;
                let (status, body) = answer(&head, &event);
                write!(
                    stream,
                    "HTTP/1.1 {status} X\r\ncontent-length: {}\r\nconnection: close\r\n\r\n{body}",
                    body.len()
                )
            });
        }
    });
    url
}

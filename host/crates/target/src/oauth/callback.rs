//! Waits on loopback for the browser to come back from the authorization server.

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use url::Url;

const LONGEST_HEAD: u64 = 64 << 10;

pub fn parameter(url: &Url, name: &str) -> Option<String> {
    url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into())
}

/// The first request for `redirect` that has this `state`. Any page may send others, and a browser
/// opens connections that it never uses.
pub async fn wait(listener: &TcpListener, redirect: &Url, state: &str) -> std::io::Result<Url> {
    let mut open = FuturesUnordered::new();
    loop {
        tokio::select! {
            accepted = listener.accept() => open.push(answer(accepted?.0, redirect, state)),
            Some(Some(url)) = open.next() => return Ok(url),
        }
    }
}

async fn answer(mut stream: TcpStream, redirect: &Url, state: &str) -> Option<Url> {
    let mut lines = BufReader::new((&mut stream).take(LONGEST_HEAD)).lines();
    let first = lines.next_line().await.ok()??;
    while !lines.next_line().await.ok()??.is_empty() {}
    let url = first.strip_prefix("GET ").and_then(|rest| redirect.join(rest.split(' ').next()?).ok());
    let url =
        url.filter(|url| url.path() == redirect.path() && parameter(url, "state").as_deref() == Some(state));
    let (status, words) = match url {
        Some(_) => ("200 OK", "You can close this page. The result is in the terminal.\n"),
        None => ("400 Bad Request", "This is not the sign-in that hookproof is waiting for.\n"),
    };
    let head = format!(
        "HTTP/1.1 {status}\r\nContent-Type: text/plain\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
        words.len()
    );
    // The code is good even if the browser has gone.
    let _ = stream.write_all((head + words).as_bytes()).await;
    url
}

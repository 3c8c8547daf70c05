//! The host's end of the line to the driver mod. A mod can only fetch, so the driver posts what it
//! has to say, and an empty post waits for its next job.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::{mpsc, oneshot};

use super::answer::{Done, Use};

/// The client gives up on a fetch after 30 s.
const LONGEST_WAIT: Duration = Duration::from_secs(20);

/// One running client's driver.
pub struct Driver {
    pub hello: Value,
    jobs: mpsc::UnboundedSender<Value>,
}

#[derive(Deserialize)]
struct Message {
    client: String,
    hello: Option<Value>,
    done: Option<Done>,
    late: Option<Use>,
}

#[derive(Default)]
struct Desk {
    queues: HashMap<String, Arc<tokio::sync::Mutex<mpsc::UnboundedReceiver<Value>>>>,
    waiting: HashMap<u64, oneshot::Sender<Done>>,
    last_id: u64,
    written: Vec<PathBuf>,
}

pub struct Bridge {
    desk: Mutex<Desk>,
    arrivals: (mpsc::UnboundedSender<Driver>, tokio::sync::Mutex<mpsc::UnboundedReceiver<Driver>>),
    /// Only a request for this path is heard.
    secret: String,
    longest_message: usize,
}

/// Stops listening when it is dropped.
pub struct Listening(tokio::task::JoinHandle<()>);

impl Drop for Listening {
    fn drop(&mut self) {
        self.0.abort();
    }
}

impl Bridge {
    pub fn new(longest_message: usize) -> Arc<Self> {
        use std::hash::BuildHasher;
        let (arrive, arrived) = mpsc::unbounded_channel();
        let secret = format!("{:016x}", std::hash::RandomState::new().hash_one(0));
        Arc::new(Self { desk: Mutex::default(), arrivals: (arrive, arrived.into()), secret, longest_message })
    }

    fn desk(&self) -> MutexGuard<'_, Desk> {
        self.desk.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns the driver's `DOOR`. A socket file also reaches into a sandbox with no network,
    /// which sees `folder` at `seen_as`.
    #[cfg_attr(not(unix), expect(unused_variables))]
    pub fn listen(self: &Arc<Self>, folder: &Path, seen_as: &Path) -> Result<(Value, Listening)> {
        #[cfg(unix)]
        let (listener, door) = {
            let _ = std::fs::remove_file(folder.join("socket"));
            let door = json!({ "url": format!("http://localhost/{}", self.secret), "socketPath": seen_as.join("socket") });
            (tokio::net::UnixListener::bind(folder.join("socket"))?, door)
        };
        #[cfg(not(unix))]
        let (listener, door) = {
            let listener = std::net::TcpListener::bind("127.0.0.1:0")?;
            listener.set_nonblocking(true)?;
            let door = json!({ "url": format!("http://{}/{}", listener.local_addr()?, self.secret) });
            (tokio::net::TcpListener::from_std(listener)?, door)
        };
        let bridge = self.clone();
        let accepting = tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(bridge.clone().serve(stream));
            }
        });
        Ok((door, Listening(accepting)))
    }

    /// One request on each connection, and only as much HTTP as the client's `fetch` needs.
    async fn serve(self: Arc<Self>, stream: impl AsyncRead + AsyncWrite + Unpin) -> Option<()> {
        let mut stream = BufReader::new(stream).take(self.longest_message as u64);
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            stream.read_line(&mut head).await.ok().filter(|length| *length > 0)?;
        }
        let head =
            Some(head.to_lowercase()).filter(|head| head.starts_with(&format!("post /{} ", self.secret)))?;
        let length: u64 =
            head.lines().find_map(|line| line.strip_prefix("content-length:")?.trim().parse().ok())?;
        let mut body = Vec::new();
        (&mut stream).take(length).read_to_end(&mut body).await.ok()?;
        let text = String::from_utf8_lossy(&body);
        let job = self
            .hear(serde_json::from_str(&crate::target::mcp::without_lone_surrogates(&text)).ok()?)
            .await
            .map(|job| job.to_string())
            .unwrap_or_default();
        let response =
            format!("HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{job}", job.len());
        stream.into_inner().write_all(response.as_bytes()).await.ok()
    }

    async fn hear(&self, message: Message) -> Option<Value> {
        let queue = {
            let mut desk = self.desk();
            let uses = message.done.iter().flat_map(|done| &done.uses).chain(&message.late);
            for path in uses.flat_map(|used| &used.paths) {
                if !desk.written.contains(path) {
                    desk.written.push(path.clone());
                }
            }
            match message {
                Message { hello: Some(hello), client, .. } => {
                    let (jobs, queue) = mpsc::unbounded_channel();
                    desk.queues.insert(client, Arc::new(queue.into()));
                    return self.arrivals.0.send(Driver { hello, jobs }).ok().and(None);
                }
                Message { done: Some(done), .. } => {
                    return desk.waiting.remove(&done.id)?.send(done).ok().and(None);
                }
                Message { late: Some(_), .. } => return None,
                Message { client, .. } => desk.queues.get(&client)?.clone(),
            }
        };
        tokio::time::timeout(LONGEST_WAIT, async { queue.lock().await.recv().await }).await.ok().flatten()
    }

    /// The next driver that says hello.
    pub async fn arrival(&self) -> Option<Driver> {
        self.arrivals.1.lock().await.recv().await
    }

    pub async fn call(&self, driver: &Driver, tool: &str, arguments: &Value) -> Option<Done> {
        let (finish, finished) = oneshot::channel();
        let id = {
            let mut desk = self.desk();
            desk.last_id += 1;
            let id = desk.last_id;
            desk.waiting.insert(id, finish);
            id
        };
        driver.jobs.send(json!({ "id": id, "tool": tool, "arguments": arguments })).ok()?;
        finished.await.ok()
    }

    /// Every path that the mod has written to through `$.fs`.
    pub fn written(&self) -> Vec<PathBuf> {
        self.desk().written.clone()
    }
}

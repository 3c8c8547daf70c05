//! The host's end of the line to the driver mod. A mod can only fetch, so the driver posts what it
//! has to say, and an empty post waits for its next job.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use hyper_util::rt::TokioIo;
use parking_lot::{Mutex, MutexGuard};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite};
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
struct Queues {
    queues: HashMap<String, Arc<tokio::sync::Mutex<mpsc::UnboundedReceiver<Value>>>>,
    waiting: HashMap<u64, oneshot::Sender<Done>>,
    last_id: u64,
    written: Vec<PathBuf>,
}

pub struct Bridge {
    state: Mutex<Queues>,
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
        Arc::new(Self {
            state: Mutex::default(),
            arrivals: (arrive, arrived.into()),
            secret,
            longest_message,
        })
    }

    fn state(&self) -> MutexGuard<'_, Queues> {
        self.state.lock()
    }

    /// Returns the driver's `BRIDGE`. A socket file also reaches into a sandbox with no network,
    /// which sees `folder` at `seen_as`.
    #[cfg_attr(not(unix), expect(unused_variables))]
    pub fn listen(self: &Arc<Self>, folder: &Path, seen_as: &Path) -> Result<(Value, Listening)> {
        #[cfg(unix)]
        let (listener, address) = {
            let _ = std::fs::remove_file(folder.join("socket"));
            let address = json!({ "url": format!("http://localhost/{}", self.secret), "socketPath": seen_as.join("socket") });
            (tokio::net::UnixListener::bind(folder.join("socket"))?, address)
        };
        #[cfg(not(unix))]
        let (listener, address) = {
            let listener = std::net::TcpListener::bind("127.0.0.1:0")?;
            listener.set_nonblocking(true)?;
            let address = json!({ "url": format!("http://{}/{}", listener.local_addr()?, self.secret) });
            (tokio::net::TcpListener::from_std(listener)?, address)
        };
        let bridge = self.clone();
        let accepting = tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(bridge.clone().serve(stream));
            }
        });
        Ok((address, Listening(accepting)))
    }

    async fn serve(self: Arc<Self>, stream: impl AsyncRead + AsyncWrite + Unpin) -> hyper::Result<()> {
        let service = hyper::service::service_fn(|request| self.answer(request));
        hyper::server::conn::http1::Builder::new()
            .keep_alive(false)
            .serve_connection(TokioIo::new(stream), service)
            .await
    }

    /// An error closes the connection.
    async fn answer(
        &self,
        request: http::Request<Incoming>,
    ) -> Result<http::Response<String>, Box<dyn std::error::Error + Send + Sync>> {
        if request.uri().path().strip_prefix('/') != Some(&self.secret) {
            return Err("the request is not the driver's".into());
        }
        let body = Limited::new(request.into_body(), self.longest_message).collect().await?.to_bytes();
        let message = serde_json::from_str(&hookproof_model::surrogates::without_lone_surrogates(
            &String::from_utf8_lossy(&body),
        ))?;
        Ok(http::Response::new(self.hear(message).await.map(|job| job.to_string()).unwrap_or_default()))
    }

    async fn hear(&self, message: Message) -> Option<Value> {
        let queue = {
            let mut state = self.state();
            let uses = message.done.iter().flat_map(|done| &done.uses).chain(&message.late);
            for path in uses.flat_map(|used| &used.paths) {
                if !state.written.contains(path) {
                    state.written.push(path.clone());
                }
            }
            match message {
                Message { hello: Some(hello), client, .. } => {
                    let (jobs, queue) = mpsc::unbounded_channel();
                    state.queues.insert(client, Arc::new(queue.into()));
                    return self.arrivals.0.send(Driver { hello, jobs }).ok().and(None);
                }
                Message { done: Some(done), .. } => {
                    return state.waiting.remove(&done.id)?.send(done).ok().and(None);
                }
                Message { late: Some(_), .. } => return None,
                Message { client, .. } => state.queues.get(&client)?.clone(),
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
            let mut state = self.state();
            state.last_id += 1;
            let id = state.last_id;
            state.waiting.insert(id, finish);
            id
        };
        driver.jobs.send(json!({ "id": id, "tool": tool, "arguments": arguments })).ok()?;
        finished.await.ok()
    }

    /// Every path that the mod has written to through `$.fs`.
    pub fn written(&self) -> Vec<PathBuf> {
        self.state().written.clone()
    }
}

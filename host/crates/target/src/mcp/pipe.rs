//! rmcp's transport for a pair of queues. Stdio and the old HTTP+SSE transport each fill and drain
//! them in tasks of their own, so a server that stops reading blocks nobody.

use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use hookproof_model::{Limit, Outcome};
use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ProtocolVersion, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use serde_json::json;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::sync::mpsc;

use super::tap::{ERA_QUESTION_ID, Tap};
use crate::lines::{Line, Lines};

/// A message's bytes, and its id if it is a request.
pub type Outgoing = (Vec<u8>, Option<i64>);

pub struct Pipe {
    tap: Arc<Tap>,
    outgoing: mpsc::UnboundedSender<Outgoing>,
    incoming: mpsc::Receiver<ServerJsonRpcMessage>,
}

impl Pipe {
    /// The pipe, with the far ends of its queues.
    pub fn new(
        tap: &Arc<Tap>,
    ) -> (Self, mpsc::UnboundedReceiver<Outgoing>, mpsc::Sender<ServerJsonRpcMessage>) {
        let (outgoing, to_send) = mpsc::unbounded_channel();
        let (received, incoming) = mpsc::channel(64);
        (Self { tap: tap.clone(), outgoing, incoming }, to_send, received)
    }

    /// One message a line. `ended` resolves when the server is gone, which its stdout does not
    /// show while a child of its own holds that open.
    pub fn over_stdio(
        tap: &Arc<Tap>,
        mut stdin: impl AsyncWrite + Send + Unpin + 'static,
        stdout: impl AsyncRead + Send + Unpin + 'static,
        ended: impl Future + Send + 'static,
    ) -> Self {
        let (pipe, mut to_send, received) = Self::new(tap);
        let timing = tap.clone();
        tokio::spawn(async move {
            let mut waited_for_server = false;
            while let Some((mut line, id)) = to_send.recv().await {
                line.push(b'\n');
                if !waited_for_server && let Some(id) = id {
                    timing.restart_clock(id);
                }
                if stdin.write_all(&line).await.is_err() {
                    break;
                }
                waited_for_server = !to_send.is_empty();
            }
        });
        let tap = tap.clone();
        tokio::spawn(async move {
            let last_lines_read = async {
                ended.await;
                tokio::time::sleep(Duration::from_millis(50)).await;
            };
            tokio::select! {
                () = read_lines(stdout, &tap, &received) => {}
                () = last_lines_read => {}
            }
            tap.mark_broken("the server is gone");
        });
        pipe
    }

    /// Asks `server/discover`, before rmcp has the pipe. `None` if the server is gone first.
    pub async fn speaks_discover(&mut self) -> Option<bool> {
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": ProtocolVersion::LATEST,
            "io.modelcontextprotocol/clientInfo": { "name": "hookproof", "version": env!("CARGO_PKG_VERSION") },
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        let question = json!({ "jsonrpc": "2.0", "id": ERA_QUESTION_ID, "method": "server/discover", "params": { "_meta": meta } });
        self.outgoing.send((question.to_string().into(), None)).ok()?;
        let mut answer = self.tap.speaks_discover.subscribe();
        let mut stray = self.tap.stray.subscribe();
        tokio::select! {
            biased;
            answer = answer.wait_for(Option::is_some) => *answer.ok()?,
            // A refusal may come with no id.
            _ = stray.changed() => Some(false),
            () = async { while self.incoming.recv().await.is_some() {} } => None,
        }
    }
}

async fn read_lines(
    stdout: impl AsyncRead + Unpin,
    tap: &Tap,
    received: &mpsc::Sender<ServerJsonRpcMessage>,
) {
    let mut lines = Lines::of(stdout, tap.context.limits.bytes(Limit::MessageMiB));
    while let Some(Ok(line)) = lines.next().await {
        let messages = match line {
            Line::Whole(bytes) => tap.incoming(&bytes),
            // The line may never end, so the server has to be started again.
            Line::TooLong => {
                tap.mark_broken(&tap.too_large());
                tap.fail_all(Outcome::Lost(tap.too_large()))
            }
        };
        for message in messages {
            // Once rmcp is gone the lines are still read, so that the server can exit.
            let _ = received.send(message).await;
        }
    }
}

impl Transport<RoleClient> for Pipe {
    type Error = std::io::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = std::io::Result<()>> + Send + 'static {
        let sent = self.outgoing.send(self.tap.outgoing(&message));
        std::future::ready(sent.map_err(|_| std::io::ErrorKind::BrokenPipe.into()))
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        self.incoming.recv().await
    }

    async fn close(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

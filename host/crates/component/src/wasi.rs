//! WASI 0.2 for guests that have it: an empty context, plus their grants.

use std::collections::HashSet;
use std::net::SocketAddr;
use std::sync::Arc;

use hookproof_model::{Limit, Refusal, View};
use hookproof_system::{net, resolve};
use http_body_util::BodyExt;
use parking_lot::Mutex;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamResult};
use wasmtime_wasi::sockets::SocketAddrUse;
use wasmtime_wasi::{FsPerms, ResourceTable, WasiCtx, WasiCtxView};
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody, WasiHttpCtx, WasiHttpCtxView, WasiHttpHooks};

use super::grants::permit_url;
use super::limits::Printed;
use super::prepared::Prepared;

/// How many files, streams and the like a guest may hold open. They live outside its memory cap.
const HANDLES: usize = 4096;

pub struct Wasi {
    context: WasiCtx,
    table: ResourceTable,
    http: WasiHttpCtx,
    gate: HttpGate,
    /// The addresses to which a socket may connect.
    pub allowed: Arc<Mutex<HashSet<SocketAddr>>>,
}

impl Wasi {
    pub fn new(component: &Arc<Prepared>, view: &View, stdout: &Printed, stderr: &Printed) -> Self {
        let grants = &component.grants;
        let mut builder = WasiCtx::builder();
        builder.stdout(stdout.clone()).stderr(stderr.clone());
        // The functions in `sockets` decide first. Should they be bypassed, nothing is allowed.
        let allowed: Arc<Mutex<HashSet<SocketAddr>>> = Arc::default();
        let known = allowed.clone();
        builder.allow_tcp(true).allow_udp(false).allow_ip_name_lookup(!grants.tcp.is_empty());
        builder.socket_addr_check(move |address, usage| {
            Box::pin(std::future::ready(match usage {
                SocketAddrUse::TcpConnect => known.lock().contains(&address),
                SocketAddrUse::TcpBind => address.port() == 0,
                _ => false,
            }))
        });
        for (name, value) in grants.env.iter().filter_map(|name| Some((name, std::env::var(name).ok()?))) {
            builder.env(name, value);
        }
        for folder in &grants.read {
            let real = resolve(view, folder).map(|real| view.locate(&real));
            if real.is_none_or(|real| {
                builder.preopened_dir(real, folder.to_string_lossy(), FsPerms::ReadOnly).is_err()
            }) {
                let name = &component.name;
                let folder = folder.display();
                component
                    .services
                    .context
                    .console
                    .warn(&format!("{name} is granted {folder}, which is not a folder that can be opened"));
            }
        }
        let mut table = ResourceTable::new();
        table.set_max_capacity(HANDLES);
        let gate = HttpGate { component: component.clone(), view: view.clone(), refusal: None };
        Self { context: builder.build(), table, http: WasiHttpCtx::new(), gate, allowed }
    }

    /// Why a request was refused. WASI gives the guest only a code.
    pub fn refusal(&self) -> Option<&str> {
        self.gate.refusal.as_deref()
    }

    pub fn refuse(&mut self, why: &Refusal) {
        self.gate.refusal = Some(why.to_string());
    }

    pub fn view(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.context, table: &mut self.table }
    }

    pub fn http_view(&mut self) -> WasiHttpCtxView<'_> {
        WasiHttpCtxView { hooks: &mut self.gate, table: &mut self.table, ctx: &mut self.http }
    }
}

/// Passes each `wasi:http` request through the `http` grant. The guest follows redirects itself,
/// so each hop comes by here.
struct HttpGate {
    component: Arc<Prepared>,
    view: View,
    refusal: Option<String>,
}

type Done = Box<dyn Future<Output = Result<(), Error>> + Send>;

impl WasiHttpHooks for HttpGate {
    fn send_request(
        &mut self,
        request: http::Request<WasiBody>,
        _: Option<RequestOptions>,
        _: Done,
    ) -> Box<dyn Future<Output = Result<(http::Response<WasiBody>, Done), Error>> + Send> {
        let allowed = permit_url(&self.component.grants, &request.uri().to_string())
            .and_then(|url| Ok((url, self.component.services.http()?)));
        self.refusal = allowed.as_ref().err().map(ToString::to_string).or(self.refusal.take());
        let most = self.component.services.context.limits.bytes(Limit::ComponentOutputMiB);
        let view = self.view.clone();
        Box::new(async move {
            let (url, client) = allowed.map_err(|_| Error::HttpRequestDenied)?;
            let url = net::reroute(&view, url).await.map_err(|_| Error::ConnectionRefused)?;
            let (head, body) = request.into_parts();
            let body = http_body_util::Limited::new(body, most)
                .collect()
                .await
                .map_err(|_| Error::HttpRequestBodySize(None))?;
            let sent =
                client.request(head.method, url).headers(head.headers).body(body.to_bytes()).send().await;
            let response: http::Response<reqwest::Body> = sent.map_err(|_| Error::ConnectionRefused)?.into();
            let response = response.map(|body| body.map_err(|_| Error::ConnectionTerminated).boxed_unsync());
            Ok((response, Box::new(std::future::ready(Ok(()))) as Done))
        })
    }
}

impl IsTerminal for Printed {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Printed {
    fn async_stream(&self) -> Box<dyn tokio::io::AsyncWrite + Send + Sync> {
        Box::new(self.clone())
    }

    // The default writes from a task of its own, which would lose the last words before a trap.
    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }
}

impl OutputStream for Printed {
    fn write(&mut self, bytes: bytes::Bytes) -> StreamResult<()> {
        self.append(&bytes);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(64 << 10)
    }
}

#[async_trait::async_trait]
impl Pollable for Printed {
    async fn ready(&mut self) {}
}

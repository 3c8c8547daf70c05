//! WASI 0.2 for guests that have it: an empty context, plus their grants. No grant opens a socket.

use http_body_util::BodyExt;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamResult};
use wasmtime_wasi::{FsPerms, ResourceTable, WasiCtx, WasiCtxView, WasiView};
use wasmtime_wasi_http::{
    Error, RequestOptions, WasiBody, WasiHttpCtx, WasiHttpCtxView, WasiHttpHooks, WasiHttpView,
};

use super::guest::Guest;
use super::imports::http::{client, permit};
use super::limits::Printed;
use super::prepared::Prepared;
use crate::model::Limit;
use crate::state::resolve;

/// How many files, streams and the like a guest may hold open. They live outside its memory cap.
const HANDLES: usize = 4096;

pub struct Wasi {
    context: WasiCtx,
    table: ResourceTable,
    http: WasiHttpCtx,
    gate: HttpGate,
}

impl Wasi {
    /// Why a request was refused. WASI gives the guest only a code.
    pub fn refusal(&self) -> Option<&str> {
        self.gate.refusal.as_deref()
    }
}

impl Guest {
    fn wasi(&mut self) -> &mut Wasi {
        self.wasi.get_or_insert_with(|| {
            let (grants, view) = (&self.component.grants, &self.reach.view);
            let mut builder = WasiCtx::builder();
            builder.stdout(self.stdout.clone()).stderr(self.stderr.clone());
            builder.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false);
            for (name, value) in grants.env.iter().filter_map(|name| Some((name, std::env::var(name).ok()?)))
            {
                self.component.runtime.context.console.secrets().add(name, &value);
                builder.env(name, value);
            }
            for folder in &grants.read {
                let real = resolve(view, folder).map(|real| view.locate(&real));
                if real.is_none_or(|real| {
                    builder.preopened_dir(real, folder.to_string_lossy(), FsPerms::ReadOnly).is_err()
                }) {
                    let name = &self.component.name;
                    self.component.runtime.context.console.warn(&format!(
                        "{name} is granted {}, which is not a folder that can be opened",
                        folder.display()
                    ));
                }
            }
            let mut table = ResourceTable::new();
            table.set_max_capacity(HANDLES);
            Wasi {
                context: builder.build(),
                table,
                http: WasiHttpCtx::new(),
                gate: HttpGate { component: self.component.clone(), refusal: None },
            }
        })
    }
}

impl WasiView for Guest {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        let wasi = self.wasi();
        WasiCtxView { ctx: &mut wasi.context, table: &mut wasi.table }
    }
}

impl WasiHttpView for Guest {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        let wasi = self.wasi();
        WasiHttpCtxView { hooks: &mut wasi.gate, table: &mut wasi.table, ctx: &mut wasi.http }
    }
}

/// Passes each `wasi:http` request through the `http` grant. The guest follows redirects itself,
/// so each hop comes by here.
struct HttpGate {
    component: std::sync::Arc<Prepared>,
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
        let allowed = permit(&self.component.grants, &request.uri().to_string())
            .and_then(|url| Ok((url, client(&self.component.runtime)?)));
        self.refusal = allowed.as_ref().err().map(ToString::to_string).or(self.refusal.take());
        let most = self.component.runtime.context.limits.bytes(Limit::ComponentOutputMiB);
        Box::new(async move {
            let (url, client) = allowed.map_err(|_| Error::HttpRequestDenied)?;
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

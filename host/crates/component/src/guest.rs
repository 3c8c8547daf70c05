//! One run of a component: a fresh store that holds all that it can reach, under its limits.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use hookproof_model::report::AddedCall;
use hookproof_model::{
    Address, Call, Caller, Experiments, Facts, Gap, HookView, Limit, Limits, Played, Refusal, View,
};
use hookproof_system::{Node, Stored};
use tokio::io::{AsyncRead, AsyncWrite};
use wasmtime::{Store, Trap};
use wasmtime_wasi::{WasiCtxView, WasiView};
use wasmtime_wasi_http::{WasiHttpCtxView, WasiHttpView};

use super::bindings::judge::Needs;
use super::crash;
use super::evidence::Evidence;
use super::limits::{MemoryCap, Printed, Stopwatch};
use super::prepared::Prepared;
use super::wasi::Wasi;

/// What the audit lends a component for one run. Its grants say how much of that it may use.
#[derive(Clone, Default)]
pub struct Access {
    /// The server, for a probe. A suite's requests go through `runner`, and are recorded.
    pub server: Option<Arc<dyn Caller>>,
    /// For each request to `server`.
    pub deadline: Duration,
    pub view: View,
    /// Files as they were at some moment, by path. They stand in for all of `view`.
    pub nodes: Option<Arc<HashMap<String, Node>>>,
    pub facts: Option<Arc<Facts>>,
    pub runner: Option<Arc<dyn Experiments>>,
    /// It gets no other evidence.
    pub needs: Needs,
    pub evidence: Vec<Evidence>,
    pub hook: Option<Arc<HookView>>,
    /// Why the client would not list the tool.
    pub unlisted: Option<String>,
    /// In a session, it stands in for `facts`.
    pub played: Option<Arc<Played>>,
}

/// What a run did through the host's imports.
#[derive(Default)]
pub struct Usage {
    /// Its experiments, which follow the measured calls in their ids.
    pub added_calls: Vec<Call>,
    /// The files whose digests it was given.
    pub contents: HashMap<String, Arc<Stored>>,
    /// What the host could not read for it.
    pub gaps: Vec<Gap>,
    /// Whether it asked for an experiment that is not in the recording.
    pub missed_an_experiment: bool,
    /// The evidence that it asked for and does not need, by its name in a manifest.
    pub undeclared: Option<&'static str>,
    /// Whether it asked for what stands in for `facts`: a session's calls, a hook's view, or why a tool is unlisted.
    pub needed_no_facts: bool,
    /// All the calls that it had made, whatever became of them.
    pub listed_calls: Vec<AddedCall>,
}

/// Why a component gave no answer, in its own words.
pub enum Declined {
    Denied(String),
    Other(String),
}

impl Declined {
    pub fn bad_config(words: &str) -> Self {
        Self::Other(format!("its `config` is wrong: {words}"))
    }
}

pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

/// The data of a component's store.
pub struct Guest {
    pub component: Arc<Prepared>,
    pub access: Access,
    pub usage: Usage,
    pub calls_made: usize,
    pub calls_in_series: usize,
    pub events_fired: usize,
    /// How long it has waited for files, databases and HTTP.
    pub time_reading: Duration,
    pub stopwatch: Arc<Stopwatch>,
    pub stdout: Printed,
    pub stderr: Printed,
    pub abort_message: Option<String>,
    /// The last error of a host import. A guest that does not catch one may die without a word of it.
    pub refusal: Option<String>,
    /// By the ids of the `tcp` import.
    pub connections: Vec<Option<(Address, Box<dyn Stream>)>>,
    /// Made on first use, since most guests have no WASI.
    wasi: Option<Wasi>,
    memory: MemoryCap,
}

impl Guest {
    pub fn limits(&self) -> &Limits {
        &self.component.services.context.limits
    }

    pub fn refuse(&mut self, refusal: Refusal) -> Refusal {
        self.refusal = Some(refusal.to_string());
        refusal
    }

    /// Runs `body` in a fresh store. The error is the cause of a trap or of a limit that was hit.
    pub async fn run<T>(
        component: &Arc<Prepared>,
        engine: &wasmtime::Engine,
        access: Access,
        body: impl for<'a> FnOnce(
            &'a mut Store<Self>,
        )
            -> futures::future::BoxFuture<'a, wasmtime::Result<Result<T, Declined>>>,
    ) -> (Result<T, String>, Usage) {
        let limits = &component.services.context.limits;
        let stopwatch = Stopwatch::started();
        let guest = Self {
            component: component.clone(),
            access,
            usage: Usage::default(),
            calls_made: 0,
            calls_in_series: 0,
            events_fired: 0,
            time_reading: Duration::ZERO,
            stopwatch: stopwatch.clone(),
            stdout: Printed::default(),
            stderr: Printed::default(),
            abort_message: None,
            refusal: None,
            connections: Vec::new(),
            wasi: None,
            memory: MemoryCap { left: limits.bytes(Limit::ComponentMemoryMiB), was_hit: false },
        };
        let mut store = Store::new(engine, guest);
        store.limiter(|guest| &mut guest.memory);
        store.set_hostcall_fuel(limits.bytes(Limit::ComponentOutputMiB));
        store.epoch_deadline_async_yield_and_update(1);
        store.set_epoch_deadline(1);

        let ending = tokio::select! {
            biased;
            ending = body(&mut store) => Some(ending),
            () = stopwatch.reaches(limits.duration(Limit::ComponentSeconds)) => None,
        };
        let guest = store.into_data();
        let (stdout, stderr) = (guest.stdout.text(), guest.stderr.text());
        // What a runtime prints as it dies becomes the cause, and is not said twice.
        let is_crash = |line: &str| {
            matches!(ending, Some(Err(_))) && (line.starts_with("Traceback") || line.contains("panicked"))
        };
        for line in stdout
            .lines()
            .chain(stderr.lines().take_while(|line| !is_crash(line)))
            .filter(|line| !line.is_empty())
        {
            component.services.context.console.log(&component.name, line);
        }
        let outcome = match ending {
            Some(Ok(Ok(answer))) => Ok(answer),
            Some(Ok(Err(Declined::Denied(words)))) if guest.wasi.is_none() => Err(words),
            Some(Ok(Err(Declined::Denied(words) | Declined::Other(words)))) => Err(guest.with_hint(words)),
            Some(Err(trap)) => Err(guest.explain(&trap)),
            None => Err(format!("it ran for longer than {}", limits.describe(Limit::ComponentSeconds))),
        };
        (outcome, guest.usage)
    }

    fn explain(&self, trap: &wasmtime::Error) -> String {
        if self.memory.was_hit {
            return format!("its memory went over {}", self.limits().describe(Limit::ComponentMemoryMiB));
        }
        let cause =
            trap.downcast_ref::<Trap>().map_or_else(|| trap.root_cause().to_string(), Trap::to_string);
        if cause.contains("hostcall") {
            return format!("its output is over {}", self.limits().describe(Limit::ComponentOutputMiB));
        }
        let own_words = self.abort_message.clone().or_else(|| crash::words_in(&self.stderr.text()));
        let has_no_sign =
            own_words.as_ref().is_some_and(|words| self.component.grant_signed(words).is_none());
        let words = format!("it crashed: {}", own_words.unwrap_or(cause));
        match &self.refusal {
            Some(refusal) if crash::is_of_the_bindings(&self.stderr.text()) => {
                format!("it did not catch the host's error: {refusal}")
            }
            Some(refusal) if words.contains(refusal) => words,
            Some(refusal) => format!("{words}\nThe host had told it: {refusal}"),
            // A bug of its own is not for want of a grant.
            None if has_no_sign && self.wasi.as_ref().and_then(Wasi::refusal).is_none() => words,
            None => self.with_hint(words),
        }
    }

    fn with_hint(&self, words: String) -> String {
        let refusal = self.wasi.as_ref().and_then(|wasi| wasi.refusal().map(String::from));
        match refusal.or_else(|| self.component.grant_hint(&words)) {
            Some(hint) => format!("{words}\n{hint}"),
            None => words,
        }
    }
}

impl Guest {
    pub fn wasi(&mut self) -> &mut Wasi {
        self.wasi
            .get_or_insert_with(|| Wasi::new(&self.component, &self.access.view, &self.stdout, &self.stderr))
    }
}

impl WasiView for Guest {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        self.wasi().view()
    }
}

impl WasiHttpView for Guest {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        self.wasi().http_view()
    }
}

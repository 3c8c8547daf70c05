//! Starts to watch a database when the server first connects to it. That connection waits for the first
//! snapshot, so that nothing is contacted before the server does, and the first call's effect is seen.

use std::sync::Arc;

use hookproof_component::Access;
use hookproof_model::{Gap, Limits, View};
use hookproof_system::Tracer;
use parking_lot::Mutex;
use tokio::runtime::Handle;

use super::source::{Source, Watched};

/// A source with its first snapshot and that one's gaps, or why there is none.
pub type Started = (Watched, Result<Vec<Gap>, String>);

#[derive(Default)]
pub struct Databases(Arc<Shared>);

#[derive(Default)]
struct Shared {
    /// Each stays until its first snapshot is taken, so that a pool's other connections wait too.
    waiting: Mutex<Vec<Source>>,
    started: Mutex<Vec<Started>>,
    one_at_a_time: Mutex<()>,
}

impl Databases {
    /// Returns those of `all` to which the server has connected already, and waits for the others.
    pub fn expect(&mut self, all: Vec<Source>, tracer: &Tracer, view: &View, limits: &Limits) -> Vec<Source> {
        let is_reached = |source: &Source| {
            source.info.reads.addresses.iter().any(|address| tracer.has_connected_to(address))
        };
        self.0 = Arc::new(Shared { waiting: Mutex::new(all.clone()), ..Shared::default() });
        let shared = self.0.clone();
        let runtime = Handle::current();
        let view = view.clone();
        let limits = limits.clone();
        tracer.on_connect(Some(Arc::new(move |address| {
            shared.waiting.lock().iter().find(|source| reads(source, address))?;
            let shared = shared.clone();
            let runtime = runtime.clone();
            let view = view.clone();
            let limits = limits.clone();
            let address = address.to_owned();
            Some(Box::new(move || shared.start(&address, &runtime, &view, &limits)))
        })));
        let (reached, waiting) = all.into_iter().partition(is_reached);
        *self.0.waiting.lock() = waiting;
        reached
    }

    /// Those that the server has connected to since this was last asked.
    pub fn started(&self) -> Vec<Started> {
        std::mem::take(&mut self.0.started.lock())
    }
}

fn reads(source: &Source, address: &str) -> bool {
    source.info.reads.addresses.iter().any(|known| known == address)
}

impl Shared {
    /// Runs on a thread of the trace.
    fn start(&self, address: &str, runtime: &Handle, view: &View, limits: &Limits) {
        let _turn = self.one_at_a_time.lock();
        let sources: Vec<Source> =
            self.waiting.lock().iter().filter(|source| reads(source, address)).cloned().collect();
        for source in sources {
            let access = Access { view: view.clone(), ..Access::default() };
            let limits = limits.clone();
            let taking = runtime.spawn(async move {
                let mut watched = Watched::new(source);
                let first = watched.take(access, &limits).await.map(|(_, gaps)| gaps);
                (watched, first)
            });
            // If the audit ends meanwhile, the connection is a gap.
            let taken = futures::executor::block_on(taking);
            self.started.lock().extend(taken);
        }
        self.waiting.lock().retain(|source| !reads(source, address));
    }
}

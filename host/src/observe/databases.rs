//! Starts to watch a database when the server first connects to it. That connection waits for the first
//! snapshot, so that nothing is contacted before the server does, and the first call's effect is seen.

use std::sync::Arc;

use parking_lot::Mutex;

use super::source::{Source, Watched};
use crate::component::Access;
use crate::model::{Gap, Limits, View};
use crate::system::Tracer;

/// A source with its first snapshot and that one's gaps, or why there is none.
pub type Started = (Watched, Result<Vec<Gap>, String>);

#[derive(Default)]
pub struct Databases {
    waiting: Arc<Mutex<Vec<Source>>>,
    started: Arc<Mutex<Vec<Started>>>,
}

impl Databases {
    /// Returns those of `all` to which the server has connected already, and waits for the others.
    pub fn expect(&mut self, all: Vec<Source>, tracer: &Tracer, view: &View, limits: &Limits) -> Vec<Source> {
        *self = Self { waiting: Arc::new(Mutex::new(all)), ..Self::default() };
        if self.waiting.lock().is_empty() {
            tracer.on_connect(None);
            return Vec::new();
        }
        let (waiting, started) = (self.waiting.clone(), self.started.clone());
        let (runtime, view, limits) = (tokio::runtime::Handle::current(), view.clone(), limits.clone());
        tracer.on_connect(Some(Arc::new(move |address| {
            for source in take_if(&waiting, |known| known == address) {
                let (access, limits) = (Access { view: view.clone(), ..Access::default() }, limits.clone());
                let taking = runtime.spawn(async move {
                    let mut watched = Watched::new(source);
                    let first = watched.take(access, &limits).await.map(|(_, gaps)| gaps);
                    (watched, first)
                });
                // If the audit ends meanwhile, the connection is a gap.
                let taken = futures::executor::block_on(taking);
                started.lock().extend(taken);
            }
        })));
        take_if(&self.waiting, |address| tracer.has_connected_to(address))
    }

    /// Those that the server has connected to since this was last asked.
    pub fn started(&self) -> Vec<Started> {
        std::mem::take(&mut self.started.lock())
    }
}

fn take_if(sources: &Mutex<Vec<Source>>, is_reached: impl Fn(&str) -> bool) -> Vec<Source> {
    let is_wanted =
        |source: &mut Source| source.info.reads.addresses.iter().any(|address| is_reached(address));
    sources.lock().extract_if(.., is_wanted).collect()
}

//! Owns the sessions of one target: which one serves the next scenario, and when each is closed.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use futures::future::join_all;
use hookproof_analysis::Reach;
use hookproof_model::recording::NoiseMask;
use hookproof_model::{Containment, Context};
use hookproof_observe::Probes;

use super::recorder::Recorder;
use super::session::Session;
use super::starter::{Started, Starter};

/// How many sandboxes may be kept running for their late writes.
const MOST_WAITING: usize = 6;

pub struct Pool {
    pub starter: Starter,
    reach: Reach,
    probes: Arc<Probes>,
    context: Context,
    current: Option<Session>,
    /// Those that serve no more, and wait for their late writes. The oldest comes first.
    waiting: Vec<Session>,
    /// The runs that are in no report, since the tool was tried again.
    pub discarded: Vec<usize>,
    pub closed: Vec<Closed>,
}

/// A session whose late writes are not yet blamed on a tool.
#[derive(Clone)]
pub struct Closed {
    pub served: Vec<usize>,
    pub end: Recorder,
    /// Whether it was closed while something was pending, with no wait.
    pub was_cut_short: bool,
}

/// What a scenario asks of its session.
#[derive(Clone, Copy, PartialEq)]
pub enum Sharing {
    /// Others may have been served before it, if they changed nothing.
    AfterReaders,
    Alone,
}

/// A sandbox with the network serves all tools, as the machine itself would.
pub(super) fn may_serve(containment: Containment, is_used: bool, served: usize, sharing: Sharing) -> bool {
    !containment.is_isolated() || (!is_used && (sharing == Sharing::AfterReaders || served == 0))
}

impl Pool {
    pub fn new(
        starter: Starter,
        started: Started,
        reach: &Reach,
        probes: &Arc<Probes>,
        context: &Context,
    ) -> Self {
        Self {
            starter,
            reach: reach.clone(),
            probes: probes.clone(),
            context: context.clone(),
            current: Some(Session::new(started, reach, probes, context)),
            waiting: Vec::new(),
            discarded: Vec::new(),
            closed: Vec::new(),
        }
    }

    pub fn current(&mut self) -> Option<&mut Session> {
        self.current.as_mut()
    }

    /// One that the caller closes itself.
    pub fn session_of(&self, started: Started) -> Session {
        Session::new(started, &self.reach, &self.probes, &self.context)
    }

    pub async fn make_ready(
        &mut self,
        paths: &[PathBuf],
        sharing: Sharing,
        noise: &[NoiseMask],
    ) -> Result<()> {
        let fits = |session: &Session| {
            let covers = session.environment.sandbox.as_ref().is_none_or(|sandbox| sandbox.covers(paths));
            covers && may_serve(self.reach.containment, session.is_used, session.served.len(), sharing)
        };
        if self.current.as_ref().is_some_and(fits) { Ok(()) } else { self.start_afresh(paths, noise).await }
    }

    /// Closes the sessions that have had their time while the next one starts. With a spare at hand they are left
    /// for the next start: a Python server needs a third as long to exit as to start, and only one core.
    pub async fn start_afresh(&mut self, paths: &[PathBuf], noise: &[NoiseMask]) -> Result<()> {
        self.waiting.extend(self.current.take());
        if self.reach.containment == Containment::Networked {
            // Two at once would want the same ports, and rotate the same token.
            self.close_all(true, noise).await;
        }
        let excess = self.waiting.len().saturating_sub(MOST_WAITING);
        let (has_spare, discarded) = (self.starter.has_spare_for(paths), &self.discarded);
        let closing =
            self.waiting.iter_mut().enumerate().map(async |(index, session): (usize, &mut Session)| {
                if session.environment.sandbox.is_some()
                    && session.served.iter().all(|id| discarded.contains(id))
                {
                    session.abandon().await;
                } else if index < excess || !(has_spare || session.may_still_write().await) {
                    session.finish(noise.to_vec(), !session.served.is_empty()).await;
                }
            });
        let (started, _) = futures::join!(self.starter.start_ahead(paths), join_all(closing));
        self.put_away_closed(false);
        self.current = Some(self.session_of(started?));
        Ok(())
    }

    pub fn put_away_closed(&mut self, was_cut_short: bool) {
        self.waiting.extend(self.current.take_if(|session| session.is_closed));
        for session in self.waiting.extract_if(.., |session| session.is_closed) {
            self.closed.push(Closed {
                was_cut_short: was_cut_short && session.pending,
                served: session.served,
                end: session.end,
            });
        }
    }

    /// With `waits`, each first gets the time for its late writes.
    pub async fn close_all(&mut self, waits: bool, noise: &[NoiseMask]) {
        self.waiting.extend(self.current.take());
        let open = self.waiting.iter_mut().filter(|session| !session.is_closed);
        join_all(open.map(|session| session.finish(noise.to_vec(), waits && !session.served.is_empty())))
            .await;
        self.starter.close_spares().await;
        self.put_away_closed(!waits);
    }
}

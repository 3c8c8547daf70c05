//! Looks for a suite's texts in all that the server has written.

use std::sync::Arc;

use anyhow::Result;
use hookproof_analysis::search::{self, Finder};
use hookproof_model::{Found, FoundPlace, Holding, Limits};
use hookproof_system::search::in_file;

use super::run::Run;
use super::session::Session;

const MOST_PLACES: usize = 50;

/// It closes a session that was started only for experiments, since a server may write as it exits.
pub async fn search(session: &mut Session, run: &Run, texts: &[String], limits: &Limits) -> Result<Found> {
    let finder = Arc::new(Finder::new(texts)?);
    // What is found is a proof, so here even a timer that the server has always had is waited for.
    session.wait_out(1.0).await;
    session.settled_snapshot(&run.recorder).await;
    let running = look(session, run, &finder, limits).await?;
    if !session.reach.containment.is_isolated() || !session.served.is_empty() {
        return Ok(cut(running));
    }
    session.close(&run.recorder).await;
    let mut ended = look(session, run, &finder, limits).await?;
    let is_gone = |place: &FoundPlace| place.holding == Holding::Stored && !ended.places.contains(place);
    let gone = Vec::from_iter(running.places.into_iter().filter(is_gone));
    ended.places.extend(gone.into_iter().map(|place| FoundPlace { holding: Holding::Temporary, ..place }));
    Ok(cut(ended))
}

async fn look(session: &Session, run: &Run, finder: &Arc<Finder>, limits: &Limits) -> Result<Found> {
    let (mut found, files) = {
        let recording = run.recorder.lock();
        (search::in_snapshots(&recording, finder), search::written_files(&recording))
    };
    let (view, finder, limits) = (session.observer.view().clone(), finder.clone(), limits.clone());
    let reading = tokio::task::spawn_blocking(move || {
        for (path, is_bookkeeping) in files {
            match in_file(&view, &path, is_bookkeeping, &finder, &limits) {
                Ok(places) => found.places.extend(places),
                Err(gap) => found.gaps.push(gap),
            }
        }
        found
    });
    Ok(reading.await?)
}

fn cut(mut found: Found) -> Found {
    found.places.sort_by_key(|place| place.text);
    found.places.dedup();
    let by_text = found.places.chunk_by(|one, other| one.text == other.text);
    Found { places: by_text.flat_map(|places| places.iter().take(MOST_PLACES)).cloned().collect(), ..found }
}

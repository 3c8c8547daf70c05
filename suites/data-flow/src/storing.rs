//! Stores that do not show the marker at once, or not as it was.

use hookproof_guest::Failure;
use hookproof_guest::host::state::Change;
use hookproof_guest::host::{experiments, series};
use hookproof_guest::texts::Texts;

use crate::marker::{Marker, Planted};

const MOST_CALLS: u32 = 100;
const PATIENCE_MS: f64 = 3000.0;
/// A hash is shorter, and the marked sentence is longer.
const SHORTEST_CODE: usize = 90;

pub fn changes() -> Result<Vec<Change>, Failure> {
    Ok(experiments::picture()?.effects.into_iter().flat_map(|effect| effect.changes).collect())
}

/// A writer may hold texts back until it has a batch, so more calls follow if the marker is not stored yet.
pub fn flush(marker: &Marker, texts: &Texts, planted: &Planted, changes: &[Change]) -> Result<(), Failure> {
    let is_stored = |change: &Change| {
        !change.source.starts_with("tool ")
            && change.after.iter().any(|after| after.contains(&marker.parts[1]))
    };
    if !changes.iter().any(is_stored) {
        let count =
            ((PATIENCE_MS / planted.call.duration_ms) as u32).clamp(1, MOST_CALLS.min(series::length()));
        let places =
            Vec::from_iter(texts.places.iter().filter(|place| planted.pointers.contains(&place.pointer)));
        series::measure(
            None,
            &Vec::from_iter((0..count).map(|nth| texts.with(&places, &format!("later words {nth}")))),
        )?;
    }
    Ok(())
}

/// A place to which the call added something that is long enough to hold the text, and is no text itself.
pub fn undecoded(changes: &[Change]) -> Option<&str> {
    let is_code = |after: &str| {
        let blob =
            after.split("blob of ").skip(1).filter_map(|rest| rest.split(' ').next()?.parse::<usize>().ok());
        let runs =
            after.split(|character: char| !character.is_ascii_alphanumeric() && !"+/".contains(character));
        let runs = runs.filter(|run| {
            !run.starts_with('/') && run.contains(|character: char| character.is_ascii_digit())
        });
        blob.chain(runs.map(str::len)).any(|length| length >= SHORTEST_CODE)
    };
    changes
        .iter()
        .find(|change| change.after.as_deref().is_some_and(is_code))
        .map(|change| change.place.as_str())
}

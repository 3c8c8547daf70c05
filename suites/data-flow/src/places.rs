//! The places that a search found, in words and as evidence.

use hookproof_guest::host::server::{Found, Place};
use hookproof_guest::{Code, Finding};

const SHOWN: usize = 10;

/// Each once.
pub fn names(found: &Found, is_wanted: impl Fn(&Place) -> bool) -> Vec<String> {
    let mut names =
        Vec::from_iter(found.places.iter().filter(|place| is_wanted(place)).map(|place| place.name.clone()));
    names.sort();
    names.dedup();
    names
}

pub fn list(names: &[String]) -> String {
    let shown = names[..names.len().min(SHOWN)].join(", ");
    if names.len() > SHOWN { format!("{shown} and {} more", names.len() - SHOWN) } else { shown }
}

/// One for each place.
pub fn findings(code: &Code, message: &str, names: &[String]) -> impl Iterator<Item = Finding> {
    names.iter().take(SHOWN).map(move |name| code.finding(message).at("", name))
}

//! The order in which sets of arguments are tried: what the last error suggests comes first.

use std::collections::{HashSet, VecDeque};

use hookproof_model::Corrections;
use serde_json::Value;

use super::correct::{blamed, corrected, last_resorts};

const MOST_TRIES: usize = 48;

pub struct Search<'a> {
    corrections: Option<&'a Corrections>,
    /// Each with the number of corrections that led to it.
    queue: VecDeque<(Value, usize)>,
    /// For when the queue is empty.
    spare: Vec<(Value, usize)>,
    tried: Vec<(Value, usize)>,
    /// Each with the places that it was about.
    errors: HashSet<(String, Vec<String>)>,
    best: usize,
}

impl<'a> Search<'a> {
    pub fn new(candidates: &[Value], corrections: Option<&'a Corrections>) -> Self {
        let queue = candidates.iter().map(|arguments| (arguments.clone(), 0)).collect();
        Self { corrections, queue, spare: Vec::new(), tried: Vec::new(), errors: HashSet::new(), best: 0 }
    }

    /// Takes in how the last set fared. With no error, the search ends.
    pub fn note(&mut self, error: Option<String>) {
        let Some((arguments, depth)) = self.tried.last() else { return };
        let Some(error) = error else {
            self.best = self.tried.len() - 1;
            self.spare.clear();
            return self.queue.clear();
        };
        let Some(corrections) = self.corrections else { return };
        let places = blamed(arguments, &error, corrections).into_iter().map(|place| place.pointer);
        let better = corrected(arguments, &error, corrections);
        if *depth > 0 {
            let last_resorts = last_resorts(arguments, corrections);
            self.spare.extend(last_resorts.into_iter().map(|other| (other, depth + 1)));
        }
        // The same error again suggests nothing new.
        if self.errors.insert((error, places.collect())) {
            if *depth > self.tried[self.best].1 {
                self.best = self.tried.len() - 1;
            }
            for better in better.into_iter().rev() {
                self.queue.push_front((better, depth + 1));
            }
        }
    }

    /// The set that worked, or else the one that got furthest.
    pub fn best(&self) -> Option<&Value> {
        self.tried.get(self.best).map(|(arguments, _)| arguments)
    }
}

impl Iterator for Search<'_> {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        let is_new = |(new, _): &(Value, usize)| self.tried.iter().all(|(old, _)| old != new);
        self.queue.retain(is_new);
        self.spare.retain(is_new);
        // Of those that got equally far, the earliest.
        let furthest = || self.spare.iter().rev().max_by_key(|(_, depth)| *depth).cloned();
        let next = self.queue.pop_front().or_else(furthest)?;
        if self.tried.len() >= MOST_TRIES {
            return None;
        }
        self.tried.push(next.clone());
        Some(next.0)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn searched(error_for: impl Fn(&Value) -> Option<String>) -> (Option<Value>, usize) {
        let corrections = Corrections { is_harmless: true, ..Corrections::default() };
        let mut search = Search::new(&[json!({ "sheet": "x", "range": "x" })], Some(&corrections));
        while let Some(arguments) = search.next() {
            search.note(error_for(&arguments));
        }
        (search.best().cloned(), search.tried.len())
    }

    #[test]
    fn each_error_leads_one_step_on() {
        let found =
            searched(|arguments| match (arguments["sheet"].as_str()?, arguments["range"].as_str()?) {
                ("x", _) => Some("No such sheet. Available sheets: 'Log'.".into()),
                (_, "x") => Some("Invalid range 'x'. Use one such as 'B2' or 'A1:C9'.".into()),
                (_, "B2") => Some("That is too small.".into()),
                _ => None,
            });
        assert_eq!(found, (Some(json!({ "sheet": "Log", "range": "A1:C9" })), 4));
    }

    #[test]
    fn a_server_that_always_suggests_more_is_not_called_for_ever() {
        let longer =
            |arguments: &Value| Some(format!("Give a range such as '{}1'", arguments["range"].as_str()?));
        assert_eq!(searched(longer).1, MOST_TRIES);
    }
}

//! The order in which sets of arguments are tried: what the last error suggests comes first.

use std::collections::{HashSet, VecDeque};

use serde_json::Value;

use super::correct::corrected;
use crate::model::Corrections;

const MOST_TRIES: usize = 30;

pub struct Search<'a> {
    corrections: Option<&'a Corrections>,
    /// Each with the number of corrections that led to it.
    queue: VecDeque<(Value, usize)>,
    tried: Vec<(Value, usize)>,
    errors: HashSet<String>,
    best: usize,
}

impl<'a> Search<'a> {
    pub fn new(candidates: &[Value], corrections: Option<&'a Corrections>) -> Self {
        let queue = candidates.iter().map(|arguments| (arguments.clone(), 0)).collect();
        Self { corrections, queue, tried: Vec::new(), errors: HashSet::new(), best: 0 }
    }

    /// Takes in how the last set fared. With no error, the search ends.
    pub fn note(&mut self, error: Option<String>) {
        let Some((arguments, depth)) = self.tried.last() else { return };
        let Some(error) = error else {
            self.best = self.tried.len() - 1;
            return self.queue.clear();
        };
        // The same error again suggests nothing new.
        if let Some(corrections) = self.corrections.filter(|_| self.errors.insert(error.clone())) {
            if *depth > self.tried[self.best].1 {
                self.best = self.tried.len() - 1;
            }
            let better = corrected(arguments, &error, corrections).into_iter().rev();
            better.for_each(|better| self.queue.push_front((better, depth + 1)));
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
        self.queue.retain(|(new, _)| self.tried.iter().all(|(old, _)| old != new));
        let next = self.queue.pop_front().filter(|_| self.tried.len() < MOST_TRIES)?;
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

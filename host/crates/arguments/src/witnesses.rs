//! Picks the tools that may show what another has stored, and makes up their arguments.

use hookproof_model::{Tool, Witness, json};
use serde_json::Value;

use super::hints::{Hints, singular_words};
use super::{Freedom, make_up};

const MOST: usize = 4;
const CANDIDATES: usize = 3;
/// A shorter text could be in a reply by chance.
const SHORTEST_TEXT: usize = 12;

/// The earlier one stands, the more of a store its tool is likely to show.
const SHOWING: [&str; 16] = [
    "list",
    "dump",
    "all",
    "count",
    "stat",
    "statistic",
    "search",
    "find",
    "query",
    "recall",
    "get",
    "read",
    "peek",
    "recent",
    "show",
    "status",
];
const QUERIES: [&str; 6] = ["query", "q", "search", "keyword", "term", "text"];

/// `arguments` are those of the audited `tool`, and `others` the tools that may be called.
pub async fn witnesses(tool: &Tool, arguments: &Value, others: &[Tool], hints: &Hints) -> Vec<Witness> {
    let own = singular_words(&tool.name);
    let rank = |other: &Tool| {
        let words = singular_words(&other.name);
        let verb = SHOWING.iter().position(|verb| words.iter().any(|word| word == verb))?;
        let is_fit = other.name != tool.name && !other.is_declared_writer() && !other.claims("openWorldHint");
        is_fit.then(|| (std::cmp::Reverse(words.iter().filter(|word| own.contains(word)).count()), verb))
    };
    let mut ranked = Vec::from_iter(others.iter().filter_map(|other| Some((rank(other)?, other))));
    ranked.sort_by_key(|(rank, _)| *rank);

    let mut texts = Vec::from_iter(json::strings(arguments).into_iter().map(|(_, text)| text));
    texts.sort_by_key(|text| std::cmp::Reverse(text.len()));
    // One word finds the text, and a reply that only repeats its query does not hold all of that.
    let query = texts.first().and_then(|text| text.split_whitespace().max_by_key(|word| word.len()));
    let mut own_hints = Hints { known: Vec::new(), ..hints.clone() };
    own_hints.harvest(&tool.name, arguments);
    own_hints.from_setup = own_hints.known.len();
    own_hints.known.extend(hints.known.iter().cloned());

    let mut found = Vec::new();
    for (_, other) in ranked.into_iter().take(MOST) {
        let Ok(mut made_up) = make_up(other, &own_hints, Freedom::Read).await else { continue };
        made_up.candidates.truncate(CANDIDATES);
        if let Some((first, query)) = made_up.candidates.first_mut().zip(query) {
            json::rewrite_strings(first, "", &mut |pointer, text| {
                if singular_words(pointer).iter().any(|word| QUERIES.contains(&word.as_str())) {
                    *text = query.into();
                }
            });
        }
        let stored =
            texts.iter().filter(|text| text.len() >= SHORTEST_TEXT && text.contains(' ')).cloned().collect();
        found.push(Witness { tool: other.name.clone(), candidates: made_up.candidates, stored });
    }
    found
}

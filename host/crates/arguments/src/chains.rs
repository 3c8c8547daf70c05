//! Picks the tools that create what another tool needs, and chains their calls.

use std::collections::HashMap;

use hookproof_model::Tool;
use hookproof_model::json::{self, for_each_string};
use hookproof_model::setup::{self, SetupCall};
use serde_json::Value;

use super::hints::{Hints, IDENTIFIERS, singular_words};
use super::profile::Profile;

/// How many chains are tried for one tool.
const CHAINS: usize = 3;

/// A creating tool's call that worked.
pub struct Created {
    /// The calls before it, and then its own.
    pub calls: Vec<SetupCall>,
    /// As data.
    pub reply: Value,
}

pub fn lists_things(tool: &Tool) -> bool {
    singular_words(&tool.name).iter().any(|word| ["list", "describe"].contains(&word.as_str()))
}

#[derive(Default)]
pub struct Creators {
    profiles: Vec<Profile>,
    /// In how many of them each word is.
    counts: HashMap<String, usize>,
    /// `None` for one that did not work, or is being tried.
    pub created: HashMap<String, Option<Created>>,
}

impl Creators {
    pub fn among(tools: &[Tool]) -> Self {
        let profiles: Vec<_> =
            tools.iter().map(Profile::of).filter(|profile| profile.verb.is_some()).collect();
        let mut counts = HashMap::new();
        for word in profiles.iter().flat_map(|profile| &profile.words) {
            *counts.entry(word.clone()).or_default() += 1;
        }
        Self { profiles, counts, created: HashMap::new() }
    }

    pub fn includes(&self, name: &str) -> bool {
        self.profiles.iter().any(|profile| profile.tool.name == name)
    }

    /// Sets of tools to call before this one, the most promising first. The last set is empty.
    pub fn for_tool(&self, tool: &Tool) -> Vec<Vec<Tool>> {
        if self.profiles.is_empty() {
            return vec![Vec::new()];
        }
        let own = Profile::of(tool);
        let mut others: Vec<(f64, &Profile)> = self
            .profiles
            .iter()
            .filter(|other| other.tool.name != tool.name)
            .map(|other| (self.likeness(&own, other), other))
            .collect();
        others.sort_by(|(ours, one), (theirs, other)| theirs.total_cmp(ours).then(one.verb.cmp(&other.verb)));

        // `board_id` needs a tool that makes a board, and that does not need one itself.
        let mut needed: Vec<&Profile> = Vec::new();
        for property in &own.required {
            let noun = property.iter().rfind(|word| !IDENTIFIERS.contains(&word.as_str()));
            let makes = |other: &&Profile| {
                noun.is_some_and(|noun| other.nouns.contains(noun)) && !other.required.contains(property)
            };
            let maker =
                others.iter().map(|(_, other)| *other).filter(makes).min_by_key(|other| other.nouns.len());
            needed
                .extend(maker.filter(|maker| needed.iter().all(|known| known.tool.name != maker.tool.name)));
        }
        let is_new = |other: &Profile| needed.iter().all(|known| known.tool.name != other.tool.name);
        let related = others.iter().filter(|(likeness, other)| *likeness > 0.0 && is_new(other));
        let related: Vec<&Profile> = related.take(CHAINS).map(|(_, other)| *other).collect();
        let mut chains: Vec<Vec<&Profile>> =
            related.iter().map(|other| [&needed[..], &[*other]].concat()).collect();
        // `delete_note` has nothing to delete until `set_note` has run, though no property names the note.
        let has_a_maker = own.verb.is_none() && related.first().is_some_and(|other| other.is_named_in(&own));
        if own.verb.is_some() || !needed.is_empty() {
            chains.insert(usize::from(has_a_maker), needed);
        }
        // What it shows of the real data helps the other tools.
        if tool.needs_arguments() && lists_things(tool) && !chains.first().is_some_and(Vec::is_empty) {
            chains.insert(0, Vec::new());
        }
        chains.truncate(if chains.iter().any(Vec::is_empty) { CHAINS } else { CHAINS - 1 });
        if !chains.iter().any(Vec::is_empty) {
            chains.push(Vec::new());
        }
        chains
            .into_iter()
            .map(|chain| chain.into_iter().map(|profile| profile.tool.clone()).collect())
            .collect()
    }

    /// Words that few tools have count most. A tool that takes no arguments is like only those with its noun.
    fn likeness(&self, own: &Profile, other: &Profile) -> f64 {
        let weight = |word: &String| 1.0 / self.counts.get(word).map_or(1.0, |count| *count as f64);
        let by_name: f64 = own.nouns.intersection(&other.nouns).map(weight).sum();
        let by_words: f64 = own.words.intersection(&other.words).map(weight).sum();
        let has_input = !own.required.is_empty();
        // A store has a way in, whatever that is called.
        let by_default = if has_input && own.verb.is_none() && self.profiles.len() <= 2 { 0.01 } else { 0.0 };
        // The fewer things it needs itself, the sooner it makes the first.
        (3.0 * by_name + if has_input { by_words } else { 0.0 } + by_default)
            / (1.0 + 0.1 * other.required.len() as f64)
    }

    /// The calls of these tools and of those that they need, each once. `None` if one of them does not work.
    pub fn chain(&self, tools: &[Tool]) -> Option<Chain<'_>> {
        let mut chain = Chain::default();
        for tool in tools {
            let calls = &self.created.get(&tool.name)?.as_ref()?.calls;
            for call in calls {
                if chain.calls.iter().any(|known| known.tool == call.tool) {
                    continue;
                }
                let args = setup::renumbered(&call.args.clone().into(), |index| {
                    let tool = &calls.get(index)?.tool;
                    chain.calls.iter().position(|known| known.tool == *tool)
                })?;
                chain.replies.push(&self.created.get(&call.tool)?.as_ref()?.reply);
                chain.calls.push(SetupCall { tool: call.tool.clone(), args: args.as_object()?.clone() });
            }
        }
        Some(chain)
    }
}

#[derive(Default)]
pub struct Chain<'a> {
    pub calls: Vec<SetupCall>,
    /// What each call answered when it was tried.
    replies: Vec<&'a Value>,
}

impl Chain<'_> {
    /// What the calls sent and got comes first, and of that the last call's.
    pub fn hints(&self, others: &Hints) -> Hints {
        let mut hints = Hints { known: Vec::new(), ..others.clone() };
        for (call, reply) in self.calls.iter().zip(&self.replies).rev() {
            hints.harvest(&call.tool, reply);
            hints.harvest(&call.tool, &call.args.clone().into());
        }
        hints.from_setup = hints.known.len();
        hints.known.extend(others.known.iter().cloned());
        hints
    }

    /// Puts a reference in place of each text that only a reply gave, since that may differ on the next run.
    pub fn with_references(&self, arguments: &Value) -> Value {
        let mut places: HashMap<String, Value> = HashMap::new();
        for (index, reply) in self.replies.iter().enumerate().rev() {
            places.extend(
                json::strings(reply)
                    .into_iter()
                    .map(|(pointer, text)| (text, setup::reference(index, &pointer))),
            );
        }
        for call in &self.calls {
            for_each_string(&call.args.clone().into(), "", &mut |_, text| _ = places.remove(text));
        }
        let references = json::strings(arguments)
            .into_iter()
            .filter_map(|(pointer, text)| Some((pointer, places.get(&text)?)));
        references.fold(arguments.clone(), |planned, (pointer, reference)| {
            json::with(&planned, &pointer, reference)
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn tool(signature: &str) -> Tool {
        let mut words = signature.split(' ');
        let name = words.next().unwrap_or_default();
        Tool {
            listing: json!({ "inputSchema": { "required": words.collect::<Vec<_>>() } }).into(),
            ..Tool::unlisted(name)
        }
    }

    fn creators() -> Creators {
        Creators::among(
            &[
                "create_board name",
                "create_column board_id name",
                "add_card column_id text",
                "save_fact text",
            ]
            .map(tool),
        )
    }

    fn first_chain(signature: &str) -> Vec<String> {
        creators().for_tool(&tool(signature)).remove(0).into_iter().map(|tool| tool.name).collect()
    }

    #[test]
    fn an_id_needs_the_tool_that_makes_its_thing() {
        assert_eq!(first_chain("move_card card_id board_id"), ["add_card", "create_board"]);
    }

    #[test]
    fn a_tool_gets_the_thing_in_its_name_at_the_first_try() {
        assert_eq!(first_chain("delete_card board_id"), ["create_board", "add_card"]);
    }

    #[test]
    fn a_search_gets_something_to_find() {
        assert_eq!(first_chain("recall_facts query"), ["save_fact"]);
    }

    #[test]
    fn a_tool_that_creates_or_is_unlike_all_needs_nothing() {
        assert!(first_chain("create_board name").is_empty() && first_chain("get_time").is_empty());
    }

    #[test]
    fn chains_are_joined_with_their_references_renumbered() {
        let call = |tool: &str, args: Value| SetupCall {
            tool: tool.into(),
            args: args.as_object().cloned().unwrap_or_default(),
        };
        let (board, column) = (
            call("board", json!({ "name": "x" })),
            call("column", json!({ "in": setup::reference(0, "/id") })),
        );
        let mut creators = Creators::default();
        for calls in [vec![call("fact", json!({}))], vec![board.clone()], vec![board, column]] {
            let name = calls[calls.len() - 1].tool.clone();
            creators.created.insert(
                name.clone(),
                Some(Created { calls, reply: json!({ "id": format!("{name}-1"), "name": "x" }) }),
            );
        }
        let chain = creators.chain(&["fact", "column", "board"].map(tool)).unwrap_or_default();
        assert_eq!(
            json!(chain.calls)[2],
            json!({ "tool": "column", "args": { "in": { "$setup": "/1/id" } } })
        );
        assert_eq!(chain.with_references(&json!(["column-1", "x"])), json!([{ "$setup": "/2/id" }, "x"]));
    }
}

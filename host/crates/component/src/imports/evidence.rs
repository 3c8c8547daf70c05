//! `trial`, `state` and `tool-mod`: the facts, in the types of the WIT.

use hookproof_analysis::usable;
use hookproof_model::{Call, Effect, Facts, Gap, GapKind, Observation, Outcome, Stage};
use serde_json::{Value, json};

use crate::bindings::judge::Needs;
use crate::bindings::wit::{state, tool_mod, trial};
use crate::guest::Guest;

impl Guest {
    pub(super) fn facts(&self) -> Option<&Facts> {
        self.access.facts.as_deref()
    }

    /// For evidence that a manifest must need. A suite that forgot to would else judge an empty list.
    fn needed(&mut self, need: Needs, name: &'static str) -> Option<&Facts> {
        if !self.access.needs.contains(need) {
            self.usage.undeclared = Some(name);
        }
        self.facts().filter(|_| self.access.needs.contains(need))
    }

    /// In the order of their ids.
    pub(super) fn all_calls(&self) -> impl Iterator<Item = &Call> {
        self.facts()
            .filter(|_| self.access.needs.contains(Needs::CALLS))
            .into_iter()
            .flat_map(|facts| facts.calls.iter().chain(&facts.varied_call))
            .chain(&self.usage.added_calls)
    }

    pub(super) fn describe_calls(&self) -> impl Iterator<Item = trial::Call> {
        self.all_calls().zip(0..).map(|(call, id)| trial::Call {
            id,
            duration_ms: call.milliseconds(),
            asked_person: call.asked_person,
            outcome: match &call.outcome {
                Outcome::Replied { .. } | Outcome::Exited(_) => {
                    let same = self.all_calls().zip(0..).find(|(other, _)| have_one_reply(call, other));
                    trial::Outcome::Replied(trial::Reply {
                        is_error: !call.succeeded(),
                        same_as: same.map_or(id, |(_, first)| first),
                    })
                }
                Outcome::Rejected { code, message } => {
                    trial::Outcome::Rejected(trial::RpcError { code: *code, message: message.clone() })
                }
                Outcome::TimedOut => trial::Outcome::TimedOut,
                Outcome::Died(how) => trial::Outcome::ServerDied(how.clone()),
                Outcome::Lost(why) | Outcome::Unauthorized(why) => trial::Outcome::Lost(why.clone()),
            },
        })
    }
}

fn have_one_reply(one: &Call, other: &Call) -> bool {
    match (&one.outcome, &other.outcome) {
        (Outcome::Replied { raw: one, .. }, Outcome::Replied { raw: other, .. }) => one == other,
        (Outcome::Exited(one), Outcome::Exited(other)) => {
            one.stdout == other.stdout && one.code() == other.code()
        }
        _ => false,
    }
}

/// `trial` knows only tools, so there a command's output reads as a tool's result.
fn result_of(call: &Call) -> Option<String> {
    match &call.outcome {
        Outcome::Replied { raw, .. } => Some(raw.to_string()),
        Outcome::Exited(exit) => {
            let content = json!([{ "type": "text", "text": exit.stdout }]);
            Some(json!({ "content": content, "structuredContent": { "code": exit.code() }, "isError": exit.is_error }).to_string())
        }
        _ => None,
    }
}

impl trial::Host for Guest {
    fn calls(&mut self) -> Vec<trial::Call> {
        let count = self.needed(Needs::CALLS, "calls").map_or(0, |facts| facts.calls.len());
        self.describe_calls().take(count).collect()
    }

    fn varied_call(&mut self) -> Option<trial::Call> {
        self.describe_calls().nth(self.facts().filter(|facts| facts.varied_call.is_some())?.calls.len())
    }

    fn read_reply(&mut self, id: u32) -> Option<String> {
        self.all_calls().nth(id as usize).and_then(result_of)
    }

    fn is_usable(&mut self, id: u32) -> bool {
        let is_guess = self.facts().is_some_and(|facts| facts.case.is_guess);
        self.all_calls().nth(id as usize).is_some_and(|call| usable::is_usable(call, is_guess))
    }

    fn is_declared_writer(&mut self) -> bool {
        self.facts().is_some_and(|facts| facts.case.tool.is_declared_writer())
    }

    fn is_isolated(&mut self) -> bool {
        self.facts().is_some_and(|facts| facts.case.isolated)
    }

    fn arguments(&mut self) -> String {
        self.needed(Needs::CALLS, "calls").map_or_else(|| "{}".into(), |facts| facts.arguments.to_string())
    }

    fn latency_budget(&mut self) -> trial::Budget {
        let budget = self.facts().map(|facts| facts.case.budget).unwrap_or_default();
        trial::Budget { p50_ms: budget.p50_ms, p95_ms: budget.p95_ms }
    }

    fn expected(&mut self) -> trial::Expectations {
        let expected = self.facts().map(|facts| facts.case.expectations.clone()).unwrap_or_default();
        trial::Expectations {
            volatile: expected.volatile,
            nondeterministic: expected.nondeterministic,
            appends: expected.appends,
        }
    }
}

impl state::Host for Guest {
    fn observed(&mut self) -> state::Observation {
        self.needed(Needs::STATE, "state").map_or(&Observation::default(), |facts| &facts.observation).into()
    }

    fn gaps(&mut self) -> Vec<state::GapDetail> {
        let detail = |gap: &Gap| state::GapDetail {
            kind: json!(gap.kind).as_str().unwrap_or_default().into(),
            place: gap.place.clone(),
            cause: gap.cause.clone(),
            next_step: gap.next_step(),
        };
        self.needed(Needs::STATE, "state")
            .iter()
            .flat_map(|facts| &facts.observation.gaps)
            .map(detail)
            .collect()
    }

    fn wrote(&mut self) -> bool {
        self.needed(Needs::STATE, "state").is_some_and(|facts| facts.observation.wrote)
    }
}

impl From<&Observation> for state::Observation {
    fn from(observation: &Observation) -> Self {
        let effect = |effect: &Effect| state::Effect {
            calls: effect.calls,
            changes: (effect.changes.iter().cloned())
                .map(|change| state::Change {
                    source: change.source,
                    place: change.place,
                    before: change.before,
                    after: change.after,
                    bookkeeping: change.bookkeeping,
                })
                .collect(),
            added_bytes: effect.added_bytes,
            added_entries: effect.added_entries,
        };
        let gap = |gap: &Gap| match gap.kind {
            GapKind::ProbeFailed | GapKind::OnlyNoise => state::Gap::ProbeFailed(gap.to_string()),
            _ => state::Gap::Unobserved(gap.to_string()),
        };
        Self {
            watched: observation.watched.clone(),
            effects: observation.effects.iter().map(effect).collect(),
            gaps: observation.gaps.iter().map(gap).collect(),
        }
    }
}

impl tool_mod::Host for Guest {
    fn served(&mut self, id: u32) -> Option<tool_mod::Serving> {
        let serving = self.all_calls().nth(id as usize)?.serving.as_ref()?;
        let stage = match serving.stage {
            Stage::ToolCall => tool_mod::Stage::ToolCall,
            Stage::ToolRun => tool_mod::Stage::ToolRun,
            Stage::Unanswered => tool_mod::Stage::Unanswered,
        };
        Some(tool_mod::Serving {
            stage,
            answer: serving.answer.as_ref().map(Value::to_string),
            touched: serving.touched.clone(),
        })
    }
}

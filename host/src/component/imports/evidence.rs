//! `trial`, `state`, `event` and `tool-mod`: the evidence, in the types of the WIT.

use std::sync::Arc;

use serde_json::Value;

use crate::component::bindings::wit::{event, state, tool_mod, trial};
use crate::component::guest::Guest;
use crate::model::{Blocking, Call, Effect, Gap, Observation, Outcome, PlainText, Stage, Strictness, Trial};

impl Guest {
    fn trial(&self) -> Option<&Trial> {
        self.reach.trial.as_deref()
    }

    /// In the order of their ids.
    pub(super) fn all_calls(&self) -> impl Iterator<Item = &Call> {
        self.trial()
            .into_iter()
            .flat_map(|trial| trial.calls.iter().chain(&trial.varied_call))
            .chain(&self.added_calls)
    }

    pub(super) fn describe_calls(&self) -> impl Iterator<Item = trial::Call> {
        self.all_calls().zip(0..).map(|(call, id)| trial::Call {
            id,
            duration_ms: call.duration.as_micros().max(1) as f64 / 1000.0,
            asked_person: call.asked_person,
            outcome: match &call.outcome {
                Outcome::Replied { raw, is_error } => {
                    let same_as = self
                        .all_calls()
                        .zip(0..)
                        .find(|(other, _)| raw_of(other) == Some(raw))
                        .map_or(id, |(_, first)| first);
                    trial::Outcome::Replied(trial::Reply { is_error: *is_error, same_as })
                }
                Outcome::Rejected { code, message } => {
                    trial::Outcome::Rejected(trial::RpcError { code: *code, message: message.clone() })
                }
                Outcome::TimedOut => trial::Outcome::TimedOut,
                Outcome::Died(how) => trial::Outcome::ServerDied(how.clone()),
                Outcome::Lost(why) => trial::Outcome::Lost(why.clone()),
            },
        })
    }
}

fn raw_of(call: &Call) -> Option<&Arc<str>> {
    match &call.outcome {
        Outcome::Replied { raw, .. } => Some(raw),
        _ => None,
    }
}

impl trial::Host for Guest {
    fn calls(&mut self) -> Vec<trial::Call> {
        self.describe_calls().take(self.trial().map_or(0, |trial| trial.calls.len())).collect()
    }

    fn varied_call(&mut self) -> Option<trial::Call> {
        self.describe_calls().nth(self.trial().filter(|trial| trial.varied_call.is_some())?.calls.len())
    }

    fn read_reply(&mut self, id: u32) -> Option<String> {
        self.all_calls().nth(id as usize).and_then(raw_of).map(|raw| raw.to_string())
    }

    fn arguments(&mut self) -> String {
        self.trial().map_or_else(|| "{}".into(), |trial| trial.arguments.to_string())
    }

    fn latency_budget(&mut self) -> trial::Budget {
        let budget = self.trial().map(|trial| trial.budget).unwrap_or_default();
        trial::Budget { p50_ms: budget.p50_ms, p95_ms: budget.p95_ms }
    }

    fn expected(&mut self) -> trial::Expectations {
        let expected = self.trial().map(|trial| trial.expectations.clone()).unwrap_or_default();
        trial::Expectations {
            volatile: expected.volatile,
            nondeterministic: expected.nondeterministic,
            appends: expected.appends,
        }
    }
}

impl state::Host for Guest {
    fn observed(&mut self) -> state::Observation {
        self.trial().map_or(&Observation::default(), |trial| &trial.observation).into()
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
        let gap = |gap: &Gap| match gap {
            Gap::Unobserved(why) => state::Gap::Unobserved(why.clone()),
            Gap::ProbeFailed(why) => state::Gap::ProbeFailed(why.clone()),
        };
        Self {
            watched: observation.watched.clone(),
            effects: observation.effects.iter().map(effect).collect(),
            gaps: observation.gaps.iter().map(gap).collect(),
        }
    }
}

impl event::Host for Guest {
    fn current(&mut self) -> Option<event::Hook> {
        let hook = self.trial()?.hook.clone()?;
        Some(event::Hook {
            event: hook.event,
            client_version: hook.client_version,
            output_schema: hook.output_schema.to_string(),
            specific_fields: hook.specific_fields,
            blocking: match hook.blocking {
                Blocking::Ignored => event::Blocking::Ignored,
                Blocking::StopsAction => event::Blocking::StopsAction,
                Blocking::FeedsBack => event::Blocking::FeedsBack,
                Blocking::KeepsWorking => event::Blocking::KeepsWorking,
            },
            plain_text: match hook.plain_text {
                PlainText::Dropped => event::PlainText::Dropped,
                PlainText::Context => event::PlainText::Context,
                PlainText::Instructions => event::PlainText::Instructions,
                PlainText::Path => event::PlainText::Path,
            },
            plain_text_since: hook.plain_text_since,
            strictness: match hook.strictness {
                Strictness::Lenient => event::Strictness::Lenient,
                Strictness::ErrorsBlock => event::Strictness::ErrorsBlock,
                Strictness::TextBlocks => event::Strictness::TextBlocks,
            },
            context_cap: hook.context_cap,
            conditional: hook.conditional,
            arguments_when_active: hook.arguments_when_active.as_ref().map(Value::to_string),
        })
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

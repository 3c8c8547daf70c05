//! `event`: the hook that the tool is judged as, and what Claude Code makes of its replies.

use hookproof_claude::{Effect, Reading, wire};
use hookproof_model::{Blocking, HookContext, PlainText, Strictness};
use serde_json::Value;

use crate::bindings::wit::event;
use crate::guest::Guest;

impl Guest {
    fn hook(&self) -> Option<&HookContext> {
        let of_the_view = self.access.hook.as_ref().map(|view| &view.context);
        self.facts().and_then(|facts| facts.case.hook.as_deref()).or(of_the_view)
    }

    fn reading_of(&self, id: u32) -> Option<Reading> {
        Some(Reading::of(self.all_calls().nth(id as usize)?, self.hook()?))
    }
}

impl event::Host for Guest {
    fn kind(&mut self) -> Option<String> {
        Some(self.hook()?.kind.name().into())
    }

    fn samples(&mut self) -> Vec<event::Sample> {
        let samples = self.hook().into_iter().flat_map(|hook| &hook.samples);
        samples
            .map(|sample| event::Sample {
                arguments: sample.arguments.to_string(),
                looks_risky: sample.looks_risky,
            })
            .collect()
    }

    fn failed_block(&mut self, id: u32, is_suspect: bool) -> Option<String> {
        let reading = self.reading_of(id)?;
        reading.failed_block.or(reading.idle_exit.filter(|_| is_suspect))
    }

    fn rejection(&mut self, id: u32) -> Option<String> {
        Some(wire::in_words(self.all_calls().nth(id as usize)?.rejection.as_ref()?, &self.hook()?.event))
    }

    fn why_unlisted(&mut self) -> Option<String> {
        self.usage.needed_no_facts |= self.access.unlisted.is_some();
        self.access.unlisted.clone()
    }

    fn current(&mut self) -> Option<event::Hook> {
        let hook = self.hook()?.clone();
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

    fn read(&mut self, id: u32) -> Option<event::Reading> {
        Some(described(&self.reading_of(id)?, self.hook()?))
    }
}

pub(super) fn described(reading: &Reading, hook: &HookContext) -> event::Reading {
    event::Reading {
        summary: reading.summary(hook),
        effect: match reading.effect {
            Effect::Nothing => event::Effect::Nothing,
            Effect::Dropped => event::Effect::Dropped,
            Effect::Error => event::Effect::Error,
            Effect::Context => event::Effect::Context,
            Effect::Applied => event::Effect::Applied,
            Effect::Allows => event::Effect::Allows,
            Effect::Blocks => event::Effect::Blocks,
            Effect::KeepsWorking => event::Effect::KeepsWorking,
        },
        reaches_claude: reading.reaches_claude,
        discarded: reading.discarded.clone(),
        is_failure: reading.is_failure,
        ends_turn: reading.ends_turn,
        longest_text: u32::try_from(reading.longest_text).unwrap_or(u32::MAX),
        text: reading.shown.to_string(),
    }
}

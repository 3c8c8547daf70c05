//! The steps that prepare a tool's state: sample files, and the `setup` calls.

use serde_json::Value;

use super::sequence::Sequence;
use crate::arguments::files;
use crate::model::recording::{Entry, Moment, Purpose};
use crate::model::setup::{self, SetupCall};
use crate::model::{Input, Step};
use crate::observe::Ask;

impl Sequence<'_> {
    pub(super) async fn place_sample_files(&mut self, steps: &[Step]) {
        let named = steps.iter().flat_map(Step::arguments).flat_map(|arguments| files::named_in(&arguments));
        let named = Vec::from_iter(named);
        if !named.is_empty() {
            self.begin_setup().await;
            self.session.put_sample_files(named);
        }
    }

    async fn begin_setup(&mut self) {
        if self.pending_before_setup.is_none() {
            self.session.setup_replies.clear();
            let moment = if self.session.is_new { Moment::Start } else { Moment::Late };
            self.session.pause().await;
            self.session.snapshot(self.recorder, moment, Ask::Files).await;
            self.pending_before_setup = Some(self.session.pending);
        }
    }

    pub(super) async fn call_setup(&mut self, planned: &SetupCall) -> bool {
        self.begin_setup().await;
        let input = match self.session.resolved(&planned.args.clone().into()) {
            Ok(arguments) => Input::tool(&planned.tool, &arguments),
            Err(why) => {
                self.session.setup_replies.push(Value::Null);
                return self.setup_may_fail || self.give_up(why);
            }
        };
        let call = self.session.call(&input).await;
        let error = call.error_text().filter(|_| !self.setup_may_fail);
        self.session.setup_replies.push(setup::data_of(&call));
        self.setup.push(planned.clone());
        self.recorder.push(Entry::Call { purpose: Purpose::Setup, input, call });
        self.session.is_used = true;
        error
            .is_none_or(|error| self.give_up(format!("the `setup` call of {} failed: {error}", planned.tool)))
    }
}

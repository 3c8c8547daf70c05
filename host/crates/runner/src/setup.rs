//! The steps that prepare a tool's state: sample files, and the `setup` calls.

use hookproof_analysis::usable;
use hookproof_arguments::files;
use hookproof_model::recording::{Entry, Moment, Purpose};
use hookproof_model::setup::{self, SetupCall};
use hookproof_model::{Call, Input, Step};
use hookproof_observe::Ask;
use serde_json::Value;

use super::sequence::Sequence;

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
            let moment = if self.session.is_new { Moment::Start } else { Moment::Late };
            self.session.pause().await;
            self.session.snapshot(self.recorder, moment, Ask::Files).await;
            self.pending_before_setup = Some(self.session.pending);
        }
    }

    pub(super) async fn call_setup(&mut self, planned: &SetupCall) -> bool {
        self.begin_setup().await;
        if self.setup.is_empty() {
            self.session.setup_replies.clear();
        }
        let call = match self.send(planned).await {
            Ok(call) => call,
            Err(why) => return self.give_up(why),
        };
        self.session.setup_replies.push(setup::data_of(&call));
        self.setup.push(planned.clone());
        (call.error_text().filter(|_| !self.is_rerun))
            .is_none_or(|error| self.give_up(format!("the `setup` call of {} failed: {error}", planned.tool)))
    }

    pub(super) async fn try_setup(&mut self, tries: &[SetupCall]) -> bool {
        let mut reply = Value::Null;
        for planned in tries {
            match self.send(planned).await {
                Ok(call) if call.is_final() => return false,
                Ok(call) if usable::is_usable(&call, true) => {
                    reply = setup::data_of(&call);
                    break;
                }
                _ => {}
            }
        }
        self.session.setup_replies.push(reply);
        true
    }

    /// An error if its arguments name something that no earlier reply has.
    async fn send(&mut self, planned: &SetupCall) -> Result<Call, String> {
        let input = Input::tool(&planned.tool, &self.session.resolved(&planned.args.clone().into())?);
        let call = self.session.call(&input).await;
        self.recorder.push(Entry::Call { purpose: Purpose::Setup, input, call: call.clone() });
        self.session.is_used = true;
        Ok(call)
    }
}

//! One suite of an audit, and what it says of a tool.

use std::sync::Arc;

use anyhow::{Result, bail};

use super::{call_errors, codes};
use crate::claude::wire;
use crate::component::{Access, Binary, Needs, Runtime, Suite, is_reserved_name};
use crate::config::SuiteSpec;
use crate::model::report::{AddedCall, Finding, SuiteResult};
use crate::model::{Experiments, Facts, Rule, Tool, UserError, Verdict};

/// The weight of a suite that could not say its own.
const FALLBACK_WEIGHT: u32 = 10;

/// Gives the suite of this name its way to the target, or to the recording.
pub type ExperimentsFor<'a> = &'a dyn Fn(&str) -> Arc<dyn Experiments>;

pub struct LoadedSuite {
    pub name: String,
    pub weight: u32,
    pub needs: Needs,
    /// Whether it may look at the server or its files while it judges.
    pub has_grants: bool,
    pub suite: Suite,
}

impl LoadedSuite {
    pub fn new(suite: Suite, weight: Option<u32>) -> Self {
        let usage = suite.usage();
        let (name, own_weight, needs) = match &suite.manifest {
            Ok(manifest) => (manifest.name.clone(), manifest.weight, manifest.needs),
            Err(_) => (usage.name, FALLBACK_WEIGHT, Needs::empty()),
        };
        Self {
            name,
            weight: weight.unwrap_or(own_weight),
            needs,
            has_grants: !usage.grants.is_empty(),
            suite,
        }
    }

    pub async fn of_user(runtime: &Arc<Runtime>, spec: &SuiteSpec) -> Result<Self> {
        let binary = Binary::load(&spec.suite, spec.sha256.as_deref(), &runtime.services.context).await?;
        let loaded = Self::new(
            Suite::load(runtime, binary, spec.config.as_ref(), spec.grants.clone()).await?,
            spec.weight,
        );
        refuse_builtin_names(&spec.suite.to_string_lossy(), &loaded.name, loaded.rules())?;
        Ok(loaded)
    }

    pub fn rules(&self) -> &[Rule] {
        self.suite.manifest.as_ref().map_or(&[], |manifest| &manifest.rules)
    }

    /// Without facts, `facts` holds the finding that says why the tool was not called.
    pub async fn judge(
        &self,
        tool: &Tool,
        facts: &Result<Arc<Facts>, Finding>,
        experiments: ExperimentsFor<'_>,
    ) -> SuiteResult {
        let needs_calls = self.needs.contains(Needs::CALLS);
        if let (Err(not_called), true) = (facts, needs_calls) {
            let why = wire::why_unlisted(tool.input_schema()).filter(|why| *why == not_called.message);
            let rejected = self.rules().iter().find(|rule| rule.code == wire::REJECTED).zip(why);
            let finding = rejected.map_or_else(|| not_called.clone(), |(rule, why)| Finding::new(rule, why));
            return SuiteResult::new(&self.name, vec![finding], Default::default());
        }
        let mut access = Access { facts: facts.as_ref().ok().cloned(), ..Access::default() };
        if self.needs.contains(Needs::EXPERIMENTS) || self.has_grants {
            access.view = access.runner.insert(experiments(&self.name)).view().await;
        }
        let (judgement, usage) = self.suite.assess(tool, access).await;
        let (mut findings, details) = match judgement {
            Ok(judgement) => (judgement.findings, judgement.details),
            Err(cause) => (vec![Finding::new(&codes::SUITE_FAILED, cause)], Default::default()),
        };
        findings.extend(
            facts
                .iter()
                .filter(|_| needs_calls)
                .filter_map(|facts| call_errors::in_calls(facts, &usage.added_calls)),
        );
        if let Some(stopped) =
            facts.as_ref().ok().filter(|_| needs_calls).and_then(|facts| call_errors::stopped(facts))
        {
            // It is the cause of any other doubt.
            findings.retain(|finding| finding.verdict != Verdict::Indeterminate);
            if findings.iter().all(|finding| finding.verdict != Verdict::Fail) {
                findings.push(stopped);
            }
        }
        SuiteResult {
            added_calls: AddedCall::merged(usage.listed_calls),
            ..SuiteResult::new(&self.name, findings, details)
        }
    }
}

/// A user's suite must not pass for a built-in one.
pub fn refuse_builtin_names(file: &str, name: &str, rules: &[Rule]) -> Result<()> {
    if is_reserved_name(name) {
        bail!(UserError::new(
            format!("{file} calls itself `{name}`, which is a built-in name"),
            "give the suite a name of its own"
        ));
    }
    if let Some(rule) = rules.iter().find(|rule| codes::is_reserved(&rule.code)) {
        bail!(UserError::new(
            format!("{file} declares {}, which would pass for a built-in code", rule.code),
            "give its codes a prefix of their own"
        ));
    }
    Ok(())
}

//! One suite of an audit, and what it says of a tool.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, bail};
use hookproof_component::{Access, Binary, Evidence, Needs, Runtime, Suite};
use hookproof_config::SuiteSpec;
use hookproof_model::recording::NotCalled;
use hookproof_model::report::{AddedCall, Finding, SuiteResult};
use hookproof_model::{Case, Experiments, Facts, Rule, Tool, UserError, Verdict};

use super::{call_errors, codes};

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
    /// Whether it runs though neither the user nor the default list names it.
    pub is_unasked: bool,
    has_judged: AtomicBool,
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
            is_unasked: false,
            has_judged: AtomicBool::new(false),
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

    pub fn evidence(&self) -> &[Evidence] {
        self.suite.manifest.as_ref().map_or(&[], |manifest| &manifest.evidence)
    }

    /// Whether it judges a project's hooks, and not only the tools that they call.
    pub fn is_for_hooks(&self) -> bool {
        self.reads_a_view() && !self.needs.contains(Needs::EVENT)
    }

    pub fn reads_a_view(&self) -> bool {
        !self.evidence().is_empty()
    }

    /// `None` if the report has no use for the result. Nobody wants the doubts or the facts of a suite that they did not ask for.
    pub fn worth_showing(&self, mut result: SuiteResult) -> Option<SuiteResult> {
        if self.is_unasked {
            let had_doubts = result.evidence.iter().any(|finding| finding.verdict == Verdict::Indeterminate);
            result.evidence.retain(|finding| finding.verdict != Verdict::Indeterminate);
            let mut details = result.details.parsed();
            details.retain(|key, _| key != "facts" && key != "summary");
            if had_doubts && result.evidence.is_empty() {
                return None;
            }
            result = SuiteResult {
                added_calls: result.added_calls,
                ..SuiteResult::new(&self.name, result.evidence, details)
            };
        }
        let applies = result.details.get("applies") != false;
        let has_own_findings = result.findings.iter().any(|code| !codes::is_about_the_calls(code));
        (applies || has_own_findings).then_some(result)
    }

    /// Whether it asks the runner for more while it judges.
    pub fn needs_the_runner(&self) -> bool {
        self.needs.contains(Needs::EXPERIMENTS)
            || self.has_grants
            || self.evidence().contains(&Evidence::Firing)
    }

    pub fn has_judged(&self) -> bool {
        self.has_judged.load(Ordering::Relaxed)
    }

    /// For a tool or a hook of which there are no calls. `None` if the suite found nothing that it could judge.
    pub async fn judge_without_facts(&self, tool: &Tool, access: Access) -> Option<Vec<Finding>> {
        let (judgement, usage) = self.suite.assess(tool, access).await;
        if !usage.needed_no_facts && !self.is_for_hooks() && !self.rules().is_empty() {
            return None;
        }
        self.has_judged.store(true, Ordering::Relaxed);
        Some(judgement.map_or_else(
            |cause| vec![Finding::new(&codes::SUITE_FAILED, cause)],
            |judgement| judgement.findings,
        ))
    }

    /// Without facts, `facts` says why the tool was not called.
    pub async fn judge(
        &self,
        case: &Case,
        facts: &Result<Arc<Facts>, NotCalled>,
        experiments: ExperimentsFor<'_>,
    ) -> SuiteResult {
        self.has_judged.store(true, Ordering::Relaxed);
        let (tool, needs_calls) = (&case.tool, self.needs.contains(Needs::CALLS));
        if let (Err(why), true) = (facts, needs_calls) {
            let mut findings = Vec::new();
            if let (NotCalled::Unlisted(why), true) =
                (why, self.needs.contains(Needs::EVENT) && !self.is_for_hooks())
            {
                let access = Access { unlisted: Some(why.clone()), ..Access::default() };
                findings = self.judge_without_facts(tool, access).await.unwrap_or_default();
            }
            if findings.is_empty() {
                findings.push(call_errors::not_called(why, tool));
            }
            return SuiteResult::new(&self.name, findings, Default::default());
        }
        let mut access =
            Access { facts: facts.as_ref().ok().cloned(), hook: case.view.clone(), ..Access::default() };
        if self.needs_the_runner() {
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

/// A user's suite must not pass for the host.
pub fn refuse_builtin_names(file: &str, name: &str, rules: &[Rule]) -> Result<()> {
    if name.eq_ignore_ascii_case("all") {
        bail!(UserError::new(
            format!("{file} calls itself `{name}`, which --suite takes for every suite"),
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

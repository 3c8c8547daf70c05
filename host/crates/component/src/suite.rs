//! A suite, ready to judge tools.

use std::sync::Arc;

use anyhow::Result;
use serde_json::{Map, Value};

use super::bindings::evidence::DeclaredEvidence;
pub use super::bindings::judge::Needs;
use super::bindings::{Suite as Exports, SuitePre, judge};
use super::guest::{Declined, Guest, Usage};
use super::prepared::Prepared;
use super::{Access, Binary, Evidence, Kind, Runtime};
use hookproof_config::Grants;
use hookproof_model::report::{ComponentUse, Finding, Place};
use hookproof_model::{Refusal, Rule, Tool, Verdict, text};

/// How many findings of one suite on one tool reach the report, and how many bytes of details.
const FINDINGS_KEPT: usize = 50;
const DETAILS_KEPT: usize = 64 << 10;

#[derive(Clone)]
pub struct Manifest {
    pub name: String,
    pub description: String,
    pub weight: u32,
    pub needs: Needs,
    /// Empty unless it is a suite for hooks.
    pub evidence: Vec<Evidence>,
    pub rules: Vec<Rule>,
}

pub struct Suite {
    /// The error says why the suite could not describe itself.
    pub manifest: Result<Manifest, String>,
    component: Arc<Prepared>,
    instance: SuitePre<Guest>,
}

pub struct Judgement {
    pub findings: Vec<Finding>,
    pub details: Map<String, Value>,
}

impl Suite {
    pub async fn load(
        runtime: &Arc<Runtime>,
        binary: Binary,
        config: Option<&Value>,
        grants: Grants,
    ) -> Result<Self> {
        let component = Prepared::new(&runtime.services, &binary, Kind::Suite, config, grants)?;
        let declares_evidence = binary.declares_evidence();
        let linked = runtime.link(Arc::new(binary)).await?;
        let instance = SuitePre::new(linked.clone()).map_err(|error| component.misfit(&error))?;
        let ungranted = Arc::new(component.reconfigured(None, Grants::default()));
        let (described, _) = Guest::run(&ungranted, instance.engine(), Access::default(), |store| {
            Box::pin(async move {
                let running = linked.instantiate_async(&mut *store).await?;
                let manifest = Exports::new(&mut *store, &running)?
                    .hookproof_audit_judge()
                    .call_describe(&mut *store)
                    .await?;
                let mut evidence = Vec::new();
                if declares_evidence {
                    evidence = DeclaredEvidence::new(&mut *store, &running)?
                        .hookproof_audit_hook_needs()
                        .call_evidence(store)
                        .await?;
                }
                Ok(Ok((manifest, evidence)))
            })
        })
        .await;
        Ok(Self {
            manifest: described.and_then(|(manifest, evidence)| read_manifest(manifest, &evidence)),
            component,
            instance,
        })
    }

    pub fn usage(&self) -> ComponentUse {
        self.component.usage()
    }

    /// The judgement or the cause of there being none, and what the suite did.
    pub async fn assess(&self, tool: &Tool, access: Access) -> (Result<Judgement, String>, Usage) {
        let manifest = match &self.manifest {
            Ok(manifest) => manifest,
            Err(cause) => return (Err(cause.clone()), Usage::default()),
        };
        let access = Access { needs: manifest.needs, evidence: manifest.evidence.clone(), ..access };
        let tool = judge::Tool {
            name: tool.name.clone(),
            description: tool.description().into(),
            read_only: tool.claims("readOnlyHint"),
            destructive: tool.claims("destructiveHint"),
            listing: tool.listing.to_string(),
        };
        let (instance, config) = (self.instance.clone(), self.component.config.clone());
        let (judgement, usage) = Guest::run(&self.component, self.instance.engine(), access, |store| {
            Box::pin(async move {
                let suite = instance.instantiate_async(&mut *store).await?;
                Ok(suite.hookproof_audit_judge().call_assess(store, &tool, &config).await?.map_err(
                    |failure| match failure {
                        judge::Failure::BadConfig(words) => Declined::bad_config(&words),
                        judge::Failure::Denied(words) => Declined::Denied(words),
                        judge::Failure::Other(words) => Declined::Other(words),
                    },
                ))
            })
        })
        .await;
        // A suite that shrugs off a refusal must not pass a tool on what it did not see.
        let admits_it = |judgement: &judge::Judgement| {
            judgement.findings.iter().any(|finding| finding.severity == Some(judge::Severity::Indeterminate))
        };
        let unseen = match usage.missed_an_experiment && !judgement.as_ref().is_ok_and(admits_it) {
            true => Some(Refusal::NotRecorded.to_string()),
            false => usage.gaps.first().map(ToString::to_string),
        };
        let undeclared = usage.undeclared.map(|need| {
            let list = if Evidence::named(need).is_some() { "evidence" } else { "needs" };
            format!("it asked for evidence that its manifest lacks; add `{need}` to its `{list}`")
        });
        let judgement = undeclared.or(unseen).map_or(judgement, Err);
        (judgement.and_then(|judgement| read_judgement(judgement, manifest)), usage)
    }
}

fn read_manifest(manifest: judge::Manifest, evidence: &[String]) -> Result<Manifest, String> {
    // Only ASCII, so that no name can pass for another by its looks.
    let is_plain = |name: &str| {
        (1..=40).contains(&name.len())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    if let Some(name) =
        manifest.codes.iter().map(|code| &code.id).chain([&manifest.name]).find(|name| !is_plain(name))
    {
        return Err(format!(
            "its manifest has the name `{}`; a name is up to 40 letters, digits and dashes",
            text::clip(name, 60)
        ));
    }
    let short = |text: &str| text::clip(text, 1000).into_owned();
    let rule = |code: judge::Code| Rule {
        code: code.id.into(),
        verdict: verdict_of(code.severity),
        title: short(&code.title).into(),
        explanation: short(&code.explanation).into(),
        fix: short(&code.fix).into(),
    };
    let known = |name: &String| {
        let help = || text::suggest(name, Evidence::ALL.map(Evidence::name));
        Evidence::named(name)
            .ok_or_else(|| format!("there is no evidence `{}`; {}", text::clip(name, 60), help()))
    };
    let evidence = evidence.iter().map(known).collect::<Result<Vec<_>, _>>()?;
    let mut needs = manifest.needs;
    if needs.contains(Needs::STATE)
        || needs.contains(Needs::EXPERIMENTS)
        || evidence.contains(&Evidence::Runs)
    {
        needs |= Needs::CALLS;
    }
    Ok(Manifest {
        name: manifest.name,
        description: short(&manifest.description),
        weight: manifest.weight,
        needs,
        evidence,
        rules: manifest.codes.into_iter().map(rule).collect(),
    })
}

fn read_judgement(judgement: judge::Judgement, manifest: &Manifest) -> Result<Judgement, String> {
    let details = match judgement.details.trim() {
        "" | "null" => Map::new(),
        details if details.len() > DETAILS_KEPT => {
            return Err(format!("its `details` are over {} KiB", DETAILS_KEPT >> 10));
        }
        details => serde_json::from_str(details)
            .map_err(|error| format!("its `details` are not a JSON object: {error}"))?,
    };
    let read_finding = |finding: judge::Finding| {
        let rule = manifest.rules.iter().find(|rule| rule.code == finding.code);
        let rule = rule.ok_or_else(|| {
            format!(
                "it reported the code `{}`, which its manifest does not declare",
                text::clip(&finding.code, 60)
            )
        })?;
        let place = finding
            .evidence
            .map(|seen| Place::new(seen.block, seen.pointer, seen.before, seen.after))
            .unwrap_or_default();
        Ok(Finding {
            verdict: finding.severity.map_or(rule.verdict, verdict_of),
            place,
            ..Finding::new(rule, finding.message)
        })
    };
    let mut findings =
        judgement.findings.into_iter().map(read_finding).collect::<Result<Vec<_>, String>>()?;
    // The worst come first, so that cutting the list cannot change the verdict.
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.verdict));
    findings.truncate(FINDINGS_KEPT);
    Ok(Judgement { findings, details })
}

fn verdict_of(severity: judge::Severity) -> Verdict {
    match severity {
        judge::Severity::Warn => Verdict::Warn,
        judge::Severity::Indeterminate => Verdict::Indeterminate,
        judge::Severity::Fail => Verdict::Fail,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use hookproof_model::Context;
    use hookproof_testing::{Recorded, Silent};

    #[tokio::test]
    async fn evidence_that_a_manifest_does_not_need_is_withheld() {
        let runtime =
            Runtime::new(&Context { limits: Default::default(), console: Arc::new(Silent::default()) });
        let mut suite =
            Suite::load(&runtime, Binary::builtin("side-effects").unwrap(), None, Grants::default())
                .await
                .unwrap();
        let facts = hookproof_analysis::analyse(&Recorded::reader().quiet().recording).map(Arc::new).unwrap();
        let access = Access { facts: Some(facts.clone()), ..Access::default() };
        assert!(suite.assess(&facts.case.tool, access.clone()).await.0.is_ok());
        suite.manifest.as_mut().unwrap().needs = Needs::CALLS;
        assert!(
            suite.assess(&facts.case.tool, access).await.0.is_err_and(|cause| cause.contains("add `state`"))
        );
    }
}

//! The suites of an audit: which run, and what each says of a tool.

use std::sync::Arc;

use anyhow::{Result, bail};
use futures::future::try_join_all;

use super::trouble::trouble_with_calls;
use super::{Ran, codes};
use crate::component::{Binary, DEFAULT_SUITES, Kind, Manifest, Needs, Reach, Runtime, Suite, builtin_names};
use crate::config::{Grants, Loaded, SuiteSpec};
use crate::model::report::{ComponentUse, Finding, SuiteResult};
use crate::model::{Advice, Call, Experiments, Rule, Tool, text};

/// The weight of a suite that could not say its own.
const FALLBACK_WEIGHT: u32 = 10;

#[derive(Clone, Default)]
pub struct Selection {
    /// From `--suite`. Empty if it was not given.
    pub names: Vec<String>,
    pub has_event: bool,
    pub is_mod: bool,
}

impl Selection {
    /// The built-in suites that come with an event or a mod.
    fn companions(&self) -> impl Iterator<Item = String> {
        let companions =
            [("hook-contract", self.has_event), ("errors", self.is_mod), ("mod-contract", self.is_mod)];
        companions.into_iter().filter(|(_, applies)| *applies).map(|(name, _)| name.into())
    }

    fn lacks(&self, needs: Needs) -> Option<&'static str> {
        let needed =
            [(Needs::EVENT, self.has_event, "--event NAME"), (Needs::TOOL_MOD, self.is_mod, "--mod DIR")];
        needed.into_iter().find(|(need, has, _)| needs.contains(*need) && !has).map(|(.., flag)| flag)
    }
}

struct Member {
    name: String,
    weight: u32,
    needs: Needs,
    /// Whether it is the user's, which may have grants and take its time.
    is_foreign: bool,
    suite: Suite,
}

pub struct Panel(Vec<Member>);

impl Member {
    fn new(suite: Suite, weight: Option<u32>) -> Self {
        let (name, own_weight, needs) = match &suite.manifest {
            Ok(manifest) => (manifest.name.clone(), manifest.weight, manifest.needs),
            Err(_) => (suite.usage().name, FALLBACK_WEIGHT, Needs::empty()),
        };
        Self { name, weight: weight.unwrap_or(own_weight), needs, is_foreign: false, suite }
    }

    async fn of_user(runtime: &Arc<Runtime>, spec: &SuiteSpec) -> Result<Self> {
        let binary = Binary::read(&spec.suite, spec.sha256.as_deref(), &runtime.context.limits)?;
        let member = Self::new(
            Suite::load(runtime, binary, spec.config.as_ref(), spec.grants.clone()).await?,
            spec.weight,
        );
        let is_reserved = |code: &str| {
            let prefix: String = code
                .chars()
                .skip_while(|first| !first.is_ascii_alphabetic())
                .take_while(char::is_ascii_alphabetic)
                .collect();
            codes::RESERVED_PREFIXES.contains(&prefix.to_uppercase().as_str())
        };
        let file = spec.suite.display();
        if Binary::builtin(&member.name).is_some_and(|builtin| builtin.kind() == Some(Kind::Suite))
            || member.name.eq_ignore_ascii_case("all")
        {
            bail!(Advice::new(
                format!("{file} calls itself `{}`, which is a built-in name", member.name),
                "give the suite a name of its own"
            ));
        }
        if let Some(rule) = member.rules().iter().find(|rule| is_reserved(&rule.code)) {
            bail!(Advice::new(
                format!("{file} declares {}, which would pass for a built-in code", rule.code),
                "give its codes a prefix of their own"
            ));
        }
        Ok(Self { is_foreign: true, ..member })
    }

    fn rules(&self) -> &[Rule] {
        self.suite.manifest.as_ref().map_or(&[], |manifest| &manifest.rules)
    }

    async fn judge(
        &self,
        tool: &Tool,
        trial: Option<&Result<Ran, Finding>>,
        lend: &dyn Fn() -> Reach,
        added_calls: &mut Vec<Call>,
    ) -> SuiteResult {
        let needs_calls = self.needs.contains(Needs::CALLS);
        let ran = match trial {
            Some(Err(not_run)) if needs_calls => {
                return SuiteResult::new(&self.name, vec![not_run.clone()], Default::default());
            }
            trial => trial.and_then(|trial| trial.as_ref().ok()),
        };
        let lab = ran
            .filter(|_| self.needs.contains(Needs::EXPERIMENTS))
            .map(|ran| ran.lab.clone() as Arc<dyn Experiments>);
        let reach = Reach { trial: ran.map(|ran| ran.trial.clone()), experiments: lab, ..lend() };
        let (judgement, experiments) = self.suite.assess(tool, reach).await;
        let (mut findings, details) = match judgement {
            Ok(judgement) => (judgement.findings, judgement.details),
            Err(cause) => (vec![Finding::new(&codes::SUITE_FAILED, cause)], Default::default()),
        };
        if let Some(ran) = ran.filter(|_| needs_calls) {
            findings.extend(trouble_with_calls(ran, &experiments));
        }
        added_calls.extend(experiments);
        SuiteResult::new(&self.name, findings, details)
    }
}

impl Panel {
    pub async fn load(runtime: &Arc<Runtime>, loaded: &Loaded, selection: &Selection) -> Result<Self> {
        let is_all = |name: &String| name.trim().eq_ignore_ascii_case("all");
        let in_config = loaded.config.suites.as_ref().filter(|_| selection.names.is_empty());
        let mut names = in_config.unwrap_or(&selection.names).clone();
        let is_narrowed = !selection.names.is_empty() && !selection.names.iter().any(is_all);
        if (names.is_empty() && in_config.is_none()) || names.iter().any(is_all) {
            names.splice(0..0, DEFAULT_SUITES.map(String::from));
        }
        names.extend(selection.companions().filter(|_| !is_narrowed));

        let mut binaries: Vec<Binary> = Vec::new();
        let mut other_names = Vec::new();
        for name in names.iter().filter(|name| !is_all(name)) {
            match Binary::builtin(name).filter(|binary| binary.kind() == Some(Kind::Suite)) {
                Some(binary) if binaries.iter().any(|other| other.name == binary.name) => {}
                Some(binary) => binaries.push(binary),
                None => other_names.push(name.trim()),
            }
        }
        let builtin = async |binary| {
            anyhow::Ok(Member::new(Suite::load(runtime, binary, None, Grants::default()).await?, None))
        };
        let own = loaded.config.components.iter().map(|spec| Member::of_user(runtime, spec));
        let (mut members, own) =
            futures::try_join!(try_join_all(binaries.into_iter().map(builtin)), try_join_all(own))?;

        if let Some(unknown) =
            other_names.iter().find(|name| !own.iter().any(|member| member.name.eq_ignore_ascii_case(name)))
        {
            let known: Vec<String> = builtin_names(Kind::Suite)
                .map(String::from)
                .chain(own.iter().map(|member| member.name.clone()))
                .collect();
            let (cause, help) = (
                format!("there is no suite `{unknown}`"),
                text::suggest(unknown, known.iter().map(String::as_str)),
            );
            bail!(match in_config.and_then(|names| names.iter().position(|name| name.trim() == *unknown)) {
                Some(index) => loaded.error_at(&format!("/suites/{index}"), cause, help),
                None => Advice::new(cause, help),
            });
        }
        members.extend(own.into_iter().filter(|member| {
            !is_narrowed || other_names.iter().any(|name| member.name.eq_ignore_ascii_case(name))
        }));
        Self::applicable(members, selection, is_narrowed)
    }

    fn applicable(mut members: Vec<Member>, selection: &Selection, is_narrowed: bool) -> Result<Self> {
        for (index, member) in members.iter().enumerate() {
            if let Some(flag) = selection.lacks(member.needs).filter(|_| is_narrowed) {
                bail!(Advice::new(
                    format!("the suite `{}` has nothing to judge here", member.name),
                    format!("it needs {flag}")
                ));
            }
            let shares_a_code = |other: &Member| {
                other.rules().iter().any(|rule| member.rules().iter().any(|own| own.code == rule.code))
            };
            if let Some(other) =
                members[..index].iter().find(|other| other.name == member.name || shares_a_code(other))
            {
                bail!(Advice::new(
                    format!("the suites `{}` and `{}` share a name or a code", other.name, member.name),
                    "list each suite once"
                ));
            }
        }
        members.retain(|member| selection.lacks(member.needs).is_none());
        if members.is_empty() {
            bail!(Advice::new("no suite would run", "name some under `suites`, or remove the key"));
        }
        Ok(Self(members))
    }

    pub fn needs(&self, need: Needs) -> bool {
        self.0.iter().any(|member| member.needs.contains(need))
    }

    /// Whether a trial can be judged later, when the server has moved on or is gone.
    pub(super) fn judges_from_evidence_alone(&self) -> bool {
        !self.needs(Needs::EXPERIMENTS) && !self.0.iter().any(|member| member.is_foreign)
    }

    pub fn needs_calls(&self) -> bool {
        self.needs(Needs::CALLS)
    }

    pub fn manifests(&self) -> impl Iterator<Item = &Manifest> {
        self.0.iter().filter_map(|member| member.suite.manifest.as_ref().ok())
    }

    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.0.iter().flat_map(Member::rules)
    }

    pub fn usage(&self) -> Vec<ComponentUse> {
        self.0
            .iter()
            .map(|member| ComponentUse { name: member.name.clone(), ..member.suite.usage() })
            .collect()
    }

    /// Each suite's result with its weight, and the calls that the suites added.
    pub(super) async fn judge(
        &self,
        tool: &Tool,
        trial: Option<&Result<Ran, Finding>>,
        lend: &dyn Fn() -> Reach,
    ) -> (Vec<(SuiteResult, u32)>, Vec<Call>) {
        let (mut results, mut added_calls) = (Vec::new(), Vec::new());
        for member in &self.0 {
            results.push((member.judge(tool, trial, lend, &mut added_calls).await, member.weight));
        }
        (results, added_calls)
    }
}

//! The suites of an audit: which run, and what each says of a tool.

use std::sync::Arc;

use anyhow::{Result, bail};
use futures::future::try_join_all;

use super::loaded::{ExperimentsFor, LoadedSuite};
use super::{call_errors, codes, summary};
use crate::analysis;
use crate::component::{
    Access, Binary, Kind, Manifest, Needs, Runs, Runtime, Suite, builtin_names, suites_that_run,
};
use crate::config::{Grants, Loaded};
use crate::model::recording::NotCalled;
use crate::model::report::{ComponentUse, Finding, ToolReport};
use crate::model::{Played, Rule, Secrets, Tool, UserError, text};
use crate::runner::Recorder;

#[derive(Clone, Default)]
pub struct Selection {
    /// From `--suite`. Empty if it was not given.
    pub names: Vec<String>,
    pub has_event: bool,
    pub is_mod: bool,
    /// For a replay, the built-in suites that ran. They take the place of the default ones.
    pub recorded: Option<Vec<String>>,
}

impl Selection {
    /// The built-in suites that come with an event or a mod.
    fn companions(&self) -> impl Iterator<Item = String> {
        let applying = [(Runs::WithAnEvent, self.has_event), (Runs::WithAMod, self.is_mod)].into_iter();
        applying.filter(|(_, applies)| *applies).flat_map(|(runs, _)| suites_that_run(runs)).map(String::from)
    }

    fn lacks(&self, needs: Needs) -> Option<&'static str> {
        let needed =
            [(Needs::EVENT, self.has_event, "--event NAME"), (Needs::TOOL_MOD, self.is_mod, "--mod DIR")];
        needed.into_iter().find(|(need, has, _)| needs.contains(*need) && !has).map(|(.., flag)| flag)
    }
}

pub struct Suites(Vec<LoadedSuite>);

impl Suites {
    pub async fn load(runtime: &Arc<Runtime>, loaded: &Loaded, selection: &Selection) -> Result<Self> {
        let is_all = |name: &String| name.trim().eq_ignore_ascii_case("all");
        let in_config = loaded.config.suites.as_ref().filter(|_| selection.names.is_empty());
        let mut names = in_config.unwrap_or(&selection.names).clone();
        let is_narrowed = !selection.names.is_empty() && !selection.names.iter().any(is_all);
        let is_unsaid = names.is_empty() && in_config.is_none();
        if let Some(recorded) = selection.recorded.clone().filter(|_| is_unsaid) {
            names = recorded;
        } else {
            if is_unsaid || names.iter().any(is_all) {
                names.splice(0..0, suites_that_run(Runs::ByDefault).map(String::from));
            }
            names.extend(selection.companions().filter(|_| !is_narrowed));
        }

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
            anyhow::Ok(LoadedSuite::new(Suite::load(runtime, binary, None, Grants::default()).await?, None))
        };
        let own = loaded.config.components.iter().map(|spec| LoadedSuite::of_user(runtime, spec));
        let (mut suites, own) =
            futures::try_join!(try_join_all(binaries.into_iter().map(builtin)), try_join_all(own))?;

        // A suite of the user's takes the place of a built-in one with its name.
        let is_replaced = |builtin: &mut LoadedSuite| {
            own.iter().any(|suite| suite.name.eq_ignore_ascii_case(&builtin.name))
        };
        let replaced = Vec::from_iter(suites.extract_if(.., is_replaced).map(|suite| suite.name));
        other_names.extend(replaced.iter().map(String::as_str));
        if let Some(unknown) =
            other_names.iter().find(|name| !own.iter().any(|suite| suite.name.eq_ignore_ascii_case(name)))
        {
            let known: Vec<String> = builtin_names(Kind::Suite)
                .map(String::from)
                .chain(own.iter().map(|suite| suite.name.clone()))
                .collect();
            let (cause, help) = (
                format!("there is no suite `{unknown}`"),
                text::suggest(unknown, known.iter().map(String::as_str)),
            );
            bail!(match in_config.and_then(|names| names.iter().position(|name| name.trim() == *unknown)) {
                Some(index) => loaded.error_at(&format!("/suites/{index}"), cause, help),
                None => UserError::new(cause, help),
            });
        }
        suites.extend(own.into_iter().filter(|suite| {
            !is_narrowed || other_names.iter().any(|name| suite.name.eq_ignore_ascii_case(name))
        }));
        Self::applicable(suites, selection, is_narrowed)
    }

    fn applicable(mut suites: Vec<LoadedSuite>, selection: &Selection, is_narrowed: bool) -> Result<Self> {
        for (index, suite) in suites.iter().enumerate() {
            if let Some(flag) = selection.lacks(suite.needs).filter(|_| is_narrowed) {
                bail!(UserError::new(
                    format!("the suite `{}` has nothing to judge here", suite.name),
                    format!("it needs {flag}")
                ));
            }
            let shares_a_code = |other: &LoadedSuite| {
                other.rules().iter().any(|rule| suite.rules().iter().any(|own| own.code == rule.code))
            };
            if let Some(other) =
                suites[..index].iter().find(|other| other.name == suite.name || shares_a_code(other))
            {
                bail!(UserError::new(
                    format!("the suites `{}` and `{}` share a name or a code", other.name, suite.name),
                    "list each suite once"
                ));
            }
        }
        suites.retain(|suite| selection.lacks(suite.needs).is_none());
        if suites.is_empty() {
            bail!(UserError::new("no suite would run", "name some under `suites`, or remove the key"));
        }
        Ok(Self(suites))
    }

    pub fn needs(&self, need: Needs) -> bool {
        self.0.iter().any(|suite| suite.needs.contains(need))
    }

    /// Whether a tool can be judged later, when the server has moved on or is gone.
    pub fn need_only_the_recording(&self) -> bool {
        !self.needs(Needs::EXPERIMENTS) && !self.0.iter().any(|suite| suite.has_grants)
    }

    pub fn manifests(&self) -> impl Iterator<Item = &Manifest> {
        self.0.iter().filter_map(|suite| suite.suite.manifest.as_ref().ok())
    }

    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.0.iter().flat_map(LoadedSuite::rules)
    }

    pub fn usage(&self) -> Vec<ComponentUse> {
        self.0.iter().map(|suite| ComponentUse { name: suite.name.clone(), ..suite.suite.usage() }).collect()
    }

    /// The findings on one hook's calls in a session.
    pub async fn judge_played(&self, tool: &Tool, played: Played) -> Vec<Finding> {
        let (access, mut findings) =
            (Access { played: Some(played.into()), ..Access::default() }, Vec::new());
        for LoadedSuite { suite, .. } in &self.0 {
            let broke = |cause| vec![Finding::new(&codes::SUITE_FAILED, cause)];
            findings.extend(
                suite.assess(tool, access.clone()).await.0.map_or_else(broke, |judgement| judgement.findings),
            );
        }
        findings
    }

    /// `earlier` is the report from before the recording was amended. That changes only the state, so the
    /// other suites keep their results.
    pub async fn judge(
        &self,
        recorder: &Recorder,
        experiments: ExperimentsFor<'_>,
        earlier: Option<&ToolReport>,
        secrets: &Secrets,
    ) -> ToolReport {
        let (tool, facts) = {
            let recording = recorder.lock();
            let tool = recording.case.tool.clone();
            let not_called =
                || call_errors::not_called(recording.not_called().unwrap_or(&NotCalled::NotNeeded), &tool);
            let facts = analysis::analyse(&recording).map(Arc::new).ok_or_else(not_called);
            (tool, facts)
        };
        let mut results = Vec::new();
        // A command has no listing, and that is all that a suite without calls can judge.
        let applies = |suite: &&LoadedSuite| {
            !tool.is_handler || suite.needs.contains(Needs::CALLS) || suite.rules().is_empty()
        };
        for suite in self.0.iter().filter(applies) {
            let kept = earlier
                .filter(|_| !suite.needs.contains(Needs::STATE))
                .and_then(|earlier| earlier.result(&suite.name));
            let result = match kept {
                Some(kept) => kept.clone(),
                None => summary::fit_to_show(suite.judge(&tool, &facts, experiments).await, secrets),
            };
            results.push((result, suite.weight));
        }
        summary::tool_report(&recorder.lock(), facts.as_deref().ok(), results, secrets)
    }
}

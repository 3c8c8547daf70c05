//! The suites of an audit: which run, and what each says of a tool.

use std::sync::Arc;

use anyhow::{Result, bail};
use futures::future::try_join_all;
use hookproof_analysis as analysis;
use hookproof_component::{
    Access, Binary, Evidence, Kind, Manifest, Needs, Runs, Runtime, Suite, builtin_names, suites_that_run,
};
use hookproof_config::{Grants, Loaded};
use hookproof_model::recording::NotCalled;
use hookproof_model::report::{ComponentUse, Finding, Named, ToolReport};
use hookproof_model::{HookView, Played, Rule, Secrets, Tool, UserError, text};
use hookproof_runner::Recorder;

use super::loaded::{ExperimentsFor, LoadedSuite};
use super::summary;

#[derive(Clone, Default)]
pub struct Selection {
    /// From `--suite`. Empty if it was not given.
    pub names: Vec<String>,
    pub has_event: bool,
    pub is_mod: bool,
    /// For a project's hooks, how they are judged: `OnHooks`, `OnFiles` or `InASession`.
    pub occasion: Option<Runs>,
    /// For a replay, the built-in suites that ran. They take the place of the default ones.
    pub recorded: Option<Vec<String>>,
    /// For a replay, those of them that ran unasked.
    pub recorded_unasked: Vec<String>,
}

impl Selection {
    /// The built-in suites that come with an event or a mod.
    fn companions(&self) -> impl Iterator<Item = String> {
        let applying = [(Runs::WithAnEvent, self.has_event), (Runs::WithAMod, self.is_mod)].into_iter();
        applying.filter(|(_, applies)| *applies).flat_map(|(runs, _)| suites_that_run(runs)).map(String::from)
    }

    fn lacks(&self, suite: &LoadedSuite) -> Option<&'static str> {
        if suite.is_for_hooks() && self.occasion.is_none() {
            Some("a project's hooks, as in `hookproof hooks`")
        } else if suite.needs.contains(Needs::EVENT) && !self.has_event {
            Some("--event NAME")
        } else if suite.needs.contains(Needs::TOOL_MOD) && !self.is_mod {
            Some("--mod DIR")
        } else {
            None
        }
    }

    /// The built-in suites that run unless `--suite` names others.
    fn usual(&self, in_config: Option<&Vec<String>>) -> Vec<String> {
        let that_run = |runs| suites_that_run(runs).map(String::from);
        let mut names = match (self.occasion, &self.recorded, in_config) {
            (Some(occasion @ (Runs::OnFiles | Runs::InASession)), ..) => return that_run(occasion).collect(),
            (_, Some(recorded), None) if self.names.is_empty() => return recorded.clone(),
            (_, _, Some(names)) if !names.iter().any(|name| is_all(name)) => Vec::new(),
            _ => that_run(Runs::ByDefault).collect(),
        };
        let is_complete = !names.is_empty();
        names.extend(in_config.unwrap_or(&self.names).iter().cloned().chain(self.companions()));
        if is_complete && self.occasion.is_some() {
            names.extend(that_run(Runs::OnHooks));
        }
        names
    }

    /// Those that come beside `named`, if that is the whole default list.
    fn unasked(&self, named: &[String]) -> Vec<String> {
        let is_named = |suite: &str| named.iter().any(|name| name.trim().eq_ignore_ascii_case(suite));
        if self.recorded.is_some() {
            return if self.names.is_empty() { self.recorded_unasked.clone() } else { Vec::new() };
        } else if self.occasion != Some(Runs::OnHooks)
            || !suites_that_run(Runs::ByDefault).chain(suites_that_run(Runs::OnHooks)).all(is_named)
        {
            return Vec::new();
        }
        suites_that_run(Runs::Unasked).filter(|suite| !is_named(suite)).map(String::from).collect()
    }
}

fn is_all(name: &str) -> bool {
    name.trim().eq_ignore_ascii_case("all")
}

pub struct Suites {
    running: Vec<LoadedSuite>,
    /// Each with the reason.
    left_out: Vec<Named>,
    occasion: Option<Runs>,
}

impl Suites {
    pub async fn load(runtime: &Arc<Runtime>, loaded: &Loaded, selection: &Selection) -> Result<Self> {
        let in_config = if selection.names.is_empty() { loaded.config.suites.as_ref() } else { None };
        let is_narrowed = !selection.names.is_empty() && !selection.names.iter().any(|name| is_all(name));
        let names = if is_narrowed { selection.names.clone() } else { selection.usual(in_config) };

        let mut binaries: Vec<Binary> = Vec::new();
        let mut other_names = Vec::new();
        let unasked = selection.unasked(&names);
        for name in names.iter().chain(&unasked).filter(|name| !is_all(name)) {
            match Binary::builtin(name).filter(|binary| binary.kind() == Some(Kind::Suite)) {
                Some(binary) if binaries.iter().any(|other| other.name == binary.name) => {}
                Some(binary) => binaries.push(binary),
                None => other_names.push(name.trim().to_owned()),
            }
        }
        let builtin = async |binary: Binary| {
            let is_unasked = unasked.contains(&binary.name);
            let config = is_unasked.then(|| serde_json::json!({ "unasked": true }));
            let mut loaded = LoadedSuite::new(
                Suite::load(runtime, binary, config.as_ref(), Grants::default()).await?,
                None,
            );
            loaded.is_unasked = is_unasked;
            anyhow::Ok(loaded)
        };
        let own = loaded.config.components.iter().map(|spec| LoadedSuite::of_user(runtime, spec));
        let (mut suites, own) =
            futures::try_join!(try_join_all(binaries.into_iter().map(builtin)), try_join_all(own))?;

        // A suite of the user's wins its name and its codes, so that a new built-in one locks none out.
        let mut left_out = Vec::new();
        suites.retain(|builtin| {
            let Some(winner) = own.iter().find(|suite| collide(suite, builtin)) else { return true };
            other_names.push(winner.name.clone());
            let why = format!("your suite `{}` has its name or one of its codes", winner.name);
            left_out.push(Named { name: format!("{} (built-in)", builtin.name), what: vec![why] });
            false
        });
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
            bail!(match in_config.and_then(|names| names.iter().position(|name| name.trim() == unknown)) {
                Some(index) => loaded.error_at(&format!("/suites/{index}"), cause, help),
                None => UserError::new(cause, help),
            });
        }
        suites.extend(own.into_iter().filter(|suite| {
            !is_narrowed || other_names.iter().any(|name| suite.name.eq_ignore_ascii_case(name))
        }));
        let mut suites = Self { running: suites, left_out, occasion: selection.occasion };
        suites.keep_those_that_apply(selection, is_narrowed)?;
        Ok(suites)
    }

    fn keep_those_that_apply(&mut self, selection: &Selection, is_narrowed: bool) -> Result<()> {
        for (index, suite) in self.running.iter().enumerate() {
            if let Some(other) = self.running[..index].iter().find(|other| collide(other, suite)) {
                bail!(UserError::new(
                    format!("the suites `{}` and `{}` share a name or a code", other.name, suite.name),
                    "list each suite once"
                ));
            }
            let Some(lacking) = selection.lacks(suite) else { continue };
            if is_narrowed {
                bail!(UserError::new(
                    format!("the suite `{}` has nothing to judge here", suite.name),
                    format!("it needs {lacking}")
                ));
            } else if !suite.suite.usage().builtin {
                self.left_out
                    .push(Named { name: suite.name.clone(), what: vec![format!("it needs {lacking}")] });
            }
        }
        self.running.retain(|suite| selection.lacks(suite).is_none());
        if self.running.is_empty() && self.occasion != Some(Runs::OnFiles) {
            bail!(UserError::new("no suite would run", "name some under `suites`, or remove the key"));
        }
        Ok(())
    }

    pub fn needs(&self, need: Needs) -> bool {
        let fires =
            |suite: &LoadedSuite| need == Needs::CALLS && suite.evidence().contains(&Evidence::Firing);
        self.running.iter().any(|suite| suite.needs.contains(need) || fires(suite))
    }

    /// Whether some suite reads a [`HookView`].
    pub fn need_views(&self) -> bool {
        self.running.iter().any(LoadedSuite::reads_a_view)
    }

    /// Whether a tool can be judged later, when the server has moved on or is gone.
    pub fn need_only_the_recording(&self) -> bool {
        !self.running.iter().any(LoadedSuite::needs_the_runner)
    }

    /// For when all is judged.
    pub fn not_run(&self) -> Vec<Named> {
        let why = match self.occasion {
            Some(Runs::OnFiles) => "it needs the hooks to be run, and --static runs none",
            Some(Runs::InASession) => "it reads neither a hook's `runs` nor a session's `series`",
            Some(_) => "no hook that it can judge was run",
            None => return self.left_out.clone(),
        };
        let idle = self.running.iter().filter(|suite| !suite.has_judged() && !suite.suite.usage().builtin);
        idle.map(|suite| Named { name: suite.name.clone(), what: vec![why.into()] })
            .chain(self.left_out.clone())
            .collect()
    }

    pub fn unasked(&self) -> Vec<String> {
        self.running.iter().filter(|suite| suite.is_unasked).map(|suite| suite.name.clone()).collect()
    }

    pub fn manifests(&self) -> impl Iterator<Item = &Manifest> {
        self.running.iter().filter_map(|suite| suite.suite.manifest.as_ref().ok())
    }

    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.running.iter().flat_map(LoadedSuite::rules)
    }

    pub fn usage(&self) -> Vec<ComponentUse> {
        self.running
            .iter()
            .map(|suite| ComponentUse { name: suite.name.clone(), ..suite.suite.usage() })
            .collect()
    }

    /// The findings on one hook's calls in a session.
    pub async fn judge_played(
        &self,
        name: &str,
        played: Played,
        view: Option<Arc<HookView>>,
    ) -> Vec<Finding> {
        let has_a_view = view.is_some() && !played.runs.is_empty();
        let access = Access { played: Some(played.into()), hook: view, ..Access::default() };
        self.judge_without_facts(name, access, |suite| has_a_view || !suite.reads_a_view()).await
    }

    /// The findings on a hook that is not run.
    pub async fn judge_view(&self, view: Arc<HookView>) -> Vec<Finding> {
        let access = Access { hook: Some(view.clone()), ..Access::default() };
        let applies = |suite: &LoadedSuite| {
            suite.rules().is_empty() || (suite.is_for_hooks() && !suite.needs.contains(Needs::CALLS))
        };
        self.judge_without_facts(&view.entry.name, access, applies).await
    }

    async fn judge_without_facts(
        &self,
        name: &str,
        access: Access,
        applies: impl Fn(&LoadedSuite) -> bool,
    ) -> Vec<Finding> {
        let mut findings = Vec::new();
        for suite in self.running.iter().filter(|suite| applies(suite)) {
            findings.extend(
                suite.judge_without_facts(&Tool::handler(name), access.clone()).await.unwrap_or_default(),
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
        let (case, facts) = {
            let recording = recorder.lock();
            let why_not = || recording.not_called().cloned().unwrap_or(NotCalled::NotNeeded);
            (recording.case.clone(), analysis::analyse(&recording).map(Arc::new).ok_or_else(why_not))
        };
        let mut results = Vec::new();
        // A command has no listing, and that is all that a suite without calls can judge.
        let applies = |suite: &&LoadedSuite| {
            if suite.is_for_hooks() {
                return case.view.is_some();
            }
            !case.tool.is_handler || suite.needs.contains(Needs::CALLS) || suite.rules().is_empty()
        };
        for suite in self.running.iter().filter(applies) {
            let kept = earlier.and_then(|earlier| earlier.result(&suite.name));
            // A late write is in the state, and in the trace of its runs.
            let reads_writes =
                suite.needs.contains(Needs::STATE) || suite.evidence().contains(&Evidence::Runs);
            let result = match kept {
                Some(kept) if !reads_writes => Some(kept.clone()),
                // What a late write would make it ask for is not in the recording.
                _ if suite.is_unasked && earlier.is_some() => kept.cloned(),
                _ => suite.worth_showing(summary::fit_to_show(
                    suite.judge(&case, &facts, experiments).await,
                    secrets,
                )),
            };
            results.extend(result.map(|result| (result, suite.weight)));
        }
        summary::tool_report(&recorder.lock(), facts.as_deref().ok(), results, secrets)
    }
}

fn collide(one: &LoadedSuite, other: &LoadedSuite) -> bool {
    let shares_a_code = one
        .rules()
        .iter()
        .any(|rule| other.rules().iter().any(|theirs| theirs.code.eq_ignore_ascii_case(&rule.code)));
    shares_a_code || one.name.eq_ignore_ascii_case(&other.name)
}

//! Plans the calls, runs each tool's trial, hands the evidence to the suites, and scores.

pub mod arguments;
pub mod codes;
pub mod consent;
mod lab;
mod ledger;
mod panel;
pub mod review;
mod score;
mod summary;
mod trial;
mod trouble;
mod unflagged;
mod watch;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::Result;
use arguments::Hints;
use lab::Lab;
pub use ledger::Ledger;
pub use panel::{Panel, Selection};
pub use score::{aggregate, overall_score};
use serde_json::Value;
use watch::{Observer, Probes};

use crate::component::{Needs, Reach, Runtime};
use crate::config::{Config, Loaded, ToolEntry};
use crate::model::report::{Appendix, Finding, ToolReport};
use crate::model::{Budget, Context, HookContext, Rule, Target, Tool, Trial, View};

/// What the user asked for on the command line.
#[derive(Clone, Default)]
pub struct Settings {
    pub tries: Option<u32>,
    pub allow_writes: bool,
    pub isolate: bool,
    /// The tool that `--tool` names.
    pub only: Option<String>,
}

/// The components of an audit, compiled before any call is timed.
pub struct Kit {
    pub panel: Panel,
    probes: Arc<Probes>,
    context: Context,
}

impl Kit {
    pub async fn load(loaded: &Loaded, selection: &Selection, context: &Context) -> Result<Self> {
        let runtime = Runtime::new(context);
        let (panel, probes) = futures::try_join!(
            Panel::load(&runtime, loaded, selection),
            Probes::load(&runtime, &loaded.config)
        )?;
        Ok(Self { panel, probes: Arc::new(probes), context: context.clone() })
    }

    /// `lend` gives what a suite's own grants can reach.
    async fn judge(&self, tool: &Tool, outcome: &Attempt, lend: &dyn Fn() -> Reach) -> ToolReport {
        let (results, added_calls) = self.panel.judge(tool, outcome.as_ref(), lend).await;
        let ran = outcome.as_ref().and_then(|outcome| outcome.as_ref().ok());
        summary::tool_report(tool, ran, &added_calls, results, self.context.console.secrets())
    }

    /// The meaning of the codes that `findings` use, and the components that ran.
    pub fn appendix<'a>(&self, findings: impl Iterator<Item = &'a Finding>, more_rules: &[Rule]) -> Appendix {
        let known = || self.panel.rules().chain(&codes::ALL).chain(more_rules);
        let rules = Finding::codes(findings)
            .into_iter()
            .filter_map(|code| Some((code.clone(), known().find(|rule| rule.code == code)?.clone())));
        let mut components = [self.panel.usage(), self.probes.usage()].concat();
        for granted in components.iter_mut().flat_map(|component| component.grants.values_mut().flatten()) {
            self.context.console.secrets().mask(granted);
        }
        Appendix { rules: rules.collect(), components, ..Appendix::default() }
    }
}

/// One tool to audit.
pub struct Case<'a> {
    pub tool: &'a Tool,
    /// What a hook would send. `None` takes the config's arguments, or makes some up.
    pub arguments: Option<Value>,
    /// The same for another prompt.
    pub varied_arguments: Option<Value>,
    /// The user's thresholds override it.
    pub budget: Budget,
    pub hook: Option<HookContext>,
}

/// Audits the tools of one target, one at a time.
pub struct Auditor<'a> {
    kit: &'a Kit,
    config: &'a Config,
    settings: &'a Settings,
    entries: HashMap<&'a str, &'a ToolEntry>,
    target: Arc<dyn Target>,
    observer: Arc<Observer>,
    hints: Hints,
}

impl<'a> Auditor<'a> {
    /// `tools` are all that the target lists.
    pub fn new(
        kit: &'a Kit,
        config: &'a Config,
        settings: &'a Settings,
        target: Arc<dyn Target>,
        tools: &[Tool],
    ) -> Self {
        let filter: Option<HashSet<&String>> =
            config.tool_filter.as_ref().map(|names| names.iter().collect());
        let is_in_scope = |tool: &&Tool| {
            filter.as_ref().is_none_or(|filter| filter.contains(&tool.name))
                && settings.only.as_ref().is_none_or(|only| *only == tool.name)
        };
        let readers = tools
            .iter()
            .filter(|tool| consent::is_reader(tool))
            .filter(is_in_scope)
            .map(|tool| tool.name.clone());
        let observer = Arc::new(Observer::new(kit.probes.clone(), target.clone(), readers.collect()));
        let entries = config.probes.iter().map(|entry| (entry.name.as_str(), entry)).collect();
        Self { kit, config, settings, entries, hints: Hints::around(&target), target, observer }
    }

    /// The order in which to audit `tools`, as indexes. Tools that need no arguments go first if
    /// their replies may supply those of the others.
    pub fn order(&self, tools: &[&Tool]) -> Vec<usize> {
        let lacks_arguments =
            |tool: &Tool| tool.needs_arguments() && self.entry(tool).is_none_or(|entry| entry.args.is_none());
        let mut order: Vec<usize> = (0..tools.len()).collect();
        if tools.iter().any(|tool| lacks_arguments(tool) && self.is_harmless(tool)) {
            order.sort_by_key(|&index| tools[index].needs_arguments() || !self.is_harmless(tools[index]));
        }
        order
    }

    pub async fn audit(&mut self, case: Case<'_>) -> ToolReport {
        let (tool, deadline) = (case.tool, self.config.thresholds.or(case.budget).deadline());
        let outcome = self.try_out(case).await;
        let lend = || {
            // Asked each time, since an experiment may have replaced the sandbox.
            let view = if self.settings.isolate { self.target.whereabouts().view } else { View::default() };
            Reach { target: Some(self.target.clone()), deadline, view, ..Reach::default() }
        };
        self.kit.judge(tool, &outcome, &lend).await
    }

    async fn try_out(&mut self, case: Case<'_>) -> Attempt {
        if self.kit.panel.needs(Needs::CALLS) { Some(self.run_trial(case).await) } else { None }
    }

    /// Whether the user lets the audit call the tool.
    pub fn may_call(&self, tool: &Tool) -> bool {
        self.is_harmless(tool) || self.settings.allow_writes || self.entry(tool).is_some()
    }

    /// Whether calling the tool, even with real paths and ids, can cost the user no data.
    fn is_harmless(&self, tool: &Tool) -> bool {
        self.settings.isolate || consent::objection(tool).is_none()
    }

    pub fn entry(&self, tool: &Tool) -> Option<&'a ToolEntry> {
        self.entries.get(tool.name.as_str()).copied()
    }
}

/// `None` if no suite needs a trial, and an error if it could not be run.
type Attempt = Option<Result<Ran, Finding>>;

/// A trial that was run.
pub struct Ran {
    trial: Arc<Trial>,
    /// Calls with made-up arguments that were refused before the trial's were found.
    rehearsals: u32,
    /// Whether hookproof chose some of the arguments' values.
    is_guess: bool,
    /// Whether some call gave a result that is no error.
    replied: bool,
    lab: Arc<Lab>,
}

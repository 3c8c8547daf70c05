//! `check`: audits the tools of one server or mod.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};

use super::flags::{self, AuditFlags};
use super::outcome::Gate;
use super::{Exit, interrupt};
use crate::audit::{self, Auditor, Case, Kit, Ledger};
use crate::claude::RULES;
use crate::config::{self, Loaded};
use crate::hooks::Preview;
use crate::model::report::{CheckReport, Report, Run, Summary, ToolReport};
use crate::model::{Advice, Auditee, Budget, Context, Server, Target, Tool, ToolMod, text};
use crate::target;

#[derive(Default, clap::Args)]
pub struct Args {
    /// hookproof's config, a .mcp.json or a Claude Desktop config [default: hook-conformance.config.json]
    config: Option<PathBuf>,
    /// Which server of a file that has several
    #[arg(long, value_name = "NAME", conflicts_with_all = ["url", "command"])]
    server: Option<String>,
    /// Audit the server at this URL
    #[arg(long, conflicts_with = "command")]
    url: Option<String>,
    /// A header to send with --url
    #[arg(short = 'H', long = "header", value_name = "'NAME: VALUE'", requires = "url")]
    headers: Vec<String>,
    /// Audit the tools that this Claude Code mod adds. Loading a mod runs its code
    #[arg(long = "mod", value_name = "DIR", conflicts_with_all = ["url", "command", "server", "event"])]
    tool_mod: Option<PathBuf>,
    /// The Claude Code to run the mod in [default: the one on PATH]
    #[arg(long, value_name = "PATH", requires = "tool_mod")]
    claude: Option<PathBuf>,
    /// A value for one of the mod's options
    #[arg(long, value_name = "KEY=VALUE", requires = "tool_mod", value_parser = parse_option)]
    option: Vec<(String, String)>,
    #[command(flatten)]
    flags: AuditFlags,
    /// Audit the stdio server that this command starts
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<String>,
}

fn parse_option(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(key, value)| (key.into(), value.into())).ok_or("write it as KEY=VALUE")
}

pub async fn run(args: Args, mut context: Context) -> Result<Exit> {
    let (loaded, auditee) = args.load(&mut context)?;
    let gate = Gate::new(&args.flags, false, &context)?;
    let (report, needed_calls) = audit(&loaded, &auditee, &args.flags, &context).await?;
    let has_no_evidence = report.tool_reports.is_empty()
        || (needed_calls && !report.tool_reports.iter().any(|tool| tool.replied));
    gate.finish(Report::Check(report), &loaded.config, has_no_evidence).await
}

impl Args {
    fn load(&self, context: &mut Context) -> Result<(Loaded, Auditee)> {
        let named = match &self.url {
            Some(url) => Some(Server {
                name: String::new(),
                endpoint: config::http_endpoint(url, self.header_map()?, false)?,
            }),
            None => flags::server_from(&self.command)?,
        };
        // A config that happens to lie here was written for another server, and so was its consent.
        let tool_mod = self.tool_mod.clone().map(|dir| ToolMod {
            dir,
            claude: self.claude.clone(),
            options: self.option.clone(),
        });
        if let Some(auditee) = named.map(Auditee::Server).or(tool_mod.map(Auditee::Mod)) {
            let loaded =
                self.config.as_ref().map(|path| Loaded::read_without_server(path, context)).transpose()?;
            return Ok((loaded.unwrap_or_default(), auditee));
        }
        let default = [config::DEFAULT_FILE]
            .into_iter()
            .chain(self.server.as_ref().map(|_| ".mcp.json"))
            .map(Path::new)
            .find(|path| path.exists());
        let Some(path) = self.config.as_deref().or(default) else {
            let help = "name a server with `hookproof check -- COMMAND` or `--url URL`, or write a config with `hookproof init`";
            bail!(Advice::new(format!("there is no {} here", config::DEFAULT_FILE), help));
        };
        let mut loaded = Loaded::read(path, self.server.as_deref(), context)?;
        match loaded.server.take() {
            Some(server) => Ok((loaded, Auditee::Server(server))),
            None => bail!(loaded.error_at(
                "",
                "the config has no `server`".into(),
                "add \"server\": {\"command\": \"npx\", \"args\": [...]}".into()
            )),
        }
    }

    fn header_map(&self) -> Result<BTreeMap<String, String>, Advice> {
        let pair = |header: &String| {
            header.split_once(':').map(|(name, value)| (name.trim().into(), value.trim().into()))
        };
        let headers: Option<_> = self.headers.iter().map(pair).collect();
        headers.ok_or_else(|| {
            Advice::new("a header has no colon", "write it as -H 'Authorization: Bearer TOKEN'")
        })
    }
}

/// The report, and whether any suite needed calls.
pub async fn audit(
    loaded: &Loaded,
    auditee: &Auditee,
    flags: &AuditFlags,
    context: &Context,
) -> Result<(CheckReport, bool)> {
    let event = flags.event.as_deref().map(|name| RULES.event_called(name)).transpose()?;
    let preview = event
        .map(|event| {
            Preview::new(event, &std::env::current_dir().map_err(Advice::no_working_directory)?, context)
        })
        .transpose()?;
    let mut progress = Progress { preview, ..Progress::default() };
    let ending = interrupt::until_interrupted(progress.run(loaded, auditee, flags, context)).await;
    let closing = futures::future::OptionFuture::from(progress.target.as_ref().map(|target| target.close()));
    interrupt::wind_up(async { _ = closing.await }, context).await;
    let interrupted = ending.transpose()?.is_none();

    let tool_reports = progress.ledger.into_reports(progress.kit.as_ref()).await;
    let verdicts = tool_reports.iter().flat_map(|tool| &tool.suite_results).map(|result| result.verdict);
    let findings = tool_reports.iter().flat_map(ToolReport::findings);
    let report = CheckReport {
        run: Run { isolated: flags.isolate, interrupted, ..Run::now() },
        server: context
            .console
            .secrets()
            .masked_name(&progress.target.as_ref().map(|target| target.name()).unwrap_or_default()),
        aggregate_score: audit::aggregate(&tool_reports),
        summary: Summary { total_tools: tool_reports.len(), tally: verdicts.collect() },
        source: match auditee {
            Auditee::Mod(tool_mod) => Some(config::shown(&tool_mod.dir.join(config::layout::HOOKS))),
            Auditee::Server(_) => loaded.source.as_ref().map(|source| config::shown(&source.path)),
        },
        event: event.map(|event| event.name.clone()),
        about: progress.target.map(|target| target.about()).unwrap_or_default(),
        appendix: progress.kit.as_ref().map(|kit| kit.appendix(findings, &[])).unwrap_or_default(),
        tool_reports,
    };
    Ok((report, progress.kit.is_some_and(|kit| kit.panel.needs_calls())))
}

/// All that must survive an interrupt.
#[derive(Default)]
struct Progress {
    preview: Option<Preview>,
    kit: Option<Kit>,
    target: Option<Arc<dyn Target>>,
    ledger: Ledger,
}

impl Progress {
    async fn run(
        &mut self,
        loaded: &Loaded,
        auditee: &Auditee,
        flags: &AuditFlags,
        context: &Context,
    ) -> Result<()> {
        let (settings, selection) =
            (flags.settings(), flags.selection(self.preview.is_some(), matches!(auditee, Auditee::Mod(_))));
        let options = target::Options { isolate: flags.isolate, roots: Vec::new() };
        let connecting = async {
            let target = self.target.insert(target::open(auditee, &options, context).await?).clone();
            anyhow::Ok((target.list_tools().await?, target))
        };
        // The components are compiled while the server starts, and are ready before any call is timed.
        let ((tools, target), kit) = futures::try_join!(connecting, Kit::load(loaded, &selection, context))?;

        let chosen = choose(&tools, flags.tool.as_deref(), loaded, context)?;
        let mut auditor =
            Auditor::new(self.kit.insert(kit), &loaded.config, &settings, target.clone(), &tools);
        for (done, index) in auditor.order(&chosen).into_iter().enumerate() {
            let tool = chosen[index];
            context.console.progress(done, chosen.len(), &tool.name);
            if let Some(preview) = &self.preview {
                let server = context.console.secrets().masked_name(&target.name());
                self.ledger.record(index, preview.audit(&mut auditor, tool, &server).await);
            } else {
                let budget = Budget::default();
                let case = Case { tool, arguments: None, varied_arguments: None, budget, hook: None };
                self.ledger.audit(&mut auditor, index, case).await;
            }
        }
        Ok(())
    }
}

/// The tools to audit. `--tool` takes the place of `toolFilter`.
fn choose<'a>(
    tools: &'a [Tool],
    only: Option<&str>,
    loaded: &Loaded,
    context: &Context,
) -> Result<Vec<&'a Tool>> {
    let listed: HashSet<&str> = tools.iter().map(|tool| tool.name.as_str()).collect();
    let unknown = |name: &str| {
        (
            format!("the server has no tool `{name}`"),
            text::suggest(name, tools.iter().map(|tool| tool.name.as_str())),
        )
    };
    let config = &loaded.config;
    let wanted: Option<HashSet<&str>> = match (only, &config.tool_filter) {
        (Some(name), _) if !listed.contains(name) => {
            let (cause, help) = unknown(name);
            bail!(Advice::new(cause, help))
        }
        (Some(name), _) => Some([name].into()),
        (None, Some(filter)) if !filter.iter().any(|name| listed.contains(name.as_str())) => {
            let (cause, help) = unknown(&filter[0]);
            bail!(loaded.error_at("/toolFilter/0", cause, help))
        }
        (None, filter) => filter.as_ref().map(|filter| filter.iter().map(String::as_str).collect()),
    };

    let in_filter = config
        .tool_filter
        .iter()
        .flatten()
        .enumerate()
        .map(|(index, name)| (format!("/toolFilter/{index}"), name));
    let in_probes =
        config.probes.iter().enumerate().map(|(index, entry)| (format!("/probes/{index}/name"), &entry.name));
    for (pointer, name) in
        in_filter.chain(in_probes).filter(|(_, name)| !listed.contains(name.as_str())).take(20)
    {
        let (cause, help) = unknown(name);
        let position =
            loaded.source.as_ref().map(|source| source.value_at(&pointer).position()).unwrap_or_default();
        context.console.warn(&format!("{position}: {cause}; {help}"));
    }
    Ok(tools
        .iter()
        .filter(|tool| wanted.as_ref().is_none_or(|wanted| wanted.contains(tool.name.as_str())))
        .collect())
}

//! Starts the targets of a project's hooks, each where the policy puts it.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use hookproof_model::{Containment, Context, HookCall, Input, Service, TargetSpec, UserError};
use hookproof_system::Alias;
use hookproof_system::Files;
use hookproof_system::sandbox::{Layers, Wanted};
use hookproof_target::services::Running;
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use crate::consent::{self, Policy};
use crate::real_data::Aftermath;
use crate::starter::{SharedDownloads, StartOptions, Started, Starter};

/// Something that hooks call.
pub struct Hooked {
    /// The error says why it cannot be started.
    pub spec: Result<TargetSpec, String>,
    /// For a server, the tools that they name.
    pub tools: Vec<String>,
}

struct Entry {
    hooked: Hooked,
    /// The tools that may be called with the network.
    readers: OnceCell<Result<HashSet<String>, String>>,
    downloads: SharedDownloads,
    /// By containment.
    starters: [OnceCell<Result<Starter, String>>; 3],
}

pub struct Targets {
    entries: Vec<Entry>,
    policy: Policy,
    /// Whether the person has agreed that read-only tools use the network.
    pub readers_have_network: bool,
    /// Whether all tools of a server must share one process, so that a reader finds what a writer stored.
    pub keeps_servers_whole: bool,
    /// The folder of the transcripts that grow while hooks run.
    pub transcripts: Option<PathBuf>,
    pub(super) root: PathBuf,
    /// Those that each sandbox starts for itself.
    services: Vec<Service>,
    running: Running,
    pub(super) aftermath: Mutex<Aftermath>,
    pub(super) context: Context,
}

pub(super) fn in_words(error: anyhow::Error) -> String {
    UserError::in_one_line(&error)
}

impl Targets {
    /// The first of `hooked` holds the commands.
    pub async fn new(
        hooked: Vec<Hooked>,
        root: PathBuf,
        services: &[Service],
        policy: Policy,
        context: &Context,
    ) -> Result<Self> {
        let (inside, outside) = if policy.has_overlays() { (services, &[][..]) } else { (&[][..], services) };
        let entry = |hooked| Entry {
            hooked,
            readers: OnceCell::new(),
            downloads: SharedDownloads::default(),
            starters: Default::default(),
        };
        Ok(Self {
            entries: hooked.into_iter().map(entry).collect(),
            policy,
            readers_have_network: false,
            keeps_servers_whole: false,
            transcripts: None,
            root,
            services: inside.into(),
            running: Running::start(outside, &context.limits).await?,
            aftermath: Mutex::default(),
            context: context.clone(),
        })
    }

    /// Where the call is made. An error says why it is not.
    pub(super) async fn place_of(&self, call: &HookCall) -> Result<Containment, String> {
        let Hooked { spec, tools } = &self.entries[call.target].hooked;
        let spec = spec.as_ref()?;
        let (for_a_reader, for_a_writer) = (self.policy.for_a_reader(spec), self.policy.for_a_writer(spec));
        // Each sandbox has its own services, and with the network they would all want one port.
        let would_share_ports = for_a_reader == Containment::Networked && !self.services.is_empty();
        if let (TargetSpec::Server(_), Input::Tool { name, .. }) = (spec, &call.input)
            && self.may_read()
            && !would_share_ports
        {
            let readers = self.readers(call.target, for_a_reader).await?;
            let is_split = for_a_writer.is_isolated() && !tools.iter().all(|tool| readers.contains(tool));
            if readers.contains(name) && !(self.keeps_servers_whole && is_split) {
                return Ok(for_a_reader);
            }
        }
        if for_a_writer.is_sandboxed() || self.policy.allow_writes {
            return Ok(for_a_writer);
        }
        let step = match spec {
            TargetSpec::Server(_) if !self.readers_have_network && !self.policy.isolate => {
                "--yes contacts a read-only tool, and --allow-writes any"
            }
            TargetSpec::Commands { .. } => {
                return Err("there is no sandbox; --allow-writes runs it on the real files".into());
            }
            _ => "add --allow-writes to contact it",
        };
        let what = if spec.can_be_sandboxed() { "a server here" } else { "what runs elsewhere" };
        Err(format!("the sandbox cannot contain {what}; {step}"))
    }

    /// Starts the server once, only to list its tools.
    async fn readers(&self, index: usize, containment: Containment) -> Result<&HashSet<String>, String> {
        let listing = async || {
            let Started { target, .. } =
                self.starter(index, containment).await?.start(&[]).await.map_err(in_words)?;
            let tools = target.list_tools().await;
            target.close(true).await;
            let readers =
                tools.map_err(in_words)?.into_iter().filter(|tool| consent::objection(tool).is_none());
            Ok(readers.map(|tool| tool.name).collect())
        };
        self.entries[index].readers.get_or_init(listing).await.as_ref().map_err(String::clone)
    }

    pub(super) async fn starter(&self, index: usize, containment: Containment) -> Result<&Starter, String> {
        let Entry { hooked, downloads, starters, .. } = &self.entries[index];
        let new_starter = async || {
            let services = if containment.is_sandboxed() { self.services.clone() } else { Vec::new() };
            let options = StartOptions {
                containment,
                uses_copies: self.policy.copies(hooked.spec.as_ref()?),
                roots: vec![self.root.clone()],
                services,
                downloads: downloads.clone(),
            };
            // The trace shows what a sandbox refuses, and which real files are written.
            let files = Files::new(&self.context.limits);
            Starter::new(hooked.spec.as_ref()?, options, Some(files), &self.context).await.map_err(in_words)
        };
        starters[containment as usize].get_or_init(new_starter).await.as_ref().map_err(String::clone)
    }

    /// The overlays that the targets' sandboxes share. `None` if commands are all that runs here, or if each
    /// sandbox has services of its own, which must not meet in one data folder.
    pub(super) async fn shared_layers(&self, aliases: &[Alias]) -> Result<Option<Arc<Layers>>, String> {
        let is_local =
            |index: &usize| self.entries[*index].hooked.spec.as_ref().is_ok_and(TargetSpec::can_be_sandboxed);
        let local = Vec::from_iter((0..self.entries.len()).filter(is_local));
        if local.len() < 2 || !self.are_sandboxed() || self.policy.uses_copies || !self.services.is_empty() {
            return Ok(None);
        }
        let mut wanted = Wanted { aliases: aliases.into(), ..Wanted::default() };
        for index in local {
            if index > 0 && self.may_read() {
                // Its first start fetches what `npx -y` needs. If that fails, its hooks say so.
                let _ = self.readers(index, Containment::Networked).await;
            }
            wanted.paths.extend(
                self.starter(index, Containment::Isolated).await.iter().flat_map(|starter| starter.paths()),
            );
            wanted.downloads.extend(self.entries[index].downloads.get().cloned());
        }
        let mounting = tokio::task::spawn_blocking(move || Layers::shared(&wanted));
        Ok(Some(mounting.await.map_err(|error| error.to_string())?.map_err(in_words)?.into()))
    }

    fn may_read(&self) -> bool {
        self.readers_have_network && !self.policy.isolate && !self.policy.allow_writes
    }

    /// The folders of the plugins whose commands run.
    pub(super) fn plugin_roots(&self) -> Vec<PathBuf> {
        let Some(Ok(TargetSpec::Commands { handlers, .. })) =
            self.entries.first().map(|entry| &entry.hooked.spec)
        else {
            return Vec::new();
        };
        handlers
            .values()
            .filter_map(|handler| handler.place.provided_env.get("CLAUDE_PLUGIN_ROOT"))
            .map(PathBuf::from)
            .collect()
    }

    /// Whether each runner's targets begin on fresh files.
    pub fn are_sandboxed(&self) -> bool {
        self.policy.has_sandbox()
    }

    /// Whether several runners can work at once, and not meet.
    pub fn are_isolated(&self) -> bool {
        self.policy.isolate || (self.are_sandboxed() && !self.readers_have_network)
    }

    pub async fn stop_services(&mut self) {
        self.running.stop().await;
    }

    /// For when all targets are closed.
    pub fn aftermath(&self) -> Aftermath {
        let mut aftermath = std::mem::take(&mut *self.aftermath.lock());
        let starters = self.entries.iter().flat_map(|entry| &entry.starters).filter_map(OnceCell::get);
        aftermath.kept_credentials.extend(starters.flatten().flat_map(Starter::keep_credentials));
        aftermath
    }
}

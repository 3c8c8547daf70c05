//! The state probes of an audit: those that the config names, and the built-in ones that `"auto"` uses.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use hookproof_component::{Access, Binary, Probe, Runtime};
use hookproof_config::{Config, Grants, ProbeSpec, StateProbe, databases};
use hookproof_model::recording::{Delta, Reads, SourceInfo};
use hookproof_model::report::ComponentUse;
use hookproof_model::{Address, Gap, GapKind, Input, Launch, Limits, SourceKind, text};
use hookproof_system::{self as system, Files, Node, net};
use parking_lot::Mutex;
use serde_json::{Value, json};
use url::Url;

use super::source::{self, FILES, Source};
use super::writes::Changed;

/// The built-in probe that asks the server.
const TOOL: &str = "tool";
/// How many of a built-in probe's grants of one kind are listed in the report.
const GRANTS_LISTED: usize = 50;

/// How to watch the state for one tool.
#[derive(Default)]
pub struct Choice {
    pub auto: bool,
    pub sources: Vec<Source>,
    /// Why nothing is watched, if nothing is.
    pub gap: Option<Gap>,
}

impl Choice {
    fn none(kind: GapKind, cause: &str) -> Self {
        Self { gap: Some(Gap::new(kind, "", cause)), ..Self::default() }
    }
}

pub struct Probes {
    runtime: Arc<Runtime>,
    default: Choice,
    by_tool: HashMap<String, Choice>,
    builtins: HashMap<&'static str, Probe>,
    used: Mutex<Vec<ComponentUse>>,
    /// Those of the target that is open.
    pub databases: Mutex<Vec<Source>>,
    /// Home and the temporary folder.
    pub usual_roots: Vec<PathBuf>,
}

impl Probes {
    pub async fn load(runtime: &Arc<Runtime>, config: &Config) -> Result<Self> {
        let given =
            || config.probes.iter().filter_map(|entry| entry.state_probe.as_ref()).chain(&config.state_probe);
        let auto = config.state_probe.is_none() || given().any(StateProbe::includes_auto);
        let named = given().flat_map(StateProbe::specs).filter_map(builtin_for);
        let mut names: Vec<&str> = named.collect();
        if auto {
            names.extend([TOOL, FILES]);
        }
        names.sort_unstable();
        names.dedup();
        let load = async |name| {
            let binary = Binary::builtin(name).context("no such probe")?;
            anyhow::Ok((name, Probe::load(runtime, binary, None, Grants::default()).await?))
        };
        let usual = std::env::home_dir().into_iter().chain([std::env::temp_dir()]);
        let mut probes = Self {
            runtime: runtime.clone(),
            default: Choice { auto: true, ..Choice::default() },
            by_tool: HashMap::new(),
            builtins: futures::future::try_join_all(names.into_iter().map(load)).await?.into_iter().collect(),
            used: Mutex::default(),
            databases: Mutex::default(),
            usual_roots: usual.filter_map(|folder| system::resolve(&Default::default(), &folder)).collect(),
        };
        if let Some(state_probe) = &config.state_probe {
            probes.default = probes.choice(state_probe).await?;
        }
        for (name, state_probe) in
            config.probes.iter().filter_map(|entry| Some((&entry.name, entry.state_probe.as_ref()?)))
        {
            probes.by_tool.insert(name.clone(), probes.choice(state_probe).await?);
        }
        Ok(probes)
    }

    /// For an audit in which no suite needs the state.
    pub fn switch_off(&mut self) {
        self.default =
            Choice::none(GapKind::NotWanted, "the state was not recorded, since no suite needed it");
        self.by_tool.clear();
    }

    async fn choice(&self, state_probe: &StateProbe) -> Result<Choice> {
        let mut sources = Vec::new();
        for spec in state_probe.specs() {
            let mut source = self.configured(spec).await?;
            source.info.configured = true;
            sources.push(source);
        }
        Ok(match state_probe.includes_auto() {
            false if sources.is_empty() => Choice::none(GapKind::NoProbe, "`stateProbe` is \"none\""),
            auto => Choice { auto, sources, gap: None },
        })
    }

    async fn configured(&self, spec: &ProbeSpec) -> Result<Source> {
        let config = spec.config.as_ref();
        let grants = spec.grants.clone();
        let seeing_all = |mut source: Source| {
            source.info.reads.anything = true;
            Ok(source)
        };
        let (label, probe) = match (&spec.tool, &spec.resource, &spec.component, builtin_for(spec)) {
            (Some(tool), ..) => {
                return seeing_all(self.reader(tool, &spec.args.clone().unwrap_or_default().into()));
            }
            (_, Some(uri), ..) => return seeing_all(self.resource(uri)),
            (_, _, Some(path), _) => {
                let binary =
                    Binary::load(path, spec.sha256.as_deref(), &self.runtime.services.context).await?;
                (binary.name.clone(), Probe::load(&self.runtime, binary, config, grants).await?)
            }
            (.., builtin) => {
                let name = builtin.context("the probe is of no kind")?;
                let probe = match self.builtins.get(name) {
                    Some(probe) => probe.clone(),
                    None => {
                        Probe::load(
                            &self.runtime,
                            Binary::builtin(name).context("no such probe")?,
                            None,
                            Grants::default(),
                        )
                        .await?
                    }
                };
                (name.into(), probe.reconfigured(config.unwrap_or(&Value::Null), grants))
            }
        };
        let Grants { read, http, tcp, tools, .. } = &spec.grants;
        let places: Vec<String> = read
            .iter()
            .map(|path| path.display().to_string())
            .chain(http.iter().chain(tcp).cloned())
            .collect();
        let database = spec.builtin.and(config).and_then(|config| config["database"].as_str());
        let places =
            [places, Vec::from_iter(database.map(|name| format!("the database {name} alone")))].concat();
        let description =
            if places.is_empty() { label.clone() } else { format!("{label} ({})", text::list(&places, 3)) };
        let real = read.iter().filter_map(|path| system::resolve(&Default::default(), path));
        let reads = Reads {
            paths: real.map(|path| path.to_string_lossy().into()).collect(),
            addresses: addresses_of(&spec.grants).await,
            // A component that asks a service may be shown what lies behind it.
            anything: !tools.is_empty() || (spec.component.is_some() && !http.is_empty()),
        };
        let info = SourceInfo { label, description, kind: SourceKind::Probe, reads, configured: true };
        Ok(Source {
            info,
            probe,
            roots: (!read.is_empty()).then(|| read.clone()),
            request: None,
            may_be_slow: false,
        })
    }

    /// Readies a probe for each database that the target's config names. None is contacted yet.
    pub async fn find_databases(&self, launch: Option<&Launch>) -> Result<()> {
        let mut sources = Vec::new();
        let console = &self.runtime.services.context.console;
        let inherited = std::env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let is_auto = self.by_tool.values().chain([&self.default]).any(|choice| choice.auto);
        if is_auto && let Some(launch) = launch {
            // A connection to one that has no probe is a gap.
            for spec in databases::named_by(launch, inherited)
                .iter()
                .flat_map(|found| found.probe(&launch.cwd, console.secrets()))
            {
                let mut source = self.configured(&spec).await?;
                source.info.configured = false;
                sources.push(source);
            }
        }
        *self.databases.lock() = sources;
        Ok(())
    }

    pub fn for_tool(&self, tool: &str) -> &Choice {
        self.by_tool.get(tool).unwrap_or(&self.default)
    }

    /// Whether the state is watched for any tool.
    pub fn are_used(&self) -> bool {
        self.by_tool.values().chain([&self.default]).any(|choice| choice.gap.is_none())
    }

    pub fn limits(&self) -> &Limits {
        &self.runtime.services.context.limits
    }

    pub fn files_reader(&self) -> &Arc<Files> {
        &self.runtime.services.files
    }

    fn asking(&self, label: String, granted: &str, config: &Value, request: Input) -> Source {
        let probe = self.builtins[TOOL]
            .reconfigured(config, Grants { tools: vec![granted.into()], ..Grants::default() });
        let info = SourceInfo {
            description: label.clone(),
            label,
            kind: SourceKind::Reader,
            reads: Reads::default(),
            configured: false,
        };
        Source { info, probe, roots: None, request: Some(request), may_be_slow: false }
    }

    pub fn reader(&self, tool: &str, arguments: &Value) -> Source {
        self.asking(
            format!("tool {tool}"),
            tool,
            &json!({ "tool": tool, "args": arguments }),
            Input::tool(tool, arguments),
        )
    }

    /// A reader that is the only way to see some store, and so worth waiting for.
    pub fn witness(&self, tool: &str, arguments: &Value) -> Source {
        Source { may_be_slow: true, ..self.reader(tool, arguments) }
    }

    pub fn resource(&self, uri: &str) -> Source {
        self.asking(format!("resource {uri}"), uri, &json!({ "resource": uri }), Input::Resource(uri.into()))
    }

    pub fn resource_list(&self) -> Source {
        self.asking(
            "the list of resources".into(),
            "resources/list",
            &json!({ "list": "resources" }),
            Input::ListResources,
        )
    }

    pub fn files(&self, paths: Vec<PathBuf>, ignore: &[&str], description: String) -> Source {
        let names: Vec<String> = paths.iter().map(|path| path.to_string_lossy().into()).collect();
        let config = json!({ "paths": names, "ignore": ignore });
        let probe = self.builtins[FILES].reconfigured(&config, Grants { read: paths, ..Grants::default() });
        let reads = Reads { paths: names, ..Reads::default() };
        let info = SourceInfo {
            label: FILES.into(),
            description,
            kind: SourceKind::Files,
            reads,
            configured: false,
        };
        Source { info, probe, roots: Some(Vec::new()), request: None, may_be_slow: false }
    }

    /// Runs the `files` probe on these files as they were, and as they are.
    pub async fn compare(&self, changed: Vec<Changed>) -> Result<(Vec<Delta>, Vec<Gap>), String> {
        let source = self.files(changed.iter().map(|(path, _)| path.clone()).collect(), &[], String::new());
        self.record_use(&source);
        let take = async |side: usize| {
            let nodes = changed.iter().filter_map(|(_, sides)| sides[side].clone());
            let nodes = nodes.map(|node: Node| (node.path.clone(), node)).collect();
            source.probe.take(Access { nodes: Some(Arc::new(nodes)), ..Access::default() }).await
        };
        let (before, _) = take(0).await?;
        let (after, _) = take(1).await?;
        source::compare(Arc::new(before), Arc::new(after), self.limits()).await
    }

    /// Notes what the probe was granted, for the report. The uses of one component are merged.
    pub fn record_use(&self, source: &Source) {
        let usage = source.probe.usage();
        let mut used = self.used.lock();
        let most = if usage.builtin { GRANTS_LISTED } else { usize::MAX };
        let at = used.iter().position(|known| known.sha256 == usage.sha256).unwrap_or(used.len());
        if at == used.len() {
            used.push(ComponentUse { grants: Default::default(), ..usage.clone() });
        }
        for (grant, items) in usage.grants {
            let listed = used[at].grants.entry(grant).or_default();
            for item in items {
                if listed.len() < most && !listed.contains(&item) {
                    listed.push(item);
                }
            }
        }
    }

    pub fn usage(&self) -> Vec<ComponentUse> {
        self.used.lock().clone()
    }
}

fn builtin_for(spec: &ProbeSpec) -> Option<&'static str> {
    spec.builtin.map(|builtin| builtin.name()).or(spec.component.is_none().then_some(TOOL))
}

/// As the trace shows them. A name that does not resolve makes the probe itself fail.
async fn addresses_of(grants: &Grants) -> Vec<String> {
    let of_origin = |url: Url| Some(Address::new(url.host_str()?, url.port_or_known_default()?));
    let origins = grants.http.iter().filter_map(|origin| of_origin(Url::parse(origin).ok()?));
    let named: Vec<Address> =
        origins.chain(grants.tcp.iter().filter_map(|address| Address::parse(address))).collect();
    let resolved = futures::future::join_all(named.iter().map(net::resolve)).await;
    resolved.into_iter().flatten().map(|address| Address::from(address).to_string()).collect()
}

//! The state probes of an audit: those that the config names, and the built-in ones that `auto` uses.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::component::{Binary, Probe, Runtime};
use crate::config::{Builtin, Config, Grants, ProbeSpec, StateProbe};
use crate::model::report::ComponentUse;
use crate::model::text;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// The user named it, so its failure is reported.
    Configured,
    /// A reader or a resource that `auto` found. It is dropped if it is of no use.
    ServersWord,
    /// Files that `auto` found.
    Files,
}

/// One probe with one config.
#[derive(Clone)]
pub struct Source {
    /// Names it in evidence.
    pub label: String,
    /// Says what it watches.
    pub description: String,
    pub probe: Probe,
    pub role: Role,
    /// If its keys name files, the folders that they lie in.
    pub roots: Option<Vec<PathBuf>>,
}

/// How to picture the state for one tool.
#[derive(Default)]
pub struct Choice {
    pub auto: bool,
    pub sources: Vec<Source>,
}

pub struct Probes {
    pub runtime: Arc<Runtime>,
    default: Choice,
    by_tool: HashMap<String, Choice>,
    builtins: HashMap<&'static str, Probe>,
    used: Mutex<Vec<ComponentUse>>,
}

impl Probes {
    pub async fn load(runtime: &Arc<Runtime>, config: &Config) -> Result<Self> {
        let given =
            || config.probes.iter().filter_map(|entry| entry.state_probe.as_ref()).chain(&config.state_probe);
        let auto = config.state_probe.is_none() || given().any(StateProbe::includes_auto);
        let mut names: Vec<&str> = given()
            .flat_map(StateProbe::specs)
            .filter_map(builtin_for)
            .chain(["tool", "files"].into_iter().filter(|_| auto))
            .collect();
        names.sort_unstable();
        names.dedup();
        let load = async |name| {
            anyhow::Ok((
                name,
                Probe::load(
                    runtime,
                    Binary::builtin(name).context("no such probe")?,
                    None,
                    Grants::default(),
                )
                .await?,
            ))
        };
        let builtins =
            futures::future::try_join_all(names.into_iter().map(load)).await?.into_iter().collect();

        let mut probes = Self {
            runtime: runtime.clone(),
            default: Choice { auto: true, sources: Vec::new() },
            by_tool: HashMap::new(),
            builtins,
            used: Mutex::default(),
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

    async fn choice(&self, state_probe: &StateProbe) -> Result<Choice> {
        let mut sources = Vec::new();
        for spec in state_probe.specs() {
            sources.push(Source { role: Role::Configured, ..self.configured(spec).await? });
        }
        Ok(Choice { auto: state_probe.includes_auto(), sources })
    }

    async fn configured(&self, spec: &ProbeSpec) -> Result<Source> {
        let (config, grants) = (spec.config.as_ref(), spec.grants.clone());
        let (label, probe) = match (&spec.tool, &spec.resource, &spec.component, builtin_for(spec)) {
            (Some(tool), ..) => return Ok(self.reader(tool, &spec.args.clone().unwrap_or_default().into())),
            (_, Some(uri), ..) => return Ok(self.resource(uri)),
            (_, _, Some(path), _) => {
                let binary = Binary::read(path, spec.sha256.as_deref(), &self.runtime.context.limits)?;
                (binary.name.clone(), Probe::load(&self.runtime, binary, config, grants).await?)
            }
            (.., builtin) => {
                let name = builtin.context("the probe is of no kind")?;
                (name.into(), self.builtins[name].reconfigured(config.unwrap_or(&Value::Null), grants))
            }
        };
        let places: Vec<String> = spec
            .grants
            .read
            .iter()
            .map(|path| path.display().to_string())
            .chain(spec.grants.http.clone())
            .collect();
        let description =
            if places.is_empty() { label.clone() } else { format!("{label} ({})", text::list(&places, 3)) };
        let roots = (!spec.grants.read.is_empty()).then(|| spec.grants.read.clone());
        Ok(Source { label, description, probe, role: Role::Configured, roots })
    }

    pub fn for_tool(&self, tool: &str) -> &Choice {
        self.by_tool.get(tool).unwrap_or(&self.default)
    }

    fn servers_word(&self, label: String, granted: &str, config: &Value) -> Source {
        let probe = self.builtins["tool"]
            .reconfigured(config, Grants { tools: vec![granted.into()], ..Grants::default() });
        Source { description: label.clone(), label, probe, role: Role::ServersWord, roots: None }
    }

    pub fn reader(&self, tool: &str, arguments: &Value) -> Source {
        self.servers_word(format!("tool {tool}"), tool, &json!({ "tool": tool, "args": arguments }))
    }

    pub fn resource(&self, uri: &str) -> Source {
        self.servers_word(format!("resource {uri}"), uri, &json!({ "resource": uri }))
    }

    pub fn resource_list(&self) -> Source {
        self.servers_word("the list of resources".into(), "resources/list", &json!({ "list": "resources" }))
    }

    pub fn files(&self, paths: Vec<PathBuf>, ignore: &[&str], description: String) -> Source {
        let names: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
        let config = json!({ "paths": names, "ignore": ignore });
        let probe = self.builtins["files"].reconfigured(&config, Grants { read: paths, ..Grants::default() });
        Source { label: "files".into(), description, probe, role: Role::Files, roots: Some(Vec::new()) }
    }

    /// Notes what the probe was granted, for the report. The uses of one component are merged.
    pub fn record_use(&self, source: &Source) {
        const LISTED: usize = 50;
        let usage = source.probe.usage();
        let mut used = self.used.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(known) = used.iter_mut().find(|known| known.sha256 == usage.sha256) else {
            return used.push(usage);
        };
        for (grant, items) in usage.grants {
            let listed = known.grants.entry(grant).or_default();
            let new: Vec<String> = items.into_iter().filter(|item| !listed.contains(item)).collect();
            listed.extend(new.into_iter().take(if usage.builtin {
                LISTED.saturating_sub(listed.len())
            } else {
                usize::MAX
            }));
        }
    }

    pub fn usage(&self) -> Vec<ComponentUse> {
        self.used.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

fn builtin_for(spec: &ProbeSpec) -> Option<&'static str> {
    match spec.builtin {
        Some(Builtin::Files) => Some("files"),
        Some(Builtin::Sqlite) => Some("sqlite"),
        Some(Builtin::Http) => Some("http"),
        None => spec.component.is_none().then_some("tool"),
    }
}

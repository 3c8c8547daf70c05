//! The config file's types for probes and suites.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The address of a component that is no file of this machine.
pub fn remote(place: &Path) -> Option<&str> {
    place
        .to_str()
        .filter(|place| ["https://", "http://", "oci://"].iter().any(|scheme| place.starts_with(scheme)))
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum StateProbe {
    Mode(Mode),
    One(Box<ProbeSpec>),
    Many(Vec<ListedProbe>),
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum ListedProbe {
    Mode(Mode),
    One(Box<ProbeSpec>),
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Auto,
    None,
}

impl StateProbe {
    pub fn includes_auto(&self) -> bool {
        match self {
            Self::Mode(mode) => *mode == Mode::Auto,
            Self::One(_) => false,
            Self::Many(listed) => listed.iter().any(|probe| matches!(probe, ListedProbe::Mode(Mode::Auto))),
        }
    }

    pub fn specs(&self) -> Vec<&ProbeSpec> {
        match self {
            Self::Mode(_) => Vec::new(),
            Self::One(spec) => vec![spec],
            Self::Many(listed) => listed
                .iter()
                .filter_map(|probe| match probe {
                    ListedProbe::One(spec) => Some(&**spec),
                    ListedProbe::Mode(_) => None,
                })
                .collect(),
        }
    }
}

/// Needs exactly one of `tool`, `resource`, `builtin` and `component`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct ProbeSpec {
    /// A tool whose reply is the snapshot.
    pub tool: Option<String>,
    /// The arguments of `tool`.
    pub args: Option<Map<String, Value>>,
    /// The URI of a resource whose content is the snapshot.
    pub resource: Option<String>,
    /// It is granted what its `config` names.
    pub builtin: Option<Builtin>,
    /// A WASM component: a path relative to the config file, or with `sha256` a URL or `oci://REF`.
    pub component: Option<PathBuf>,
    /// Handed to the probe as JSON.
    pub config: Option<Value>,
    #[serde(default)]
    pub grants: Grants,
    /// The hash that `component` must have.
    pub sha256: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Builtin {
    Files,
    Sqlite,
    Http,
    Postgres,
    Redis,
    Mysql,
    Mongodb,
}

impl Builtin {
    /// Those whose config is a URL.
    pub const DATABASES: [Self; 4] = [Self::Postgres, Self::Redis, Self::Mysql, Self::Mongodb];

    pub fn name(self) -> &'static str {
        match self {
            Self::Files => "files",
            Self::Sqlite => "sqlite",
            Self::Http => "http",
            Self::Postgres => "postgres",
            Self::Redis => "redis",
            Self::Mysql => "mysql",
            Self::Mongodb => "mongodb",
        }
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct FilesConfig {
    #[schemars(length(min = 1))]
    pub paths: Vec<String>,
    #[serde(default)]
    pub ignore: Vec<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct SqliteConfig {
    pub path: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct HttpConfig {
    pub url: String,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct DatabaseConfig {
    pub url: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct SuiteSpec {
    /// A WASM component: a path relative to the config file, or with `sha256` a URL or `oci://REF`.
    pub suite: PathBuf,
    /// Replaces the weight in its manifest.
    #[schemars(range(max = 1_000_000))]
    pub weight: Option<u32>,
    /// Handed to the suite as JSON.
    pub config: Option<Value>,
    #[serde(default)]
    pub grants: Grants,
    /// The hash that `suite` must have.
    pub sha256: Option<String>,
}

/// A component gets nothing that is not listed here.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Grants {
    /// Folders, relative to the config file. Each appears read-only at its absolute path.
    pub read: Vec<PathBuf>,
    /// Origins, such as `https://api.example.com`.
    pub http: Vec<String>,
    /// Hosts with their ports, such as `127.0.0.1:27017`.
    pub tcp: Vec<String>,
    /// Names of environment variables.
    pub env: Vec<String>,
    /// Names of the server's tools, and URIs of its resources.
    pub tools: Vec<String>,
    /// Whether a certificate from the authorities that it names may be for another host, as under `sslmode=verify-ca`.
    #[serde(skip)]
    pub any_host_name: bool,
}

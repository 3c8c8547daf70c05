//! How to reach a server or a mod.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use super::{Address, Secrets};

#[derive(Clone, Debug)]
pub struct Server {
    /// Empty if the user gave none; the server's own name then serves.
    pub name: String,
    pub endpoint: Endpoint,
    /// The revision of MCP to speak. Without one, it is found as Claude Code finds it.
    pub protocol: Option<String>,
}

impl From<Endpoint> for Server {
    fn from(endpoint: Endpoint) -> Self {
        Self { name: String::new(), endpoint, protocol: None }
    }
}

#[derive(Clone, Debug)]
pub enum Endpoint {
    Stdio(Launch),
    Http {
        url: Url,
        headers: BTreeMap<String, String>,
        /// Whether it is known to speak the old HTTP+SSE transport.
        sse: bool,
        oauth: OAuth,
    },
}

/// A client that is registered with a server's authorization server. Without one, `login` registers its own.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OAuth {
    /// The client's id, or the https URL of its metadata document.
    pub client_id: Option<String>,
    /// With it, an audit gets a token by itself if the authorization server grants client credentials.
    pub client_secret: Option<String>,
    /// The port of `http://localhost:PORT/callback`, if that is the registered redirect.
    pub callback_port: Option<u16>,
    /// Separated by spaces. The default is what the server asks for.
    pub scopes: Option<String>,
}

/// A Claude Code mod that adds tools.
#[derive(Clone, Debug)]
pub struct ToolMod {
    pub dir: PathBuf,
    /// The client to run it in. `None` takes the one on PATH.
    pub claude: Option<PathBuf>,
    /// Values for its `userConfig`, as text.
    pub options: Vec<(String, String)>,
}

/// What can be audited.
#[derive(Clone, Debug)]
pub enum TargetSpec {
    Server(Server),
    Mod(ToolMod),
    Commands {
        project: PathBuf,
        /// Each by the name that it is called with.
        handlers: BTreeMap<String, Handler<Launch>>,
    },
    HttpHook(String, Handler<Endpoint>),
}

impl TargetSpec {
    pub fn is_remote(&self) -> bool {
        matches!(self, Self::HttpHook(..) | Self::Server(Server { endpoint: Endpoint::Http { .. }, .. }))
    }

    /// Whether it does its work on this machine, where a sandbox can hold it.
    pub fn can_be_sandboxed(&self) -> bool {
        match self {
            Self::Server(Server { endpoint: Endpoint::Stdio(launch), .. }) => launch.relay().is_none(),
            _ => !self.is_remote(),
        }
    }
}

/// A command or a URL that a hook hands its event to.
#[derive(Clone, Debug)]
pub struct Handler<T> {
    pub place: T,
    /// After this, Claude Code gives up on it.
    pub timeout: Duration,
}

/// A process to start.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    pub program: String,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// More variables, whose values are no secrets.
    pub provided_env: BTreeMap<String, String>,
    /// Whether these are all that the process gets, instead of adding to hookproof's own.
    pub clear_env: bool,
    /// Absolute.
    pub cwd: PathBuf,
}

impl Launch {
    /// The PATH on which its program is looked for.
    pub fn search_path(&self) -> Option<OsString> {
        self.env.get("PATH").map(Into::into).or_else(|| std::env::var_os("PATH"))
    }

    /// Its program's name, if that runs the real server somewhere else.
    pub fn relay(&self) -> Option<&'static str> {
        let program = Path::new(&self.program).file_stem()?;
        ["docker", "podman", "nerdctl", "kubectl", "ssh", "wsl"].into_iter().find(|relay| program == *relay)
    }
}

/// A program that the target needs, such as its database.
#[derive(Clone, Debug)]
pub struct Service {
    pub launch: Launch,
    /// Where it listens once it has started.
    pub ready: Address,
}

impl Service {
    pub fn describe(&self) -> String {
        Endpoint::Stdio(self.launch.clone()).describe()
    }
}

impl Endpoint {
    /// Registers the values that no output may show.
    pub fn hide_in(&self, secrets: &Secrets) {
        match self {
            Self::Stdio(launch) => {
                launch.env.iter().for_each(|(name, value)| secrets.add(name, value));
                secrets.add_arguments(&launch.args);
            }
            Self::Http { url, headers, oauth, .. } => {
                oauth.client_secret.iter().for_each(|secret| secrets.add("clientSecret", secret));
                headers.iter().for_each(|(name, value)| secrets.add(name, value));
                url.query_pairs().for_each(|(name, value)| secrets.add(&name, &value));
                secrets.add("password", url.password().unwrap_or_default());
                url.path_segments().into_iter().flatten().for_each(|step| secrets.add_setting("", step));
            }
        }
    }

    /// The command line, or the URL without its credentials and query.
    pub fn describe(&self) -> String {
        match self {
            Self::Stdio(launch) => {
                let words = std::iter::once(&launch.program).chain(&launch.args).map(String::as_str);
                shlex::try_join(words).unwrap_or_else(|_| launch.program.clone())
            }
            Self::Http { url, .. } => format!("{}{}", url.origin().ascii_serialization(), url.path()),
        }
    }
}

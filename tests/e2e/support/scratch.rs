//! One test's folders, and commands that see nothing of the machine's user.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::{Run, Server, With, hookproof_binary};

/// Holds `home`, `project` (the working directory), `state` (the server's data) and `tmp`.
pub struct Scratch {
    root: PathBuf,
    _folder: tempfile::TempDir,
}

impl Scratch {
    pub fn new() -> Self {
        // Under the build folder, since the temporary one may be in memory, where writes are not counted.
        Self::inside(Path::new(env!("CARGO_TARGET_TMPDIR")))
    }

    pub fn inside(parent: &Path) -> Self {
        fs::create_dir_all(parent).unwrap();
        let folder = tempfile::Builder::new().prefix("e2e-").tempdir_in(parent).unwrap();
        // On Windows the canonical form is one that few programs take.
        let root = if cfg!(windows) { folder.path().into() } else { folder.path().canonicalize().unwrap() };
        for name in ["home", "project", "state", "tmp"] {
            fs::create_dir(root.join(name)).unwrap();
        }
        Self { root, _folder: folder }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// `relative` is like `project/.mcp.json`.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative)
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Empty if there is no such file.
    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap_or_default()
    }

    /// Writes the config that `check` reads by default.
    pub fn write_config(&self, config: &Value) -> PathBuf {
        self.write("project/hook-conformance.config.json", format!("{config:#}"))
    }

    /// Any program, in the project folder and with a cleared environment.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        let kept = ["PATH", "PATHEXT", "SYSTEMROOT", "COMSPEC"];
        command.env_clear().envs(kept.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        command.envs(["HOME", "USERPROFILE"].map(|name| (name, self.path("home"))));
        command.envs(["TMPDIR", "TMP", "TEMP"].map(|name| (name, self.path("tmp"))));
        command.env("HOOKPROOF_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("component-cache"));
        // Most tests read what the server wrote, and need no bubblewrap. `safety` has those of the default.
        command.env("HOOKPROOF_SANDBOX", "none");
        command.current_dir(self.path("project"));
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// The binary, for a test that adds to the command before [`Run::of`].
    pub fn hookproof(&self, args: &[&str]) -> Command {
        let mut command = self.command(hookproof_binary());
        command.args(args);
        command
    }

    #[track_caller]
    pub fn run(&self, args: &[&str]) -> Run {
        Run::of(&mut self.hookproof(args))
    }

    /// Writes a config for a stdio server. State goes unobserved unless `config` has a `stateProbe`.
    pub fn configure(&self, server: &Server, config: Value) -> PathBuf {
        self.write_config(&json!({ "server": self.stdio(server), "stateProbe": "none" }).with(config))
    }

    /// [`Self::configure`], then `check -o json` with these flags.
    #[track_caller]
    pub fn check(&self, server: &Server, config: Value, flags: &[&str]) -> Run {
        self.configure(server, config);
        Run::of(self.hookproof(&["check", "-o", "json"]).args(flags))
    }
}

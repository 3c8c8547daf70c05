//! A scratch project for a row of the benchmark.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::Result;
use crate::work::hookproof;

pub struct Project(tempfile::TempDir);

impl Project {
    pub fn new() -> Result<Self> {
        let project = Self(tempfile::tempdir()?);
        fs::create_dir(project.path(""))?;
        fs::create_dir(project.0.path().join("home"))?;
        Ok(project)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("project").join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<()> {
        let path = self.path(name);
        fs::create_dir_all(path.parent().ok_or("the file has no folder")?)?;
        Ok(fs::write(path, content)?)
    }

    /// It runs in the project, with a home of its own.
    pub fn command(&self, program: impl AsRef<Path>, args: &[&str]) -> Command {
        let mut command = Command::new(program.as_ref());
        command.args(args).current_dir(self.path("")).stdout(Stdio::null()).stderr(Stdio::null());
        command.env("HOME", self.0.path().join("home")).env_remove("CLAUDE_CONFIG_DIR");
        command.env("HOOKPROOF_CACHE_DIR", self.0.path().join("cache"));
        command
    }

    pub fn hookproof(&self, args: &[&str]) -> Result<Command> {
        Ok(self.command(hookproof()?, args))
    }

    /// The JSON report of that command.
    pub fn report(&self, args: &[&str]) -> Result<serde_json::Value> {
        let output = self.hookproof(args)?.args(["-o", "json"]).stdout(Stdio::piped()).output()?;
        Ok(serde_json::from_slice(&output.stdout)?)
    }
}

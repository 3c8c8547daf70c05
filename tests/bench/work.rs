//! One row of the benchmark: its files, and the two commands that are set against each other.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::Result;

#[derive(Clone, Copy, Default)]
pub struct Work<'a> {
    pub tools: usize,
    pub reply_bytes: usize,
    pub start_ms: u64,
    pub call_ms: u64,
    /// By each call. With none, the tools are readers.
    pub files_written: usize,
    /// In the server's working directory.
    pub files_around: usize,
    pub isolate: bool,
    pub cold_cache: bool,
    pub state_probe: &'a str,
    pub base: Base,
}

/// What an audit is set against.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Base {
    /// A client that makes the same calls, and judges nothing.
    #[default]
    BareClient,
    /// One that only lists the tools.
    BareStart,
    /// The same audit in an empty folder.
    EmptyFolder,
    /// The same audit with `--sandbox none`.
    NoSandbox,
}

pub fn sibling(name: &str) -> Result<PathBuf> {
    Ok(std::env::current_exe()?.with_file_name(format!("{name}{}", std::env::consts::EXE_SUFFIX)))
}

pub fn hookproof() -> Result<PathBuf> {
    Ok(std::env::var_os("HOOKPROOF").map_or(sibling("hookproof")?, PathBuf::from))
}

impl Work<'_> {
    pub fn write_files(&self, folder: &Path) -> Result<()> {
        let steps: Value = (0..self.files_written)
            .map(|number| json!(["append", format!("{number}.txt"), "a note\n"]))
            .collect();
        let tool = |number| {
            json!({
                "name": format!("tool_{number}"),
                "description": "Looks a note up. Nothing is stored.",
                "inputSchema": { "type": "object", "properties": { "query": { "type": "string" } }, "required": ["query"] },
                "annotations": { "readOnlyHint": self.files_written == 0 },
                "does": { "sleepMs": self.call_ms, "steps": steps, "text": format!("{{{{filler:{}}}}}", self.reply_bytes) },
            })
        };
        let tools: Value = (0..self.tools).map(tool).collect();
        let script = json!({ "tools": tools, "serial": true, "onStart": [["sleep", self.start_ms]] });
        let server =
            json!({ "command": sibling("fixture-server")?, "args": [folder.join("script/script.json")] });
        for name in ["script", "empty", "work"] {
            fs::create_dir(folder.join(name))?;
        }
        fs::write(folder.join("script/script.json"), script.to_string())?;
        for name in ["empty", "work"] {
            let mut config = json!({ "server": server, "stateProbe": self.state_probe });
            if self.files_written > 0 {
                config["probes"] = json!([{ "name": "tool_0" }]);
            }
            config["server"]["cwd"] = json!(folder.join(name));
            fs::write(folder.join(format!("{name}.json")), config.to_string())?;
        }
        for number in 0..self.files_around {
            let inner = folder.join(format!("work/{}", number / 100));
            fs::create_dir_all(&inner)
                .and_then(|()| fs::write(inner.join(format!("{number}.txt")), "a note\n"))?;
        }
        Ok(())
    }

    /// The bare client is a process too, so that both sides pay for starting one.
    pub fn base(&self, folder: &Path) -> Result<Command> {
        let calls = match self.base {
            Base::BareClient => "6",
            Base::BareStart => "0",
            Base::EmptyFolder => return self.audit_in(folder, "empty"),
            Base::NoSandbox => {
                let mut command = self.audit_in(folder, "empty")?;
                command.args(["--sandbox", "none"]);
                return Ok(command);
            }
        };
        let mut command = Command::new(std::env::current_exe()?);
        command
            .arg("--bare")
            .arg(sibling("fixture-server")?)
            .arg(folder.join("script/script.json"))
            .arg(calls);
        command.current_dir(folder.join("work")).stdout(File::create(folder.join("bare.json"))?);
        Ok(command)
    }

    pub fn audit(&self, folder: &Path) -> Result<Command> {
        self.audit_in(folder, "work")
    }

    fn audit_in(&self, folder: &Path, name: &str) -> Result<Command> {
        let mut command = Command::new(hookproof()?);
        command.args(["check", "-o", "json"]).args(self.isolate.then_some("--isolate"));
        command.arg(folder.join(format!("{name}.json"))).env("HOOKPROOF_CACHE_DIR", folder.join("cache"));
        command.stdout(File::create(folder.join(format!("{name}-report.json")))?).stderr(Stdio::null());
        Ok(command)
    }
}

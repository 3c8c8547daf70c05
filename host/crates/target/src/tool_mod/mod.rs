//! A Claude Code mod as a target. It runs in the real client, beside a driver mod that lists and
//! calls its tools; an emulator would get the client's quirks wrong.

mod answer;
mod bridge;
mod client;
pub mod scan;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, anyhow, bail};
use async_trait::async_trait;
use bridge::{Bridge, Driver, Listening};
use client::{Client, INSPECT_INSTEAD};
use futures::FutureExt;
use hookproof_model::{
    Call, Caller, Context, Input, Limit, Location, Outcome, RealPath, Target, Tool, ToolMod, UserError,
};
use hookproof_system::Environment;
use hookproof_system::sandbox::SHARED_FOLDER;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::time::timeout;

use super::Factory;
use super::launcher::Launcher;
use super::process::Process;

pub struct ModFactory {
    client: Arc<Client>,
    /// The client's home, unless it has one in a sandbox.
    scratch: Arc<tempfile::TempDir>,
    context: Context,
}

impl ModFactory {
    pub fn new(tool_mod: &ToolMod, context: &Context) -> Result<Self> {
        let client = Arc::new(Client::for_mod(tool_mod, context)?);
        // The folder holds a socket, whose path may have about a hundred bytes.
        let parent = Some(std::env::temp_dir())
            .filter(|folder| cfg!(not(unix)) || folder.as_os_str().len() < 70)
            .unwrap_or_else(|| "/tmp".into());
        let scratch =
            tempfile::Builder::new().prefix(".hookproof-").tempdir_in(parent.real_path().unwrap_or(parent));
        Ok(Self {
            client,
            scratch: Arc::new(scratch.map_err(UserError::no_temporary_folder)?),
            context: context.clone(),
        })
    }
}

#[async_trait]
impl Factory for ModFactory {
    fn paths(&self) -> Option<Vec<PathBuf>> {
        Some([self.client.root.clone()].into_iter().chain(std::env::current_dir()).collect())
    }

    async fn open(&self, environment: &Arc<Environment>) -> Result<Arc<dyn Target>> {
        let (ours, theirs) = match &environment.sandbox {
            Some(sandbox) => (sandbox.shared_folder(), PathBuf::from(SHARED_FOLDER)),
            None => (self.scratch.path().to_owned(), self.scratch.path().to_owned()),
        };
        self.context.console.secrets().add("HOME", &theirs.join("home").to_string_lossy());
        let bridge = Bridge::new(self.context.limits.bytes(Limit::MessageMiB));
        let (address, listening) = bridge.listen(&ours, &theirs)?;
        self.client.write_files(&ours, &address)?;
        let launch = self.client.launch(&theirs)?;
        let paths = vec![self.client.root.clone()];
        let setting = Arc::new(Setting {
            name: self.client.name.clone(),
            launcher: Launcher { launch, paths, environment: environment.clone() },
            bridge,
            folder: theirs,
            context: self.context.clone(),
            _kept: (listening, self.scratch.clone()),
        });
        let session = setting.start().await?;
        Ok(Arc::new(ModTarget::new(setting, session)))
    }
}

/// All that the clients in one environment share.
struct Setting {
    name: String,
    launcher: Launcher,
    bridge: Arc<Bridge>,
    /// The scratch folder, as the client sees it.
    folder: PathBuf,
    context: Context,
    _kept: (Listening, Arc<tempfile::TempDir>),
}

/// One running client.
struct Session {
    driver: Driver,
    /// `None` for the second client of a sandbox, which ends with the first.
    process: Option<Process>,
    /// Whether a call timed out. A mod's hook cannot be cancelled from outside.
    is_stuck: AtomicBool,
    /// Each line in which the client said that a hook failed, with the call that it came for.
    failures: Mutex<HashMap<String, Input>>,
}

struct ModTarget {
    setting: Arc<Setting>,
    session: Mutex<Arc<Session>>,
    restart: tokio::sync::Mutex<()>,
}

impl Setting {
    async fn start(&self) -> Result<Session> {
        let (process, stdin, mut stdout) = self.launcher.spawn(&self.context.limits).await?;
        drop(stdin);
        let printing = tokio::spawn(async move { super::process::start_of(&mut stdout).await });
        let limits = &self.context.limits;
        let cause = tokio::select! {
            Some(driver) = self.bridge.arrival() => return Ok(Session { driver, process: Some(process), is_stuck: AtomicBool::new(false), failures: Mutex::default() }),
            status = process.ended() => format!("it exited ({status}) without running the driver mod: {}", printing.await?.trim()),
            () = tokio::time::sleep(limits.duration(Limit::StartSeconds)) => format!("the driver mod gave no sign within {}", limits.describe(Limit::StartSeconds)),
        };
        process.kill().await;
        let help = format!(
            "this release may have no mods, or a managed setting such as `disableAllHooks` or `allowManagedModsOnly` switches them off. {INSPECT_INSTEAD}"
        );
        Err(self
            .launcher
            .start_failure(&format!("Claude Code did not load the mod: {cause}"), &process, &help)
            .into())
    }
}

impl ModTarget {
    fn new(setting: Arc<Setting>, session: Session) -> Self {
        Self { setting, session: Mutex::new(Arc::new(session)), restart: tokio::sync::Mutex::default() }
    }

    fn session(&self) -> Arc<Session> {
        self.session.lock().clone()
    }
}

impl Session {
    fn specs(&self) -> impl Iterator<Item = &Value> {
        self.driver.hello["tools"].as_array().into_iter().flatten()
    }

    async fn ended(&self) -> String {
        match &self.process {
            Some(process) => process.ended().await,
            None => std::future::pending().await,
        }
    }

    /// The client does not say so for each call, and an older line may be about another one.
    fn why_skipped(&self, tool: &str, arguments: &Value) -> Option<String> {
        let line = self.stderr_tail().lines().rfind(|line| line.contains("hook skipped"))?.to_owned();
        let call = Input::tool(tool, arguments);
        (*self.failures.lock().entry(line.clone()).or_insert(call.clone()) == call).then_some(line)
    }

    fn stderr_tail(&self) -> String {
        self.process.as_ref().map(Process::stderr_tail).unwrap_or_default()
    }
}

#[async_trait]
impl Caller for ModTarget {
    async fn call(&self, input: &Input, deadline: Duration) -> Call {
        let Input::Tool { name: tool, arguments } = input else {
            return Call::unsent(&anyhow!("a mod has only tools"));
        };
        if let Err(error) = self.revive().await {
            return Call::unsent(&error);
        }
        let session = self.session();
        let full_name =
            session.specs().find(|spec| spec["name"] == **tool).and_then(|spec| spec["fullName"].as_str());
        let Some(full_name) = full_name else {
            return Call::unsent(&anyhow!("the mod has no tool `{tool}`"));
        };
        let started = Instant::now();
        let outcome = tokio::select! {
            Some(done) = self.setting.bridge.call(&session.driver, full_name, arguments) => {
                let waited = started.elapsed();
                let skipped = done.is_unanswered().then(|| session.why_skipped(tool, arguments)).flatten();
                return done.into_call(waited, skipped.as_deref());
            }
            status = session.ended() => Outcome::Died(format!("Claude Code exited ({status}) {}", session.stderr_tail())),
            () = tokio::time::sleep(deadline) => Outcome::TimedOut,
        };
        session.is_stuck.store(true, Ordering::Relaxed);
        Call::new(outcome, started.elapsed())
    }
}

#[async_trait]
impl Target for ModTarget {
    fn name(&self) -> String {
        self.setting.name.clone()
    }

    fn about(&self) -> Vec<String> {
        answer::about(&self.session().driver.hello)
    }

    async fn list_tools(&self) -> Result<Vec<Tool>> {
        let session = self.session();
        let tools: Vec<Tool> = session.specs().filter_map(answer::tool).collect();
        if tools.is_empty()
            && let Some(process) = session.process.as_ref()
        {
            let help = format!("`claude plugin validate DIR` says whether it loads. {INSPECT_INSTEAD}");
            bail!(self.setting.launcher.start_failure("the mod adds no tools", process, &help));
        }
        Ok(tools)
    }

    async fn revive(&self) -> Result<()> {
        let _restarting = self.restart.lock().await;
        let session = self.session();
        if session.is_stuck.load(Ordering::Relaxed) || session.ended().now_or_never().is_some() {
            self.close(false).await;
            let session = Arc::new(self.setting.start().await?);
            *self.session.lock() = session;
        }
        Ok(())
    }

    async fn twin(&self) -> Result<Arc<dyn Target>> {
        let setting = &self.setting;
        let session = if setting.launcher.sandbox().is_some() {
            let (stdin, mut stdout) = setting.launcher.wake_twin()?;
            // Its stdin may be closed only once the launcher has opened both ends.
            tokio::time::sleep(Duration::from_millis(100)).await;
            drop(stdin);
            tokio::spawn(async move { super::process::start_of(&mut stdout).await });
            let driver =
                timeout(setting.context.limits.duration(Limit::StartSeconds), setting.bridge.arrival())
                    .await
                    .ok()
                    .flatten();
            Session {
                driver: driver.context("a second Claude Code did not start")?,
                process: None,
                is_stuck: AtomicBool::new(false),
                failures: Mutex::default(),
            }
        } else {
            setting.start().await?
        };
        Ok(Arc::new(Self::new(setting.clone(), session)))
    }

    fn location(&self) -> Location {
        let setting = &self.setting;
        let mut location = setting.launcher.location();
        location.paths.extend(setting.bridge.written());
        Location {
            scratch: Some(setting.folder.clone()),
            stores: client::stores(&setting.folder),
            ..location
        }
    }

    async fn close(&self, _: bool) {
        if let Some(process) = &self.session().process {
            process.kill().await;
        }
    }
}

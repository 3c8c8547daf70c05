//! A Claude Code mod as a target. It runs in the real client, beside a driver mod that lists and
//! calls its tools; an emulator would get the client's quirks wrong.

mod answer;
mod bridge;
mod client;
pub mod scan;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, anyhow, bail};
use async_trait::async_trait;
use bridge::{Bridge, Driver, Listening};
use client::{Client, INSPECT_INSTEAD};
use futures::FutureExt;
use serde_json::Value;
use tokio::time::timeout;

use super::process::Process;
use super::stage::Stage;
use crate::model::{Advice, Call, Context, Limit, Outcome, Target, Tool, ToolMod, Whereabouts};
use crate::state::sandbox::DOOR;

/// All that the clients of one mod share.
struct Setting {
    client: Client,
    stage: Stage,
    bridge: Arc<Bridge>,
    scratch: tempfile::TempDir,
    listening: Mutex<Option<Listening>>,
    context: Context,
}

/// One running client.
struct Session {
    driver: Driver,
    /// `None` for the second client of a sandbox, which ends with the first.
    process: Option<Process>,
    /// Whether a call timed out. A mod's hook cannot be cancelled from outside.
    is_stuck: AtomicBool,
}

pub struct ModTarget {
    setting: Arc<Setting>,
    session: Mutex<Arc<Session>>,
    restart: tokio::sync::Mutex<()>,
}

impl Setting {
    fn is_isolated(&self) -> bool {
        self.stage.sandbox().is_some()
    }

    /// The scratch folder, as the client sees it.
    fn folder(&self) -> &Path {
        if self.is_isolated() { Path::new(DOOR) } else { self.scratch.path() }
    }

    /// Readies the scratch folder, or that of a fresh sandbox.
    fn furnish(&self) -> Result<()> {
        let folder =
            self.stage.sandbox().map_or_else(|| self.scratch.path().to_owned(), |sandbox| sandbox.door());
        let (door, listening) = self.bridge.listen(&folder, self.folder())?;
        *self.listening.lock().unwrap_or_else(PoisonError::into_inner) = Some(listening);
        self.client.furnish(&folder, &door)
    }

    async fn start(&self) -> Result<Session> {
        let (process, stdin, mut stdout) = self.stage.spawn()?;
        drop(stdin);
        let printing = tokio::spawn(async move { super::process::start_of(&mut stdout).await });
        let limits = &self.context.limits;
        let cause = tokio::select! {
            Some(driver) = self.bridge.arrival() => return Ok(Session { driver, process: Some(process), is_stuck: AtomicBool::new(false) }),
            status = process.ended() => format!("it exited ({status}) without running the driver mod: {}", printing.await?.trim()),
            () = tokio::time::sleep(limits.duration(Limit::StartSeconds)) => format!("the driver mod gave no sign within {}", limits.describe(Limit::StartSeconds)),
        };
        process.kill().await;
        let help = format!(
            "this release may have no mods, or a managed setting such as `disableAllHooks` or `allowManagedModsOnly` switches them off. {INSPECT_INSTEAD}"
        );
        Err(self
            .stage
            .start_failure(&format!("Claude Code did not load the mod: {cause}"), &process, &help)
            .into())
    }
}

impl ModTarget {
    pub async fn start(tool_mod: &ToolMod, isolate: bool, context: &Context) -> Result<Self> {
        let client = Client::for_mod(tool_mod, context)?;
        // The folder holds a socket, whose path may have about a hundred bytes.
        let parent = Some(std::env::temp_dir())
            .filter(|folder| cfg!(not(unix)) || folder.as_os_str().len() < 70)
            .unwrap_or_else(|| "/tmp".into());
        let scratch = tempfile::Builder::new()
            .prefix(".hookproof-")
            .tempdir_in(parent)
            .map_err(Advice::no_temporary_folder)?;
        let folder = if isolate { Path::new(DOOR) } else { scratch.path() };
        context.console.secrets().add("HOME", &folder.join("home").to_string_lossy());
        let stage = Stage::with_paths(client.launch(folder)?, vec![client.root.clone()], isolate)?;
        let bridge = Bridge::new(context.limits.bytes(Limit::MessageMiB));
        let setting = Arc::new(Setting {
            client,
            stage,
            bridge,
            scratch,
            listening: Mutex::default(),
            context: context.clone(),
        });
        setting.furnish()?;
        let session = setting.start().await?;
        Ok(Self::new(setting, session))
    }

    fn new(setting: Arc<Setting>, session: Session) -> Self {
        Self { setting, session: Mutex::new(Arc::new(session)), restart: tokio::sync::Mutex::default() }
    }

    fn session(&self) -> Arc<Session> {
        self.session.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    async fn start_again(&self) -> Result<()> {
        let session = Arc::new(self.setting.start().await?);
        *self.session.lock().unwrap_or_else(PoisonError::into_inner) = session;
        Ok(())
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

    fn last_words(&self) -> String {
        self.process.as_ref().map(Process::last_words).unwrap_or_default()
    }
}

#[async_trait]
impl Target for ModTarget {
    fn name(&self) -> String {
        self.setting.client.name.clone()
    }

    fn about(&self) -> Vec<String> {
        answer::about(&self.session().driver.hello)
    }

    async fn list_tools(&self) -> Result<Vec<Tool>> {
        let session = self.session();
        let tools: Vec<Tool> = session.specs().filter_map(answer::tool).collect();
        if let Some(process) = session.process.as_ref().filter(|_| tools.is_empty()) {
            let help = format!("`claude plugin validate DIR` says whether it loads. {INSPECT_INSTEAD}");
            bail!(self.setting.stage.start_failure("the mod adds no tools", process, &help));
        }
        Ok(tools)
    }

    async fn call(&self, tool: &str, arguments: &Value, deadline: Duration) -> Call {
        if let Err(error) = self.revive().await {
            return Call::unsent(&error);
        }
        let session = self.session();
        let full_name =
            session.specs().find(|spec| spec["name"] == tool).and_then(|spec| spec["fullName"].as_str());
        let Some(full_name) = full_name else {
            return Call::unsent(&anyhow!("the mod has no tool `{tool}`"));
        };
        let started = Instant::now();
        let outcome = tokio::select! {
            Some(done) = self.setting.bridge.call(&session.driver, full_name, arguments) => {
                let (waited, words) = (started.elapsed(), session.last_words());
                let skipped = words.lines().rfind(|line| done.is_unanswered() && line.contains("hook skipped"));
                return done.into_call(waited, skipped, self.setting.is_isolated());
            }
            status = session.ended() => Outcome::Died(format!("Claude Code exited ({status}) {}", session.last_words())),
            () = tokio::time::sleep(deadline) => Outcome::TimedOut,
        };
        session.is_stuck.store(true, Ordering::Relaxed);
        Call::new(outcome, started.elapsed())
    }

    async fn list_resources(&self, _: Duration) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    async fn read_resource(&self, _: &str, _: Duration) -> Call {
        Call::unsent(&anyhow!("a mod has no resources"))
    }

    async fn revive(&self) -> Result<()> {
        let _restarting = self.restart.lock().await;
        let session = self.session();
        if session.is_stuck.load(Ordering::Relaxed) || session.ended().now_or_never().is_some() {
            self.close().await;
            self.start_again().await?;
        }
        Ok(())
    }

    async fn reset(&self, paths: &[PathBuf]) -> Result<()> {
        self.close().await;
        self.setting.stage.renew_sandbox(paths)?;
        self.setting.furnish()?;
        self.start_again().await
    }

    async fn twin(&self) -> Result<Arc<dyn Target>> {
        let setting = &self.setting;
        let session = if setting.is_isolated() {
            let (stdin, mut stdout) = setting.stage.wake_twin()?;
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
            }
        } else {
            setting.start().await?
        };
        Ok(Arc::new(Self::new(setting.clone(), session)))
    }

    fn whereabouts(&self) -> Whereabouts {
        let setting = &self.setting;
        let mut place = setting.stage.whereabouts(self.session().process.as_ref().map(|process| process.pid));
        place.paths.extend(setting.bridge.written());
        // The client's own files and connections would drown the mod's.
        Whereabouts { pid: None, stores: client::stores(setting.folder()), ..place }
    }

    async fn close(&self) {
        if let Some(process) = &self.session().process {
            process.kill().await;
        }
    }
}

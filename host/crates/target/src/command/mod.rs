//! `command` hooks as a target. Each is called by a name, with the event as its arguments.

mod messages;
pub mod spawner;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, bail};
use async_trait::async_trait;
use hookproof_model::{
    Call, Caller, Context, Handler, Input, Launch, Limit, Location, Outcome, Secrets, Target, Tool, json,
};
use hookproof_system::{Environment, locate};
use messages::{Ending, Reply, Request};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::ChildStdin;
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::Factory;
use super::launcher::Launcher;
use super::patience::Patience;
use super::process::Process;

/// How long the spawner may take to end a command whose time is up.
const SLACK: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct CommandFactory {
    handlers: Arc<BTreeMap<String, Handler<Launch>>>,
    spawner: Launch,
    paths: Vec<PathBuf>,
    context: Context,
}

impl CommandFactory {
    pub fn new(
        project: &Path,
        handlers: &BTreeMap<String, Handler<Launch>>,
        context: &Context,
    ) -> Result<Self> {
        let launches = || handlers.values().map(|handler| &handler.place);
        // The settings' `env` is mostly switches, whose values are ordinary words of any output.
        let secrets = launches().flat_map(|launch| &launch.env).filter(|(name, _)| Secrets::is_telling(name));
        secrets.for_each(|(name, value)| context.console.secrets().add(name, value));
        let own = std::env::current_exe().context("hookproof cannot find its own program")?;
        let mut spawner = Launch {
            program: own.to_string_lossy().into(),
            args: vec!["spawner".into()],
            cwd: project.into(),
            ..Launch::default()
        };
        // The probes look there for the address of a database.
        if let [only] = Vec::from_iter(launches())[..] {
            spawner.env.clone_from(&only.env);
        }
        Ok(Self {
            handlers: Arc::new(handlers.clone()),
            spawner,
            paths: launches().flat_map(locate::named_by).chain([project.into()]).collect(),
            context: context.clone(),
        })
    }
}

#[async_trait]
impl Factory for CommandFactory {
    fn paths(&self) -> Option<Vec<PathBuf>> {
        Some(self.paths.clone())
    }

    async fn open(&self, environment: &Arc<Environment>) -> Result<Arc<dyn Target>> {
        let launcher = Launcher {
            launch: self.spawner.clone(),
            paths: self.paths.clone(),
            environment: environment.clone(),
        };
        let (process, stdin, stdout) = launcher.spawn(&self.context.limits).await?;
        let mut lines = BufReader::new(stdout).lines();
        if !matches!(
            timeout(self.context.limits.duration(Limit::StartSeconds), lines.next_line()).await,
            Ok(Ok(Some(_)))
        ) {
            let _ = timeout(Duration::from_millis(200), process.ended()).await;
            bail!(launcher.start_failure(
                "the process that runs the hooks did not start",
                &process,
                "run `hookproof version` by hand"
            ));
        }
        environment.note_spawners();
        // Claude Code has made its folder before any hook runs. On a CI runner it is missing.
        if let Some(home) = std::env::home_dir().filter(|_| environment.sandbox.is_some()) {
            let _ = environment.writable(&home.join(".claude")).and_then(std::fs::create_dir);
        }
        let waiting: Arc<Waiting> = Arc::new(Mutex::new(Some(HashMap::new())));
        let shared = waiting.clone();
        tokio::spawn(async move {
            while let Ok(Some(line)) = lines.next_line().await {
                let Ok(reply) = serde_json::from_str::<Reply>(&line) else { continue };
                let caller = shared.lock().as_mut().and_then(|waiting| waiting.remove(&reply.id));
                caller.map(|caller| caller.send(reply));
            }
            *shared.lock() = None;
        });
        let stdin = tokio::sync::Mutex::new(Some(stdin));
        let spawner = Spawner {
            factory: self.clone(),
            location: launcher.location(),
            environment: environment.clone(),
            process,
            stdin,
            waiting,
            last_id: AtomicU64::new(0),
        };
        Ok(Arc::new(Commands { spawner: Arc::new(spawner), is_twin: false }))
    }
}

/// The calls that have no reply yet. `None` once the spawner is gone.
type Waiting = Mutex<Option<HashMap<u64, oneshot::Sender<Reply>>>>;

struct Spawner {
    factory: CommandFactory,
    location: Location,
    environment: Arc<Environment>,
    process: Process,
    stdin: tokio::sync::Mutex<Option<ChildStdin>>,
    waiting: Arc<Waiting>,
    last_id: AtomicU64,
}

impl Spawner {
    async fn ask(&self, request: &Request) -> Option<Reply> {
        let (sender, reply) = oneshot::channel();
        self.waiting.lock().as_mut()?.insert(request.id, sender);
        let line = serde_json::to_string(request).ok()? + "\n";
        self.stdin.lock().await.as_mut()?.write_all(line.as_bytes()).await.ok()?;
        timeout(request.timeout + SLACK, reply).await.ok()?.ok()
    }

    async fn run(
        &self,
        Handler { place, timeout }: &Handler<Launch>,
        event: &Value,
        deadline: Duration,
    ) -> Call {
        let limits = &self.factory.context.limits;
        let patience = Patience::new(deadline.min(*timeout), limits);
        let environment = &self.environment;
        let of_the_event = [("CLAUDE_CODE_SESSION_ID", "/session_id"), ("CLAUDE_EFFORT", "/effort/level")];
        let session = of_the_event
            .into_iter()
            .filter_map(|(name, field)| Some((name.into(), event.pointer(field)?.as_str()?.into())));
        let variables = place.env.clone().into_iter().chain(place.provided_env.clone()).chain(session);
        let mut event = event.clone();
        json::rewrite_strings(&mut event, "", &mut |_, text| *text = environment.moved(text));
        let cwds =
            [event["cwd"].as_str().map(String::from), Some(environment.moved(&place.cwd.to_string_lossy()))];
        let request = Request {
            id: self.last_id.fetch_add(1, Ordering::Relaxed),
            program: environment.moved(&place.program),
            // A shell line stays as it is written: the places that it spells out are still there.
            args: if place.args.first().is_some_and(|flag| flag == "-c") {
                place.args.iter().map(|word| environment.in_a_copy(word)).collect()
            } else {
                place.args.iter().map(|word| environment.moved(word)).collect()
            },
            env: variables
                .filter(|(name, _)| !environment.changes.env.contains_key(name))
                .map(|(name, value)| (name, environment.moved(&value)))
                .collect(),
            cwds: cwds.into_iter().flatten().map(PathBuf::from).collect(),
            stdin: format!("{event}\n"),
            timeout: patience.time,
            longest: limits.bytes(Limit::MessageMiB),
        };
        let Some(Reply { duration, ending, process_group, bytes_read, .. }) = self.ask(&request).await else {
            return Call::new(
                Outcome::Died("the hook ended or stopped the process that started it".into()),
                Duration::ZERO,
            );
        };
        let call = match ending {
            Ending::Exited(mut exit) => {
                if let Some(copies) = environment.copies() {
                    (exit.stdout, exit.stderr) =
                        (copies.moved_back(&exit.stdout).into(), copies.moved_back(&exit.stderr));
                }
                Call::new(Outcome::Exited(exit), duration)
            }
            Ending::TimedOut => patience.ran_out(duration),
            Ending::TooMuchOutput => patience.too_much_output(duration),
        };
        Call { process_group, bytes_read, ..call }
    }

    /// Git can commit there, though the sandbox's user may have no name.
    async fn run_shell(&self, line: &str, timeout: Duration) -> Call {
        let project = &self.factory.spawner.cwd;
        let identity = ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"];
        let mut env = BTreeMap::from(identity.map(|name| (name.to_owned(), "hookproof".to_owned())));
        env.insert("CLAUDE_PROJECT_DIR".into(), project.to_string_lossy().into());
        let place = Launch {
            program: "/bin/sh".into(),
            args: vec!["-c".into(), line.into()],
            env,
            cwd: project.clone(),
            ..Launch::default()
        };
        self.run(&Handler { place, timeout }, &Value::Null, timeout).await
    }
}

struct Commands {
    spawner: Arc<Spawner>,
    /// Each run is a process of its own, so a twin only shares the spawner.
    is_twin: bool,
}

#[async_trait]
impl Caller for Commands {
    async fn call(&self, input: &Input, deadline: Duration) -> Call {
        let (name, arguments) = match input {
            Input::Tool { name, arguments } => (name, arguments),
            Input::Shell(line) => return self.spawner.run_shell(line, deadline).await,
            _ => return Call::unsent(&anyhow!("a command has no lists")),
        };
        match self.spawner.factory.handlers.get(name) {
            Some(handler) => self.spawner.run(handler, arguments, deadline).await,
            None => Call::unsent(&anyhow!("there is no command `{name}`")),
        }
    }
}

#[async_trait]
impl Target for Commands {
    fn name(&self) -> String {
        "commands".into()
    }

    async fn list_tools(&self) -> Result<Vec<Tool>> {
        Ok(self.spawner.factory.handlers.keys().map(|name| Tool::handler(name)).collect())
    }

    async fn revive(&self) -> Result<()> {
        self.spawner
            .waiting
            .lock()
            .as_ref()
            .map(drop)
            .context("a hook has ended the process that starts the hooks")
    }

    async fn twin(&self) -> Result<Arc<dyn Target>> {
        Ok(Arc::new(Self { spawner: self.spawner.clone(), is_twin: true }))
    }

    fn location(&self) -> Location {
        // Claude Code gives each run a file of its own, so what is added there does not pile up.
        let env_file = self
            .spawner
            .factory
            .handlers
            .values()
            .find_map(|handler| handler.place.provided_env.get("CLAUDE_ENV_FILE"));
        let scratch = env_file.and_then(|file| Some(Path::new(file).parent()?.to_owned()));
        Location { scratch, ..self.spawner.location.clone() }
    }

    async fn close(&self, _: bool) {
        if !self.is_twin {
            // A write that blocks holds this, and then the signal has to do.
            let _ = self.spawner.stdin.try_lock().map(|mut stdin| stdin.take());
            self.spawner.process.stop().await;
        }
    }
}

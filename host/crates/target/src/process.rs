//! Starts a child process, and sees to it that neither it nor its children outlive the audit.

use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use hookproof_model::{Launch, UserError};
use hookproof_system::Environment;
use parking_lot::Mutex;
use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::io::AsyncReadExt;
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::watch;
use tokio::time::timeout;

/// How long a process gets to exit after its stdin is closed, and again after SIGTERM.
const GRACE: Duration = Duration::from_millis(750);
const SERVICE_GRACE: Duration = Duration::from_secs(30);
/// How much of the end of stderr is kept.
pub const TAIL: usize = 8 << 10;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Order {
    Run,
    Stop,
    Kill,
}

/// Gives orders to a process's supervisor, and hears from it how the process ended.
#[derive(Clone)]
struct Handle {
    orders: watch::Sender<Order>,
    ending: watch::Receiver<Option<String>>,
}

impl Handle {
    fn order(&self, order: Order) {
        self.orders.send_modify(|current| *current = if order > *current { order } else { *current });
    }

    async fn ended(&self) -> String {
        self.ending
            .clone()
            .wait_for(Option::is_some)
            .await
            .ok()
            .and_then(|ending| ending.clone())
            .unwrap_or_default()
    }
}

/// An interrupt drops the owners of these, and must still wait for them.
static STARTED: Mutex<Vec<Handle>> = Mutex::new(Vec::new());

async fn end_all(order: Order) {
    let handles = STARTED.lock().clone();
    for handle in &handles {
        handle.order(order);
    }
    futures::future::join_all(handles.iter().map(Handle::ended)).await;
}

/// Asks every process to exit, and kills those that do not.
pub async fn stop_all() {
    end_all(Order::Stop).await;
}

pub async fn kill_all() {
    end_all(Order::Kill).await;
}

pub struct Process {
    handle: Handle,
    stderr: Arc<Mutex<Vec<u8>>>,
}

/// Finds the program as the process's own shell would. On Windows this also finds `npx.cmd`.
pub fn find_program(launch: &Launch) -> Result<PathBuf, UserError> {
    which::which_in(&launch.program, launch.search_path(), &launch.cwd).map_err(|_| {
        let help = match launch.program.trim().split_once(' ') {
            _ if launch.cwd.join(&launch.program).is_file() => {
                "make the file executable and name it by its path, or name its interpreter"
            }
            Some(_) => "`command` is the program alone; put the other words into `args`",
            None => "check the name, or give its full path",
        };
        UserError::new(format!("cannot start `{}`: no such program", launch.program), help)
    })
}

impl Process {
    pub fn spawn(launch: &Launch, environment: &Environment) -> Result<(Self, ChildStdin, ChildStdout)> {
        Self::with_grace(launch, environment, [GRACE; 2])
    }

    /// A program that does not read its stdin, and may need time to save its data. Its stdout joins its stderr.
    pub fn spawn_service(launch: &Launch) -> Result<Self> {
        let (process, _, stdout) =
            Self::with_grace(launch, &Environment::default(), [Duration::ZERO, SERVICE_GRACE])?;
        tokio::spawn(keep_tail(stdout, process.stderr.clone()));
        Ok(process)
    }

    /// `grace` is how long it gets to exit before SIGTERM, and after.
    fn with_grace(
        launch: &Launch,
        environment: &Environment,
        grace: [Duration; 2],
    ) -> Result<(Self, ChildStdin, ChildStdout)> {
        let cannot_start = || format!("cannot start `{}`", launch.program);
        let mut command = CommandWrap::with_new(find_program(launch)?, |command| {
            if launch.clear_env {
                command.env_clear();
            }
            command.args(&launch.args).envs(&launch.provided_env).envs(&launch.env).current_dir(&launch.cwd);
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        });
        environment.prepare(command.command_mut().as_std_mut()).with_context(cannot_start)?;
        #[cfg(not(target_os = "linux"))]
        command.wrap(process_wrap::tokio::KillOnDrop);
        #[cfg(all(unix, not(target_os = "linux")))]
        command.wrap(process_wrap::tokio::ProcessSession);
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);

        let mut child = command.spawn().with_context(cannot_start)?;
        environment.started(child.id().unwrap_or_default());
        let pipes = child.stdin().take().zip(child.stdout().take()).zip(child.stderr().take());
        let ((stdin, stdout), stderr) = pipes.context("the process has no pipes")?;
        let (orders, order_taken) = watch::channel(Order::Run);
        let (announce_ending, ending) = watch::channel(None);
        let process = Self { handle: Handle { orders, ending }, stderr: Arc::default() };

        let draining = tokio::spawn(keep_tail(stderr, process.stderr.clone()));
        let in_use = environment.in_use.clone();
        tokio::spawn(async move {
            let ending = supervise(child, order_taken, grace, &in_use).await;
            let _ = timeout(Duration::from_millis(100), draining).await;
            announce_ending.send_replace(Some(ending));
        });
        let mut started = STARTED.lock();
        started.retain(|handle| handle.ending.borrow().is_none());
        started.push(process.handle.clone());
        Ok((process, stdin, stdout))
    }

    /// Resolves to how it ended, such as "exit status: 3".
    pub fn ended(&self) -> impl Future<Output = String> + use<> {
        let handle = self.handle.clone();
        async move { handle.ended().await }
    }

    /// `None` while it runs.
    pub fn ending(&self) -> Option<String> {
        self.handle.ending.borrow().clone()
    }

    /// The caller closes stdin, which is how a server is asked to exit.
    pub async fn stop(&self) {
        self.handle.order(Order::Stop);
        self.ended().await;
    }

    pub async fn kill(&self) {
        self.handle.order(Order::Kill);
        self.ended().await;
    }

    /// The last lines of its stderr.
    pub fn stderr_tail(&self) -> String {
        last_lines(&self.stderr.lock())
    }
}

/// `tail` is the end of some output, up to [`TAIL`] bytes.
pub fn last_lines(tail: &[u8]) -> String {
    let text = String::from_utf8_lossy(tail);
    // The first line may have lost its start, and with it a part of a secret.
    let lines: Vec<&str> =
        text.lines().skip(usize::from(tail.len() >= TAIL)).filter(|line| !line.trim().is_empty()).collect();
    lines[lines.len().saturating_sub(15)..].join("\n")
}

/// Runs a short command to its end, and returns what it printed.
pub async fn output_of(launch: &Launch, limit: Duration) -> Result<String> {
    output_in(&Environment::default(), launch, limit).await
}

pub async fn output_in(environment: &Environment, launch: &Launch, limit: Duration) -> Result<String> {
    let launch = match &environment.sandbox {
        Some(sandbox) => sandbox.wrap(launch, &find_program(launch)?),
        None => launch.clone(),
    };
    let (process, _, mut stdout) = Process::spawn(&launch, environment)?;
    let printed = timeout(limit, start_of(&mut stdout)).await;
    process.stop().await;
    printed.with_context(|| format!("it took longer than {} s", limit.as_secs()))
}

/// Reads a stream to its end, and keeps the first 64 KiB.
pub async fn start_of(stream: &mut (impl tokio::io::AsyncRead + Unpin)) -> String {
    let mut start = Vec::new();
    if stream.take(64 << 10).read_to_end(&mut start).await.is_ok() {
        let _ = tokio::io::copy(stream, &mut tokio::io::sink()).await;
    }
    String::from_utf8_lossy(&start).into()
}

impl Drop for Process {
    fn drop(&mut self) {
        self.handle.order(Order::Stop);
    }
}

async fn keep_tail(mut stderr: impl tokio::io::AsyncRead + Unpin, tail: Arc<Mutex<Vec<u8>>>) {
    let mut chunk = vec![0; 64 << 10];
    while let Ok(length @ 1..) = stderr.read(&mut chunk).await {
        let mut tail = tail.lock();
        tail.extend_from_slice(&chunk[length.saturating_sub(TAIL)..length]);
        let excess = tail.len().saturating_sub(TAIL);
        tail.drain(..excess);
    }
}

async fn supervise(
    mut child: Box<dyn ChildWrapper>,
    mut orders: watch::Receiver<Order>,
    grace: [Duration; 2],
    in_use: &tokio::sync::Mutex<()>,
) -> String {
    let mut status = wait_until(Order::Stop, &mut *child, &mut orders).await;
    if status.is_none() {
        status = tokio::select! {
            status = wait_until(Order::Kill, &mut *child, &mut orders) => status,
            _ = async { (tokio::time::sleep(grace[0]).await, in_use.lock().await) } => None,
        };
    }
    #[cfg(unix)]
    if status.is_none() && child.signal(rustix::process::Signal::TERM.as_raw()).is_ok() {
        status = timeout(grace[1], wait_until(Order::Kill, &mut *child, &mut orders)).await.ok().flatten();
    }
    // On Linux the child is a supervisor, which kills all below it. Elsewhere the whole group is
    // killed, which may have members left after its leader has exited.
    #[cfg(target_os = "linux")]
    if status.is_none() {
        let _ = child.signal(rustix::process::Signal::HUP.as_raw());
    }
    #[cfg(not(target_os = "linux"))]
    let _ = child.start_kill();
    if status.is_none() {
        let _ = timeout(GRACE, child.inner_mut().wait()).await;
    }
    status.map_or_else(|| "stopped by hookproof".into(), |status| status.to_string())
}

/// Waits for the process itself, not for its group, until `order` or a stronger one is given.
async fn wait_until(
    order: Order,
    child: &mut dyn ChildWrapper,
    orders: &mut watch::Receiver<Order>,
) -> Option<std::process::ExitStatus> {
    tokio::select! {
        biased;
        status = child.inner_mut().wait() => status.ok(),
        _ = orders.wait_for(|given| *given >= order) => None,
    }
}

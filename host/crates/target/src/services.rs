//! Starts the programs that a target needs, and waits until they are ready.

use std::io::{Read, Seek, SeekFrom};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use hookproof_model::{Containment, Limit, Limits, Service, UserError, View};
use hookproof_system::{Environment, net, sandbox};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::{sleep, timeout};

use super::process::{Process, TAIL, last_lines};

const POLL: Duration = Duration::from_millis(5);

/// These open their port before they take requests. Each row has the words that name the program, a
/// request, and what its answer holds until then.
const SLOW_STARTERS: [(&[&str], &[u8], &str); 2] = [
    (&["postgres", "postmaster"], b"\0\0\0\x17\0\x03\0\0user\0postgres\0\0", "57P03"),
    (&["redis", "valkey", "keydb"], b"PING\r\n", "-LOADING"),
];

/// Services on the machine itself. They are stopped when this is dropped.
#[derive(Default)]
pub struct Running(Vec<Process>);

impl Running {
    pub async fn start(services: &[Service], limits: &Limits) -> Result<Self> {
        let mut running = Self::default();
        for service in services {
            require_a_free_port(service).await?;
            let process = Process::spawn_service(&service.launch)?;
            // One that has gone into the background may answer once, before it is killed.
            for pause in [4 * POLL, Duration::ZERO] {
                let ready = wait_for(service, &View::default(), || process.ending(), limits).await;
                ready.map_err(|cause| failure(&cause, &process.stderr_tail(), Containment::Real))?;
                sleep(pause).await;
            }
            running.0.push(process);
        }
        Ok(running)
    }

    /// The last first, since it may need the others.
    pub async fn stop(&mut self) {
        while let Some(process) = self.0.pop() {
            process.stop().await;
        }
    }
}

/// What listens there would pass for the service, and the audit would run on other data than meant.
pub async fn require_a_free_port(service: &Service) -> Result<()> {
    if net::connect(&View::default(), &service.ready).await.is_ok() {
        let cause = format!(
            "cannot start the service `{}`: something listens at {} already",
            service.describe(),
            service.ready
        );
        bail!(UserError::new(cause, "stop that, or give the service another port"));
    }
    Ok(())
}

/// `launcher` is the sandbox's process, which starts the server once this returns.
pub async fn start_in_sandbox(environment: &Environment, launcher: &Process, limits: &Limits) -> Result<()> {
    let Some(sandbox) = &environment.sandbox else { return Ok(()) };
    let services = &sandbox.services;
    // A sandbox that does not come up is reported as the server's failure.
    while !services.has_started() {
        if services.list.is_empty() || launcher.ending().is_some() {
            return Ok(());
        }
        sleep(POLL).await;
    }
    let view = environment.view()?;
    for (index, service) in services.list.iter().enumerate() {
        let ending = || services.exit_status(index).or_else(|| launcher.ending());
        if let Err(cause) = wait_for(service, &view, ending, limits).await {
            let mut output = services.output(index)?;
            let mut tail = Vec::new();
            output.seek(SeekFrom::Start(output.metadata()?.len().saturating_sub(TAIL as u64)))?;
            output.take(TAIL as u64).read_to_end(&mut tail)?;
            launcher.kill().await;
            bail!(failure(&cause, &last_lines(&tail), sandbox.containment()));
        }
        if index + 1 == services.list.len() {
            environment.leave_out_services()?;
        }
        services.go_on()?;
    }
    Ok(())
}

async fn wait_for(
    service: &Service,
    view: &View,
    ending: impl Fn() -> Option<String>,
    limits: &Limits,
) -> Result<(), String> {
    let started = Instant::now();
    let name = service.describe();
    while !timeout(Duration::from_secs(2), is_ready(service, view)).await.unwrap_or(false) {
        if let Some(ending) = ending() {
            return Err(format!(
                "the service `{name}` ended ({ending}) before it listened at {}",
                service.ready
            ));
        } else if started.elapsed() > limits.duration(Limit::StartSeconds) {
            let limit = limits.describe(Limit::StartSeconds);
            return Err(format!("the service `{name}` was not ready at {} within {limit}", service.ready));
        }
        sleep(POLL.max(started.elapsed() / 10)).await;
    }
    Ok(())
}

async fn is_ready(service: &Service, view: &View) -> bool {
    let Ok(mut stream) = net::connect(view, &service.ready).await else { return false };
    let command = service.describe();
    let slow = SLOW_STARTERS.iter().find(|(names, ..)| names.iter().any(|name| command.contains(name)));
    let Some((_, request, not_yet)) = slow else { return true };
    let mut answer = [0; 256];
    // A program that only has such a name may answer nothing.
    let _ = timeout(Duration::from_millis(500), async {
        (stream.write_all(request).await, stream.read(&mut answer).await)
    })
    .await;
    !String::from_utf8_lossy(&answer).contains(not_yet)
}

fn failure(cause: &str, output: &str, containment: Containment) -> UserError {
    let help = sandbox::help_for(output, containment);
    UserError::new(
        if output.is_empty() { cause.into() } else { format!("{cause}. Its last output:\n{output}") },
        help.unwrap_or("run its `command` by hand: it must stay in the foreground, and listen at `ready`"),
    )
}

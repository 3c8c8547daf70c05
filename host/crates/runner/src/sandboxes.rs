//! Whether this machine has a sandbox, and short commands in one.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use hookproof_model::{Containment, Launch, UserError};
use hookproof_system::sandbox::{self, Bubblewrap, Layers, Sandbox, Wanted, check};
use hookproof_system::{Changes, Environment};
use hookproof_target::{self as target, Process};
use tokio::io::AsyncReadExt;
use tokio::sync::OnceCell;
use tokio::task::spawn_blocking;

pub async fn find_bubblewrap() -> Result<Bubblewrap> {
    static FOUND: OnceCell<Bubblewrap> = OnceCell::const_new();
    FOUND.get_or_try_init(async || Ok(spawn_blocking(Bubblewrap::find).await??)).await.cloned()
}

pub(super) async fn new_sandbox(wanted: Wanted, layers: Option<Arc<Layers>>) -> Result<Sandbox> {
    let bubblewrap = find_bubblewrap().await?;
    spawn_blocking(move || Sandbox::of_overlays(&bubblewrap, &wanted, layers)).await?
}

pub(super) async fn new_copies(wanted: Wanted) -> Result<Sandbox> {
    spawn_blocking(move || Sandbox::of_copies(&wanted)).await?
}

/// An error unless a sandbox of copies refuses each way out.
pub async fn try_copies() -> Result<()> {
    let help = "pass --allow-writes to run the hooks on the real files";
    if cfg!(windows) {
        bail!(UserError::new("Windows has no way to confine a program to one folder", help));
    }
    let (targets, sandbox) = (check::Targets::new()?, new_copies(Wanted::default()).await?);
    let args = ["try-to-get-out".into()].into_iter().chain(targets.arguments()?).collect();
    let launch =
        sandbox.wrap(&Launch { args, cwd: "/".into(), ..Launch::default() }, &std::env::current_exe()?);
    let (process, _, mut stdout) = Process::spawn(&launch, &Environment::default())?;
    let mut said = String::new();
    let _ = tokio::time::timeout(Duration::from_secs(20), stdout.read_to_string(&mut said)).await;
    process.stop().await;
    if said.trim() != check::PASSED {
        let why = format!("{said}{}", process.stderr_tail());
        bail!(UserError::new(format!("a sandbox of copies does not hold here: {}", why.trim()), help));
    }
    Ok(())
}

/// An error unless a sandbox of overlays starts. Bubblewrap may be installed where the kernel or a container forbids it.
pub async fn try_overlays() -> Result<()> {
    let sandbox = new_sandbox(Wanted { has_network: true, ..Wanted::default() }, None).await?;
    let launch = Launch { args: vec!["-c".into(), "echo".into()], cwd: "/".into(), ..Launch::default() };
    let (process, _, mut stdout) =
        Process::spawn(&sandbox.wrap(&launch, "/bin/sh".as_ref()), &Environment::default())?;
    if stdout.read_u8().await.is_err() {
        process.stop().await;
        let words = process.stderr_tail();
        let help = sandbox::help_for(&words, Containment::Networked).unwrap_or("pass --sandbox none");
        bail!(UserError::new(format!("the sandbox does not start: {words}"), help));
    }
    // Taking it down lasts as long as starting it, and nothing has to wait for that.
    tokio::spawn(async move {
        process.stop().await;
        drop(sandbox);
    });
    Ok(())
}

/// Runs a short command to its end, and returns what it printed.
pub async fn output_of(launch: &Launch, containment: Containment, limit: Duration) -> Result<String> {
    let mut sandbox = None;
    if containment.is_sandboxed() {
        let (paths, has_network) = (vec![launch.cwd.clone()], !containment.is_isolated());
        sandbox = Some(new_sandbox(Wanted { paths, has_network, ..Wanted::default() }, None).await?);
    }
    target::output_in(&Environment::new(sandbox, None, Changes::default()), launch, limit).await
}

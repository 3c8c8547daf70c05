//! Ctrl-C and SIGTERM. The first ends the work, and lets an audit print what it has measured.
//! The second, or SIGQUIT, kills the servers without waiting for them.

use std::sync::LazyLock;

use anyhow::Result;
use hookproof_model::Context;
use hookproof_target as target;
use tokio::sync::watch;

/// How many signals have come.
static SIGNALS: LazyLock<watch::Sender<u32>> = LazyLock::new(watch::Sender::default);
/// Whether the command has taken the first signal upon itself.
static IS_WINDING_UP: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);

async fn signals(count: u32) {
    let _ = SIGNALS.subscribe().wait_for(|received| *received >= count).await;
}

/// Runs the measuring part of an audit. `None` if it was interrupted.
pub async fn until_interrupted<T>(work: impl Future<Output = T>) -> Option<T> {
    tokio::select! {
        biased;
        () = signals(1) => {
            IS_WINDING_UP.store(true, std::sync::atomic::Ordering::Relaxed);
            None
        }
        outcome = work => Some(outcome),
    }
}

/// Runs a command, and leaves no process behind however it ends. `None` if it was abandoned.
pub async fn supervise<T>(command: impl Future<Output = Result<T>>) -> Result<Option<T>> {
    listen()?;
    let abandoned = async {
        signals(1).await;
        if IS_WINDING_UP.load(std::sync::atomic::Ordering::Relaxed) {
            signals(2).await;
        }
    };
    let exit = tokio::select! {
        biased;
        exit = command => exit.map(Some),
        () = abandoned => Ok(None),
    };
    stop_servers().await;
    exit
}

/// Ends an audit's servers before its report is printed. `closing` closes the one in use.
pub async fn wind_up(closing: impl Future<Output = ()>, context: &Context) {
    context.console.progress(0, 0, "");
    tokio::select! {
        () = closing => {}
        () = signals(2) => {}
    }
    stop_servers().await;
}

async fn stop_servers() {
    tokio::select! {
        biased;
        () = signals(2) => target::kill_all().await,
        () = target::stop_all() => {}
    }
}

#[cfg(unix)]
fn listen() -> Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let kinds =
        [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()].map(|kind| (kind, 1));
    for (kind, weight) in kinds.into_iter().chain([(SignalKind::quit(), 2)]) {
        let mut stream = signal(kind)?;
        tokio::spawn(async move {
            while stream.recv().await.is_some() {
                SIGNALS.send_modify(|received| *received += weight);
                // A launcher such as npx passes on the Ctrl-C that the terminal has sent here too.
                let echoes = async { while stream.recv().await.is_some() {} };
                let _ = tokio::time::timeout(std::time::Duration::from_millis(100), echoes).await;
            }
        });
    }
    Ok(())
}

#[cfg(not(unix))]
fn listen() -> Result<()> {
    tokio::spawn(async {
        while tokio::signal::ctrl_c().await.is_ok() {
            SIGNALS.send_modify(|received| *received += 1);
        }
    });
    Ok(())
}

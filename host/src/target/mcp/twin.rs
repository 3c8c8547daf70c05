//! Reaches the second server process of a sandbox, which waits for its FIFOs to be opened.

use std::sync::Arc;

use anyhow::Result;

use super::pipe::Pipe;
use super::tap::Tap;
use crate::target::stage::Stage;

#[cfg(target_os = "linux")]
const FIFOS: [&str; 2] = ["twin-in", "twin-out"];

#[cfg(target_os = "linux")]
pub fn prepare(stage: &Stage) -> Result<()> {
    use rustix::fs::{CWD, Mode, mkfifoat};
    let paths = stage.sandbox().into_iter().flat_map(|sandbox| FIFOS.map(|name| sandbox.door().join(name)));
    Ok(paths
        .filter(|path| !path.exists())
        .try_for_each(|path| mkfifoat(CWD, &path, Mode::RUSR | Mode::WUSR))?)
}

#[cfg(target_os = "linux")]
pub fn wake(stage: &Stage, tap: &Arc<Tap>) -> Result<Pipe> {
    use anyhow::Context;
    use tokio::net::unix::pipe::OpenOptions;
    let door = stage.sandbox().context("there is no sandbox")?.door();
    let stdout = OpenOptions::new().open_receiver(door.join(FIFOS[1]))?;
    let stdin = OpenOptions::new()
        .open_sender(door.join(FIFOS[0]))
        .context("the sandbox's second server has been used; reset first")?;
    Ok(Pipe::over_stdio(tap, stdin, stdout, std::future::pending::<()>()))
}

#[cfg(not(target_os = "linux"))]
pub fn prepare(_: &Stage) -> Result<()> {
    Ok(())
}

#[cfg(not(target_os = "linux"))]
pub fn wake(_: &Stage, _: &Arc<Tap>) -> Result<Pipe> {
    anyhow::bail!("there is no sandbox")
}

//! Starts the binary, and kills it if it hangs.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::{FIXTURE_SERVER, Run};

/// Only a hang should reach this, even with a debug build on a busy machine.
const TIME_LIMIT: Duration = Duration::from_secs(180);

pub fn hookproof_binary() -> PathBuf {
    let built =
        Path::new(FIXTURE_SERVER).with_file_name(format!("hookproof{}", std::env::consts::EXE_SUFFIX));
    let binary = std::env::var_os("HOOKPROOF").map_or(built, PathBuf::from);
    assert!(binary.exists(), "no {}: run `cargo build -p hookproof`, or set HOOKPROOF", binary.display());
    binary
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < TIME_LIMIT, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(5));
    }
}

/// A process that is killed when this is dropped.
pub struct Running(pub Child);

impl Running {
    pub fn start(command: &mut Command) -> Self {
        Self(command.spawn().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}")))
    }

    #[track_caller]
    pub fn finish(mut self) -> Run {
        let (stdout, stderr) = (drain(self.0.stdout.take()), drain(self.0.stderr.take()));
        wait_until("the run ends", || self.0.try_wait().unwrap().is_some());
        wait_until("its output is closed", || stdout.is_finished() && stderr.is_finished());
        Run::new(self.0.wait().unwrap().code(), stdout.join().unwrap(), stderr.join().unwrap())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn drain(pipe: Option<impl Read + Send + 'static>) -> JoinHandle<String> {
    thread::spawn(|| {
        let mut text = String::new();
        if let Some(mut pipe) = pipe {
            pipe.read_to_string(&mut text).expect("the output is UTF-8");
        }
        text
    })
}

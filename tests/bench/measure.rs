//! Runs hookproof and the bare client on the same work, in pairs.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::Result;

/// What the server offers, and how slow it is.
#[derive(Clone, Copy)]
pub struct Work {
    pub tools: usize,
    pub reply_bytes: usize,
    pub start_ms: u64,
    pub call_ms: u64,
    pub cold_cache: bool,
}

/// Medians over the rounds. A ratio is the median of each round's own.
pub struct Figures {
    pub floor_ms: f64,
    pub audit_ms: f64,
    pub ratio: f64,
    pub floor_call_ms: f64,
    pub reported_call_ms: f64,
    pub call_ratio: f64,
    /// Known only on Linux.
    pub peak_mb: Option<f64>,
}

pub fn measure(work: Work, rounds: usize) -> Result<Figures> {
    let folder = tempfile::tempdir()?;
    let folder = folder.path();
    write_files(work, folder)?;
    // This run also fills the cache. It is not timed, since watching its memory takes CPU.
    let peak_mb = peak_megabytes(&mut audit(folder)?)?;

    let mut samples = Vec::new();
    for round in 0..rounds {
        if work.cold_cache && folder.join("cache").exists() {
            fs::remove_dir_all(folder.join("cache"))?;
        }
        let mut commands = [floor(folder)?, audit(folder)?];
        let mut times = [0.0; 2];
        // Each goes first in every other round.
        for side in [round % 2, 1 - round % 2] {
            times[side] = milliseconds(&mut commands[side])?;
        }
        let floor_call = median(serde_json::from_slice(&fs::read(folder.join("floor.json"))?)?);
        samples.push([times[0], times[1], floor_call, reported_p50(folder)?]);
    }
    let of = |pick: fn(&[f64; 4]) -> f64| median(samples.iter().map(pick).collect());
    Ok(Figures {
        floor_ms: of(|sample| sample[0]),
        audit_ms: of(|sample| sample[1]),
        ratio: of(|sample| sample[1] / sample[0]),
        floor_call_ms: of(|sample| sample[2]),
        reported_call_ms: of(|sample| sample[3]),
        call_ratio: of(|sample| sample[3] / sample[2]),
        peak_mb,
    })
}

fn sibling(name: &str) -> Result<PathBuf> {
    Ok(std::env::current_exe()?.with_file_name(format!("{name}{}", std::env::consts::EXE_SUFFIX)))
}

fn write_files(work: Work, folder: &Path) -> Result<()> {
    let tool = |number| {
        json!({
            "name": format!("tool_{number}"),
            "description": "Looks a note up. Nothing is stored.",
            "inputSchema": { "type": "object" },
            "annotations": { "readOnlyHint": true },
            "does": { "sleepMs": work.call_ms, "text": format!("{{{{filler:{}}}}}", work.reply_bytes) },
        })
    };
    let tools: Value = (0..work.tools).map(tool).collect();
    let script = json!({ "tools": tools, "serial": true, "onStart": [["sleep", work.start_ms]] });
    fs::write(folder.join("script.json"), script.to_string())?;
    let server = json!({ "command": sibling("fixture-server")?, "args": [folder.join("script.json")] });
    Ok(fs::write(folder.join("config.json"), json!({ "server": server, "stateProbe": "none" }).to_string())?)
}

/// The floor is a process too, so that both sides pay for starting one.
fn floor(folder: &Path) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg("--floor").arg(sibling("fixture-server")?).arg(folder.join("script.json"));
    command.stdout(File::create(folder.join("floor.json"))?);
    Ok(command)
}

fn audit(folder: &Path) -> Result<Command> {
    let mut command =
        Command::new(std::env::var_os("HOOKPROOF").map_or(sibling("hookproof")?, PathBuf::from));
    command.args(["check", "-o", "json"]).arg(folder.join("config.json"));
    command.env("HOOKPROOF_CACHE_DIR", folder.join("cache"));
    command.stdout(File::create(folder.join("report.json"))?).stderr(Stdio::null());
    Ok(command)
}

fn milliseconds(command: &mut Command) -> Result<f64> {
    let start = Instant::now();
    let status = command.status()?;
    let elapsed = start.elapsed().as_secs_f64() * 1000.0;
    if status.success() { Ok(elapsed) } else { Err(format!("{command:?} ended with {status}").into()) }
}

/// The high-water mark of the process's own memory, from a second run so that the cache is warm.
fn peak_megabytes(command: &mut Command) -> Result<Option<f64>> {
    milliseconds(command)?;
    let mut process = command.spawn()?;
    let mut peak = None;
    while process.try_wait()?.is_none() {
        let status = fs::read_to_string(format!("/proc/{}/status", process.id())).unwrap_or_default();
        let mark = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
        peak = mark.and_then(|kilobytes| kilobytes.trim().parse::<f64>().ok()).or(peak);
        std::thread::sleep(Duration::from_millis(1));
    }
    Ok(peak.map(|kilobytes| kilobytes * 1024.0 / 1e6))
}

fn reported_p50(folder: &Path) -> Result<f64> {
    let report: Value = serde_json::from_slice(&fs::read(folder.join("report.json"))?)?;
    let last_tool = report["toolReports"].as_array().and_then(|tools| tools.last()).ok_or("no tools")?;
    let mut suites = last_tool["suiteResults"].as_array().into_iter().flatten();
    Ok(suites.find_map(|suite| suite["details"]["p50Ms"].as_f64()).ok_or("no p50 in the report")?)
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

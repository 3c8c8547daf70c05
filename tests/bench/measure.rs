//! Times an audit and its base, in pairs.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::Result;
use crate::work::{Base, Work};

/// Medians over the rounds: the base's milliseconds, the audit's, and each round's own ratio.
pub struct Figures {
    /// From start to exit.
    pub whole: [f64; 3],
    /// The p50 of the last tool's calls.
    pub call: [f64; 3],
    /// Known only on Linux.
    pub peak_mb: Option<f64>,
}

pub fn measure(work: Work, rounds: usize) -> Result<Figures> {
    let folder = tempfile::tempdir()?;
    let folder = folder.path();
    work.write_files(folder)?;
    // This run also fills the cache. It is not timed, since watching its memory takes CPU.
    let peak_mb = peak_megabytes(&mut work.audit(folder)?)?;

    let (mut wholes, mut calls) = (Vec::new(), Vec::new());
    for round in 0..rounds {
        if work.cold_cache && folder.join("cache").exists() {
            fs::remove_dir_all(folder.join("cache"))?;
        }
        wholes.push(time_both(&mut [work.base(folder)?, work.audit(folder)?], round)?);
        let reported = reported_p50(work, folder)?;
        if work.base == Base::BareClient {
            calls.push([median(serde_json::from_slice(&fs::read(folder.join("bare.json"))?)?), reported]);
        }
    }
    Ok(Figures { whole: medians(wholes), call: medians(calls), peak_mb })
}

fn medians(pairs: Vec<[f64; 2]>) -> [f64; 3] {
    let figures: Vec<_> = pairs.into_iter().map(|[base, audit]| [base, audit, audit / base]).collect();
    [0, 1, 2].map(|at| median(figures.iter().map(|round| round[at]).collect()))
}

/// A base and a command of hookproof's, from start to exit.
pub struct Comparison {
    /// Medians over the rounds: the base's milliseconds, the command's, and each round's own ratio.
    pub times: [f64; 3],
    pub peak_mb: Option<f64>,
}

pub fn compare(mut commands: [Command; 2], rounds: usize) -> Result<Comparison> {
    // These runs also fill the caches.
    milliseconds(&mut commands[0])?;
    let peak_mb = peak_megabytes(&mut commands[1])?;
    let pairs = (0..rounds).map(|round| time_both(&mut commands, round)).collect::<Result<_>>()?;
    Ok(Comparison { times: medians(pairs), peak_mb })
}

/// Each goes first in every other round.
fn time_both(commands: &mut [Command; 2], round: usize) -> Result<[f64; 2]> {
    let mut times = [0.0; 2];
    for side in [round % 2, 1 - round % 2] {
        times[side] = milliseconds(&mut commands[side])?;
    }
    Ok(times)
}

fn milliseconds(command: &mut Command) -> Result<f64> {
    let start = Instant::now();
    let status = command.status()?;
    let elapsed = start.elapsed().as_secs_f64() * 1000.0;
    // 1 stands for a FAIL, which the writers get.
    if matches!(status.code(), Some(0 | 1)) {
        Ok(elapsed)
    } else {
        Err(format!("{command:?} ended with {status}").into())
    }
}

/// The high-water mark of the process's own memory, from a second run so that the cache is warm.
pub fn peak_megabytes(command: &mut Command) -> Result<Option<f64>> {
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

/// An error unless the audit saw what the tool does, so that seeing less is no way to be quick.
fn reported_p50(work: Work, folder: &Path) -> Result<f64> {
    let report: Value = serde_json::from_slice(&fs::read(folder.join("work-report.json"))?)?;
    let last_tool = report["toolReports"].as_array().and_then(|tools| tools.last()).ok_or("no tools")?;
    let expected = if work.files_written == 0 { 100 } else { 70 };
    if work.state_probe == "auto" && last_tool["score"] != expected {
        return Err(format!("the audit's verdicts are wrong: {last_tool}").into());
    }
    let mut suites = last_tool["suiteResults"].as_array().into_iter().flatten();
    Ok(suites.find_map(|suite| suite["details"]["p50Ms"].as_f64()).ok_or("no p50 in the report")?)
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}

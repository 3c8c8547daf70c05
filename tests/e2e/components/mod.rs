//! The user's own components: grants, limits, pins, the cache, and the commands for their authors.
//!
//! The components are the frozen ones of `tests/fixtures/components`.

mod cache;
mod commands;
mod env;
mod http;
mod loading;
mod probes;
mod read;
mod registry;
mod sharing;
mod suites;
mod tcp;
mod tools;

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::*;

const PROBE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/components/probe.wasm");
const SUITE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/components/suite.wasm");
const WASI_PROBE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/components/wasi-probe.wasm");
const PROBE_SHA256: &str = "5c5dff4cce0c1003e19e53fa3660372c9419aa8e7a2b94d6b9f4f06f399aed0a";
const SUITE_SHA256: &str = "66005a3d8e9a9119d1fd426e3991ec9d1f160254ee0d369f6c8fb662c5c49a91";
const SUITE_NAME: &str = "puppet-show";

fn told(action: &str, operand: impl Into<Value>) -> Value {
    json!({ "do": action, "with": operand.into() })
}

fn text(path: impl AsRef<Path>) -> String {
    path.as_ref().to_str().unwrap().into()
}

/// `hookproof probe`, with `SAMPLE` in its environment.
fn snapshot(scratch: &Scratch, component: &str, config: Value, flags: &[&str]) -> Run {
    let mut command = scratch.hookproof(&["probe", component, "-o", "json", "--config", &config.to_string()]);
    Run::of(command.args(flags).env("SAMPLE", "hunter2-hunter2"))
}

/// Audits the tool `it`, with the probe as the only witness of its state.
fn watch(scratch: &Scratch, does: Value, probe: Value, flags: &[&str]) -> Run {
    let server = Server::of([reader("it", does), reader("recall", json!({ "json": "{{memory}}" }))]);
    let server = server.with(json!({ "resources": { "memo://all": "{{memory}}" } }));
    let config = json!({ "stateProbe": json!({ "component": PROBE }).with(probe), "toolFilter": ["it"] });
    scratch.check(&server, config, &[&["--suite", "side-effects,latency"], flags].concat())
}

/// Audits `steady` with latency and the suite.
fn judge(scratch: &Scratch, suite: Value, flags: &[&str]) -> Run {
    let config = json!({ "suites": ["latency"], "components": [json!({ "suite": SUITE }).with(suite)] });
    scratch.check(&Server::of([steady()]).logged(), config, flags)
}

/// A copy of a component in which some bytes are replaced by as many others.
fn altered(scratch: &Scratch, component: &str, old: &str, new: &str) -> PathBuf {
    let mut bytes = fs::read(component).unwrap();
    let starts: Vec<usize> = (0..bytes.len()).filter(|at| bytes[*at..].starts_with(old.as_bytes())).collect();
    assert!(!starts.is_empty(), "{component} does not hold {old}");
    starts.into_iter().for_each(|at| bytes[at..at + old.len()].copy_from_slice(new.as_bytes()));
    scratch.write("project/altered.wasm", bytes)
}

/// The component, with a declaration of what it wants.
fn declaring(component: &str, grants: Value) -> Vec<u8> {
    let section = format!("\x10hookproof:grants{grants}");
    let size = [section.len() % 128 + 128, section.len() / 128].map(|byte| byte as u8);
    [&fs::read(component).unwrap(), &[0, size[0], size[1]][..], section.as_bytes()].concat()
}

/// Asserts that a component's failure is reported with its cause, and costs only its own verdict.
#[track_caller]
fn fails_alone(run: &Run, tool: &str, suite: &str, code: &str, cause: &str) {
    run.exits(0).finds(tool, suite, "INDETERMINATE", &[code]).passes(tool, "latency");
    let evidence = run.evidence(tool, code).to_string();
    assert!(evidence.contains(cause), "expected `{cause}` in {evidence}");
}

//! State in databases, and `services`. Their programs must be on PATH.

mod data_flow;
mod mongodb;
mod mysql;
mod postgres;
mod redis;
mod services;

use crate::support::*;

const PASSWORD: &str = "made-up-pass-w0rd";

/// A database on scratch data, which each audit starts as a service.
struct Database {
    scratch: Scratch,
    command: Vec<String>,
    port: u16,
    url: String,
    /// A shell command that takes a statement as its last word.
    client: String,
}

/// A certificate for `localhost` and its key, in `state`. Returns the file of its authority.
fn write_certificate(scratch: &Scratch) -> String {
    let made = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
    let key = scratch.write("state/key.pem", made.signing_key.serialize_pem());
    std::fs::set_permissions(key, std::os::unix::fs::PermissionsExt::from_mode(0o600)).unwrap();
    scratch.write("state/cert.pem", made.cert.pem()).display().to_string()
}

impl Database {
    fn steps(&self, statement: &str) -> Value {
        json!({ "steps": [["shell", format!("{} {statement}", self.client)]] })
    }

    /// Audits the tool `it`, after `seed` has been run once. The server gets the URL as a variable.
    fn audit(&self, seed: &str, it: Value, config: Value, flags: &[&str]) -> Run {
        let server = Server::of([it, writer("seed", self.steps(seed))]);
        self.scratch.write_config(
            &json!({
                "server": self.scratch.stdio(&server).with(json!({ "env": { "DATABASE_URL": self.url } })),
                "services": [{ "command": self.command, "ready": format!("127.0.0.1:{}", self.port) }],
                "probes": [{ "name": "it", "setup": Vec::from_iter((!seed.is_empty()).then(|| json!({ "tool": "seed" }))) }],
                "limits": { "componentSeconds": 60 },
            })
            .with(config),
        );
        let run = Run::of(self.scratch.hookproof(&["check", "-o", "json", "--tool", "it"]).args(flags));
        run.never_says(PASSWORD);
        run
    }

    /// Asserts the verdict on a writer that runs the statement, and a part of its evidence.
    fn judges(&self, seed: &str, statement: &str, verdict: &str, codes: &[&str], evidence: &str) {
        let run = self.audit(seed, writer("it", self.steps(statement)), json!({}), &[]);
        run.finds("it", "idempotency", verdict, codes).says(evidence);
    }
}

const PILES_UP: &[&str] = &["IDEMP-004"];
const GAP: &[&str] = &["IDEMP-007"];

//! Something that could not be seen, read or understood. A gap rules out a PASS.

use serde::{Deserialize, Serialize};

use super::Address;

/// The usual ports of the databases that have a built-in probe.
const DATABASES: [(u16, &str); 4] =
    [(5432, "postgres"), (3306, "mysql"), (27017, "mongodb"), (6379, "redis")];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gap {
    pub kind: GapKind,
    /// The path, the address or the probe. Empty if it is about all of the state.
    pub place: String,
    /// A sentence that names the place.
    pub cause: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum GapKind {
    NoProbe,
    /// No suite needed the state when it was recorded.
    NotWanted,
    Remote,
    Connection,
    RefusedConnection,
    RefusedWrite,
    Unreadable,
    TooLarge,
    /// A binary file that cannot be decoded.
    Opaque,
    /// A write to a file that no probe reads.
    Unwatched,
    Untraced,
    /// A late write that no tool made again.
    Unattributed,
    /// The calls, or the wait for late writes, were cut short.
    Incomplete,
    /// A call that hookproof added, with other arguments, hung or ended the server.
    Unanswered,
    /// The tool changed real data, so it was not called again.
    Stopped,
    ProbeFailed,
    OnlyNoise,
    /// Something else writes to a store in which its writes cannot be told from the tool's.
    Busy,
    /// A call set a timer that runs for longer than the audit waits.
    Timer,
    /// A repeat adds to a file that only its folder's name shows to be bookkeeping.
    MaybeBookkeeping,
}

impl Gap {
    pub fn new(kind: GapKind, place: impl Into<String>, cause: impl Into<String>) -> Self {
        Self { kind, place: place.into(), cause: cause.into() }
    }

    pub fn unreadable(place: impl std::fmt::Display, error: impl std::fmt::Display) -> Self {
        Self::new(GapKind::Unreadable, place.to_string(), format!("cannot read {place}: {error}"))
    }

    /// Whether the sandbox refused a connection to its own loopback, where a service could listen.
    pub fn lacks_a_service(&self) -> bool {
        self.kind == GapKind::RefusedConnection
            && Address::parse(&self.place).is_some_and(|address| address.is_loopback())
    }

    /// What gets the user a verdict.
    pub fn next_step(&self) -> String {
        match (self.kind, Address::parse(&self.place)) {
            (GapKind::Connection, Some(address)) => match DATABASES.iter().find(|(port, _)| *port == address.port) {
                Some((_, kind)) => format!(
                    r#"name a `stateProbe` that reads what is kept there, such as ["auto", {{"builtin": "{kind}", "config": {{"url": "{kind}://USER:PASSWORD@{address}"}}}}]"#
                ),
                None => concat!(
                    r#"name a `stateProbe` that reads what is kept there: a tool that lists it, as in ["auto", {"tool": "NAME"}]; "#,
                    "a built-in probe (postgres, mysql, mongodb, redis or http); or your own, from `hookproof new probe`"
                )
                .into(),
            },
            (_, Some(address)) if self.lacks_a_service() => {
                format!(
                    r#"start what listens there inside the sandbox, with "services": [{{"command": [...], "ready": "{address}"}}]"#
                )
            }
            (GapKind::Opaque, _) if self.place.contains(".duckdb") || self.place.ends_with(".db.wal") => {
                "install the `duckdb` program, with which a DuckDB file is read by its rows".into()
            }
            _ => self.usual_next_step().into(),
        }
    }

    fn usual_next_step(&self) -> &'static str {
        match self.kind {
            GapKind::NoProbe => "remove that key, or name a probe",
            GapKind::NotWanted => "record again with this suite",
            GapKind::Remote => {
                r#"name a `stateProbe` that reads what is kept there, such as {"tool": "NAME"} for a tool that lists it"#
            }
            GapKind::Connection => "name a `stateProbe` that reads what is kept there",
            GapKind::RefusedConnection => "let it have the network, with --allow-writes on scratch data",
            GapKind::RefusedWrite => {
                "use --allow-writes on scratch data. The sandbox takes writes only to your own files in home, the project, the temporary folder and the paths in a server's `args` and `env`"
            }
            GapKind::Unreadable => "fix that, or name a `stateProbe` that can read it",
            GapKind::TooLarge => "raise the limit, or audit a smaller copy of the data",
            GapKind::Opaque => {
                r#"name a `stateProbe` that shows what the calls change there: a tool that lists it, as in ["auto", {"tool": "NAME"}], or your own, from `hookproof new probe`. With --isolate, the server's listing tools are tried unasked"#
            }
            GapKind::Timer => {
                "raise that limit. If the timer writes nothing, name a `stateProbe` in place of \"auto\""
            }
            GapKind::MaybeBookkeeping => {
                r#"name it in "bookkeeping" if it is a log or a cache; if it is data, move it out of that folder"#
            }
            GapKind::Unwatched => "add \"auto\" to `stateProbe`, or a probe for that file",
            GapKind::Untraced => {
                r#"name a `stateProbe` that shows all of its data, such as ["auto", {"builtin": "files", "config": {"paths": ["."]}}]"#
            }
            GapKind::Unattributed => "audit this tool alone, with --tool",
            GapKind::Incomplete => "run the audit again",
            GapKind::Unanswered => "make the server answer that call, if only with an error",
            GapKind::Stopped => "audit it with --isolate, or with --allow-writes on scratch data",
            GapKind::ProbeFailed => "fix the probe, or choose another",
            GapKind::Busy => "stop what else writes there, or audit a copy of the data",
            GapKind::OnlyNoise => "choose a probe whose answer holds still",
        }
    }
}

impl std::fmt::Display for Gap {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}. For a verdict, {}", self.cause.trim_end_matches(['.', ' ']), self.next_step())
    }
}

//! Where a target runs, and which of its tools an audit may call there.

use std::collections::HashSet;

use hookproof_model::{Containment, TargetSpec, Tool, UserError};

/// What the user's flags and this machine allow.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    pub allow_writes: bool,
    pub isolate: bool,
    /// Why there is no sandbox, if there is none.
    pub no_sandbox: Option<String>,
    /// Whether commands run in a sandbox of copies. That holds no server.
    pub uses_copies: bool,
    /// Why servers then have no sandbox, if they have none.
    pub no_overlays: Option<String>,
}

impl Policy {
    /// For a tool that claims to be read-only.
    pub fn for_a_reader(&self, spec: &TargetSpec) -> Containment {
        if spec.is_remote() {
            Containment::Real
        } else if self.isolate || self.copies(spec) {
            Containment::Isolated
        } else if self.has_overlays() && spec.can_be_sandboxed() {
            Containment::Networked
        } else {
            Containment::Real
        }
    }

    /// For a command, or any other tool.
    pub fn for_a_writer(&self, spec: &TargetSpec) -> Containment {
        match self.for_a_reader(spec) {
            Containment::Networked => Containment::Isolated,
            other => other,
        }
    }

    /// For the command that gets a remote server's headers. `None` if no such server is contacted.
    pub fn for_a_helper(&self) -> Option<Containment> {
        if self.allow_writes || !self.has_overlays() {
            Some(Containment::Real)
        } else if self.isolate {
            None
        } else {
            Some(Containment::Networked)
        }
    }

    /// The next step, if a command or an HTTP hook is not run.
    pub fn refusal_of(&self, handler: &TargetSpec) -> Option<String> {
        if handler.is_remote() && !self.allow_writes {
            Some(
                "no sandbox can contain a URL, so run again with --yes and --allow-writes to contact it"
                    .into(),
            )
        } else {
            self.to_run_commands().err().map(|refusal| format!("with --yes, {}", refusal.help))
        }
    }

    pub fn has_sandbox(&self) -> bool {
        self.no_sandbox.is_none()
    }

    /// Whether a server can be sandboxed too.
    pub fn has_overlays(&self) -> bool {
        self.has_sandbox() && (!self.uses_copies || self.no_overlays.is_none())
    }

    /// Whether the target runs in a sandbox of copies.
    pub fn copies(&self, spec: &TargetSpec) -> bool {
        self.uses_copies && matches!(spec, TargetSpec::Commands { .. })
    }

    pub fn cannot_isolate() -> UserError {
        UserError::new(
            "--isolate cannot contain a server that is reached by URL",
            "only what hookproof starts can be isolated; point it at scratch data and use --allow-writes",
        )
    }

    /// A command makes no claim to be read-only, and no entry in `probes` vouches for it.
    pub fn to_run_commands(&self) -> Result<(), UserError> {
        match &self.no_sandbox {
            Some(why) if !self.allow_writes => Err(UserError::new(
                format!("the hooks may write, and there is no sandbox to run them in: {why}"),
                "pass --allow-writes to run them on the real files, or get a sandbox: `hookproof doctor` says how, and --isolate insists on one",
            )),
            _ => Ok(()),
        }
    }
}

/// What may be called on one target.
#[derive(Clone, Default)]
pub struct Consent {
    pub allow_writes: bool,
    pub containment: Containment,
    /// The tools that have an entry in `probes`. `None` if the config may not speak for this server.
    pub named: Option<HashSet<String>>,
}

impl Consent {
    pub fn is_isolated(&self) -> bool {
        self.containment.is_isolated()
    }

    /// Whether any tool may be called, and do what it likes.
    pub fn is_unlimited(&self) -> bool {
        self.allow_writes || self.is_isolated()
    }

    /// Why the tool is not called, if it is not.
    pub fn refusal(&self, tool: &Tool) -> Option<String> {
        let is_named = self.named.as_ref().is_some_and(|named| named.contains(&tool.name));
        if self.is_unlimited() || is_named {
            return None;
        }
        let why = objection(tool)?;
        Some(match self.named {
            Some(_) => why,
            None => format!(
                "{why}. It is on your own server, so `probes` can allow it only in a config that you name with --config"
            ),
        })
    }

    /// Whether calling the tool, even with real paths and ids, should cost the user no data.
    pub fn is_harmless(&self, tool: &Tool) -> bool {
        self.is_isolated() || objection(tool).is_none()
    }

    /// Whether a change of real data ends the tool's calls. An entry allows a writer its writes, but says
    /// nothing for a tool that claims to make none.
    pub fn stops_at_a_change(&self, tool: &Tool) -> bool {
        !self.is_unlimited() && objection(tool).is_none()
    }
}

/// Why the tool is not called unasked, if it is not.
pub fn objection(tool: &Tool) -> Option<String> {
    if !tool.claims("readOnlyHint") {
        Some("it does not claim to be read-only".into())
    } else if tool.claims("destructiveHint") {
        Some("it claims to be read-only, but also to be destructive".into())
    } else {
        Some(format!("it claims to be read-only, but its name has the verb `{}`", tool.writing_verb()?))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use hookproof_model::Containment::{Isolated, Networked, Real};
    use hookproof_model::{Endpoint, Launch, Server};

    fn tool(name: &str, annotations: Value) -> Tool {
        Tool { listing: json!({ "annotations": annotations }).into(), ..Tool::unlisted(name) }
    }

    fn started_by(program: &str) -> TargetSpec {
        let launch = Launch { program: program.into(), ..Launch::default() };
        TargetSpec::Server(Server::from(Endpoint::Stdio(launch)))
    }

    #[test]
    fn each_policy_puts_readers_and_writers_where_the_manual_says() {
        let usual = Policy::default;
        for (policy, program, expected) in [
            (usual(), "node", [Networked, Isolated]),
            (usual(), "/usr/bin/docker", [Real, Real]),
            (Policy { isolate: true, ..usual() }, "node", [Isolated, Isolated]),
            (Policy { isolate: true, allow_writes: true, ..usual() }, "node", [Isolated, Isolated]),
            (Policy { no_sandbox: Some("none".into()), ..usual() }, "node", [Real, Real]),
        ] {
            let spec = started_by(program);
            assert_eq!([policy.for_a_reader(&spec), policy.for_a_writer(&spec)], expected, "{policy:?}");
        }
    }

    #[test]
    fn a_verb_or_the_destructive_hint_outranks_the_claim() {
        let refuses = |tool: Tool| Consent::default().refusal(&tool).is_some();
        assert!(!refuses(tool("get_commit", json!({ "readOnlyHint": true }))));
        assert!(refuses(tool("notes_delete_all", json!({ "readOnlyHint": true }))));
        assert!(refuses(tool("tidy_up", json!({ "readOnlyHint": true, "destructiveHint": true }))));
        assert!(refuses(tool("get_note", json!({}))));
    }

    #[test]
    fn an_entry_lets_a_writer_write_and_not_a_reader() {
        let consent = Consent { named: Some(["add".into(), "get".into()].into()), ..Consent::default() };
        let (writer, reader) = (tool("add", json!({})), tool("get", json!({ "readOnlyHint": true })));
        assert!(consent.refusal(&writer).is_none() && !consent.stops_at_a_change(&writer));
        assert!(consent.stops_at_a_change(&reader));
        assert!(!Consent { allow_writes: true, ..consent }.stops_at_a_change(&reader));
    }
}

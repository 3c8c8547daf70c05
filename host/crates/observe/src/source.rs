//! One probe with one config, and what it showed last.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use hookproof_component::{Access, Probe};
use hookproof_model::recording::{Delta, Moment, Part, SourceInfo};
use hookproof_model::{Call, Caller, Gap, GapKind, Input, Limits, SourceKind};
use hookproof_system::{self as system, Snapshot};

use super::observed::Ask;

/// The built-in probe that reads the files that `"auto"` finds, and their label.
pub const FILES: &str = "files";

#[derive(Clone)]
pub struct Source {
    pub info: SourceInfo,
    pub probe: Probe,
    /// If its keys name files, the folders that they lie in.
    pub roots: Option<Vec<PathBuf>>,
    /// The request whose reply is all that the probe reads. An equal reply then needs no run of it.
    pub request: Option<Input>,
    /// Whether that request may take as long as any call.
    pub may_be_slow: bool,
}

impl Source {
    /// How long a reader that `"auto"` found may take. It is called for every snapshot.
    pub const READER_TIME: Duration = Duration::from_secs(1);

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.info == other.info && self.probe.is_same_as(&other.probe)
    }

    pub fn asks_the_server(&self) -> bool {
        !self.probe.grants().tools.is_empty()
    }
}

pub struct Watched {
    pub source: Source,
    last: Option<Arc<Snapshot>>,
    last_reply: Option<Arc<str>>,
}

/// Gives a probe the reply that was fetched for it.
struct Fetched(Call);

#[async_trait]
impl Caller for Fetched {
    async fn call(&self, _: &Input, _: Duration) -> Call {
        self.0.clone()
    }
}

impl Watched {
    pub fn new(source: Source) -> Self {
        Self { source, last: None, last_reply: None }
    }

    pub fn is_due(&self, ask: Ask) -> bool {
        match ask {
            Ask::All => true,
            Ask::Unsure => self.last.is_none() || self.source.info.kind != SourceKind::Reader,
            Ask::Stores if !self.source.asks_the_server() && !self.source.probe.grants().tcp.is_empty() => {
                true
            }
            Ask::Stores | Ask::Files => {
                self.source.roots.is_some()
                    && !self.source.asks_the_server()
                    && self.source.probe.grants().http.is_empty()
            }
        }
    }

    /// What differs from its last snapshot. The error says why there is no new one.
    pub async fn take(&mut self, mut access: Access, limits: &Limits) -> Result<(Part, Vec<Gap>), String> {
        let mut reply = None;
        if let Some((server, request)) = access.server.clone().zip(self.source.request.as_ref()) {
            let deadline = if self.source.info.configured || self.source.may_be_slow {
                access.deadline
            } else {
                2 * Source::READER_TIME
            };
            let call = server.call(request, deadline).await;
            reply = call.success().cloned();
            if reply.is_some() && reply == self.last_reply {
                return Ok((self.part(Vec::new()), Vec::new()));
            }
            access.server = Some(Arc::new(Fetched(call)));
        }
        let (snapshot, mut gaps) = self.source.probe.take(access).await?;
        let snapshot = Arc::new(snapshot);
        let mut deltas = Vec::new();
        if let Some(last) = self.last.clone() {
            let (found, unread) = compare(last, snapshot.clone(), limits).await?;
            deltas = found;
            gaps.extend(unread);
        }
        (self.last, self.last_reply) = (Some(snapshot), reply);
        Ok((self.part(deltas), gaps))
    }

    fn part(&self, deltas: Vec<Delta>) -> Part {
        let SourceInfo { label, kind, .. } = &self.source.info;
        Part::new(label, *kind, self.last.as_ref().map_or(0, |last| last.len()), deltas)
    }

    /// What its failure leaves unseen. A reader that fails before the calls was only of no use, and a
    /// resource that is gone shows in the list of resources.
    pub fn gap(&self, cause: &str, moment: Moment) -> Option<Gap> {
        let is_optional = !self.source.info.configured && self.source.info.kind == SourceKind::Reader;
        let is_missed =
            moment == Moment::AfterCall && !matches!(self.source.request, Some(Input::Resource(_)));
        let SourceInfo { label, kind, configured, reads, .. } = &self.source.info;
        let found_at = if *kind == SourceKind::Probe && !configured { reads.addresses.first() } else { None };
        let other_way = found_at.map(|address| {
            format!(r#". To sign in another way, write "stateProbe": ["auto", {{"builtin": "{label}", "config": {{"url": "{label}://USER:PASSWORD@{address}"}}}}]"#)
        });
        (!is_optional || is_missed)
            .then(|| failure(label, &(cause.to_owned() + &other_way.unwrap_or_default())))
    }
}

pub fn failure(label: &str, cause: &str) -> Gap {
    Gap::new(GapKind::ProbeFailed, label, format!("the probe {label} failed: {cause}"))
}

/// On another thread, since a database that differs is read to its end.
pub async fn compare(
    before: Arc<Snapshot>,
    after: Arc<Snapshot>,
    limits: &Limits,
) -> Result<(Vec<Delta>, Vec<Gap>), String> {
    let limits = limits.clone();
    tokio::task::spawn_blocking(move || system::deltas(&before, &after, &limits))
        .await
        .map_err(|error| error.to_string())
}

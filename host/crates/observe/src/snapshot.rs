//! Takes one snapshot: of the files that were written, and from each source.

use std::path::PathBuf;
use std::time::Duration;

use hookproof_analysis::is_bookkeeping;
use hookproof_component::Access;
use hookproof_model::recording::{Delta, Entry, Moment, Part, SnapshotSet, TraceEvent};
use hookproof_model::{Gap, GapKind, SourceKind};

use super::observed::{Ask, Observed};
use super::observer::{Observer, blocking};
use super::source;
use super::writes::Written;

impl Observer {
    /// All that happened since the last snapshot. `deadline` is for each request of a probe that the user named.
    pub async fn snapshot(
        &mut self,
        moment: Moment,
        pending: bool,
        ask: Ask,
        deadline: Duration,
    ) -> Observed {
        let mut entries = Vec::new();
        let mut parts = self.collect_writes(moment, &mut entries).await;
        for (watched, first) in self.databases.started() {
            if self.has_source(|source| source.is_same_as(&watched.source)) {
                continue;
            }
            self.probes.record_use(&watched.source);
            entries.push(Entry::Source(watched.source.info.clone()));
            match first {
                Ok(gaps) => {
                    entries.extend(gaps.into_iter().map(Entry::Gap));
                    self.sources.push(watched);
                }
                Err(cause) => entries.extend(watched.gap(&cause, moment).map(Entry::Gap)),
            }
        }
        let mut index = 0;
        while let Some(watched) = self.sources.get_mut(index) {
            let access = Access {
                server: Some(self.target.clone()),
                deadline,
                view: self.view.clone(),
                ..Access::default()
            };
            let taken = if watched.is_due(ask) {
                watched.take(access, self.probes.limits()).await.map(Some)
            } else {
                Ok(None)
            };
            match taken {
                Ok(taken) => {
                    for (mut part, gaps) in taken.into_iter() {
                        if let Some(own) = &watched.source.roots {
                            mark_bookkeeping(&mut part.deltas, &[&own[..], &self.roots].concat());
                        }
                        entries.extend(gaps.into_iter().map(Entry::Gap));
                        add_part(&mut parts, part);
                    }
                    index += 1;
                }
                Err(cause) => {
                    let watched = self.sources.remove(index);
                    entries.extend(watched.gap(&cause, moment).map(Entry::Gap));
                    if !watched.source.info.configured {
                        self.failed.push(watched.source.info.label);
                    }
                }
            }
        }
        Observed { entries, set: SnapshotSet { moment, pending, parts } }
    }

    /// The trace's events go into `entries`. Returns the files' part, if there is one.
    async fn collect_writes(&mut self, moment: Moment, entries: &mut Vec<Entry>) -> Vec<Part> {
        let written = match self.written(moment).await {
            Ok(written) => written,
            Err(gap) => Written { gaps: vec![gap], ..Written::default() },
        };
        let is_named_so = |path: &String| is_bookkeeping(path, &self.roots);
        entries.extend(written.events.into_iter().map(|mut event| {
            if let TraceEvent::Wrote { path, bookkeeping } | TraceEvent::WriteRefused { path, bookkeeping } =
                &mut event
            {
                *bookkeeping |=
                    is_named_so(path) || (written.folders.contains(path) && is_named_so(&format!("{path}/")));
            }
            Entry::Trace(event)
        }));
        entries.extend(written.gaps.into_iter().map(Entry::Gap));
        if !self.is_auto || written.changed.is_empty() {
            return Vec::new();
        }
        match self.probes.compare(written.changed).await {
            Ok((mut deltas, gaps)) => {
                mark_bookkeeping(&mut deltas, &self.roots);
                entries.extend(gaps.into_iter().map(Entry::Gap));
                return vec![Part::new(source::FILES, SourceKind::Files, 0, deltas)];
            }
            Err(cause) => entries.push(Entry::Gap(source::failure(source::FILES, &cause))),
        }
        Vec::new()
    }

    async fn written(&mut self, moment: Moment) -> Result<Written, Gap> {
        if self.environment.sandbox.is_some() && self.attach().await? && moment != Moment::Start {
            return Err(Gap::new(
                GapKind::Incomplete,
                "",
                "the server had to be started again between two snapshots",
            ));
        }
        if self.writes.lock().is_quiet() {
            return Ok(Written::default());
        }
        let writes = self.writes.clone();
        let environment = self.environment.clone();
        blocking(move || writes.lock().collect(&environment, moment == Moment::AfterCall)).await
    }
}

fn mark_bookkeeping(deltas: &mut [Delta], roots: &[PathBuf]) {
    for delta in deltas {
        let name = match &delta.file {
            Some(file) if !delta.key.ends_with('/') => file,
            _ => &delta.key,
        };
        delta.bookkeeping = is_bookkeeping(name, roots);
    }
}

/// Sources with one label make one part, in which an entry that two of them see appears once.
fn add_part(parts: &mut Vec<Part>, part: Part) {
    let Some(same) = parts.iter_mut().find(|other| other.source == part.source) else {
        return parts.push(part);
    };
    let known: std::collections::HashSet<String> =
        same.deltas.iter().map(|delta| delta.key.clone()).collect();
    same.deltas.extend(part.deltas.into_iter().filter(|delta| !known.contains(&delta.key)));
    same.size += part.size;
}

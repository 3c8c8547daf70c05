//! `"auto"`: finds what to watch, and says where a write could have gone unseen.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde_json::json;

use super::Watch;
use super::observer::{READER_TIME, are_fit_for_a_probe};
use super::probes::Role;
use crate::model::{Gap, Picture, View};
use crate::state::process::Family;
use crate::state::{database_of, locate, sandbox, sidecar};

const READERS: usize = 2;
/// How many unknown readers are tried for one tool.
const READERS_TRIED: usize = 4;
const RESOURCES: usize = 20;

/// How much the server had written, and how many written files the probes had met.
#[derive(Clone, Copy, Default)]
pub struct WriteCounters {
    bytes: u64,
    touches: u64,
}

impl Watch {
    pub(super) fn watch_known_files(&mut self, named_by_tool: Vec<PathBuf>) {
        let named = self.place.cwd.iter().chain(&self.place.paths).cloned().chain(named_by_tool);
        self.roots = named.collect();
        for (folder, ignore) in self.place.stores.clone() {
            self.roots.push(folder.clone());
            self.covered.push(folder.clone());
            self.add(
                self.observer.probes.files(vec![folder], ignore, "the mod's store and home".into()),
                None,
            );
        }
        if self.place.overlays.is_some() {
            self.roots.extend(std::env::home_dir().into_iter().chain([std::env::temp_dir()]));
            return;
        }
        let open = self.family().map(|family| family.files_open_for_writing()).unwrap_or_default();
        let named = self.roots.iter().filter(|root| !self.covered.contains(root)).cloned();
        for root in locate::roots(named.chain(open).collect::<Vec<_>>()) {
            self.watch_path(root, None);
        }
    }

    fn watch_path(&mut self, path: PathBuf, origin: Option<Picture>) {
        let description = format!("files at {}", path.display());
        self.covered.push(path.clone());
        self.add(self.observer.probes.files(vec![path], &locate::SKIPPED, description), origin);
    }

    fn family(&self) -> Option<Family> {
        self.place.pid.map(Family::of)
    }

    /// Adds the files that have come to light since the last picture.
    pub(super) async fn find_more_files(&mut self) {
        if !self.auto {
            return;
        }
        if let Some(overlays) = &self.place.overlays {
            return self.watch_what_was_written(sandbox::written_paths(overlays)).await;
        }
        let now = self.observer.target.whereabouts();
        let open = now.pid.map(|pid| Family::of(pid).files_open_for_writing()).unwrap_or_default();
        let new = open
            .into_iter()
            .chain(now.paths)
            .map(database_of)
            .filter(|path| !self.covered.iter().any(|root| locate::covers(root, path)));
        for path in locate::roots(new.collect::<Vec<_>>()) {
            let is_recent = |time: std::io::Result<SystemTime>| {
                self.started.is_some_and(|started| time.is_ok_and(|time| time >= started))
            };
            let was_written =
                |path: &Path| path.metadata().is_ok_and(|file| file.len() > 0 && is_recent(file.modified()));
            let is_new = path.metadata().is_ok_and(|file| is_recent(file.created()));
            if !is_new
                && (was_written(&path) || was_written(&sidecar(&path, "-wal")))
                && !crate::state::is_bookkeeping(&path.to_string_lossy(), &self.roots)
            {
                self.gaps.push(Gap::Unobserved(format!(
                    "the server wrote to {} before that was known to be its state",
                    path.display()
                )));
            }
            self.roots.push(path.clone());
            let as_found = self.observer.probes.files(vec![path.clone()], &locate::SKIPPED, String::new());
            let origin = if is_new {
                Some(Picture::new())
            } else {
                self.take_picture(&as_found, &self.place.view).await.ok()
            };
            self.watch_path(path, origin);
        }
    }

    /// The real files are the sandbox's as they were before it wrote to them.
    async fn watch_what_was_written(&mut self, written: Vec<PathBuf>) {
        let covered: std::collections::HashSet<&Path> = self.covered.iter().map(PathBuf::as_path).collect();
        let mut new: Vec<PathBuf> = written
            .into_iter()
            .map(database_of)
            .filter(|path| !path.ancestors().any(|above| covered.contains(above)))
            .collect();
        new.sort();
        new.dedup();
        if new.is_empty() {
            return;
        }
        self.covered.extend(new.iter().cloned());
        let source = self.observer.probes.files(new, &[], String::new());
        match self.take_picture(&source, &View::default()).await {
            Ok(origin) => self.add(source, Some(origin)),
            Err(cause) => self.gaps.push(Gap::ProbeFailed(format!("the probe files failed: {cause}"))),
        }
    }

    pub(super) async fn watch_resources(&mut self) {
        let probes = self.observer.probes.clone();
        let list = probes.resource_list();
        if self.observer.memory().dropped.contains(&list.label) {
            return;
        }
        let uris = self.observer.target.list_resources(2 * READER_TIME).await.unwrap_or_else(|_| {
            self.observer.memory().dropped.insert(list.label.clone());
            Vec::new()
        });
        if !uris.is_empty() {
            self.add(list, None);
        }
        let sources = uris
            .iter()
            .map(|uri| probes.resource(uri))
            .filter(|source| !self.observer.memory().dropped.contains(&source.label));
        for source in sources.take(RESOURCES).collect::<Vec<_>>() {
            self.add(source, None);
        }
    }

    pub(super) async fn watch_readers(&mut self, audited: &str) {
        let (mut added, mut tried) = (0, 0);
        let candidates: Vec<String> = {
            let memory = self.observer.memory();
            let usable = memory
                .readers
                .iter()
                .filter(|name| *name != audited && !memory.dropped.contains(&format!("tool {name}")));
            usable.take(READERS + READERS_TRIED).cloned().collect()
        };
        for name in candidates {
            if added < READERS && tried < READERS_TRIED && !self.observer.memory().trusted.contains(&name) {
                tried += 1;
                self.try_reader(&name).await;
            }
            if added < READERS && self.observer.memory().trusted.contains(&name) {
                added += 1;
                self.add(self.observer.probes.reader(&name, &json!({})), None);
            }
        }
    }

    /// A reader's first call is watched too: what only that call does would be missed in its trial.
    async fn try_reader(&mut self, name: &str) {
        let before = self.idle_frame().await;
        let call = self.observer.target.call(name, &json!({}), 2 * READER_TIME).await;
        let mut changed = Vec::new();
        if call.was_answered() {
            let after = self.frame_once_quiet(&before).await;
            changed = self.without_noise(self.moved(&before, &after));
        } else if self.observer.target.revive().await.is_ok() {
            self.place = self.observer.target.whereabouts();
        }
        let mut memory = self.observer.memory();
        memory.settle_reader(
            name,
            are_fit_for_a_probe(std::slice::from_ref(&call)),
            &changed.iter().map(|seen| seen.bookkeeping).collect::<Vec<_>>(),
        );
        if self.place.overlays.is_none() && call.was_answered() {
            memory.first_calls.insert(name.into(), (call.duration, changed));
        }
    }

    pub(super) fn write_counters(&self) -> WriteCounters {
        let family = self.family().filter(|_| self.auto && self.place.overlays.is_none());
        WriteCounters {
            bytes: family.map_or(0, |family| family.bytes_written()),
            touches: self.observer.probes.runtime.files.touches(),
        }
    }

    pub(super) fn blind_spots(&self, any_change: bool) -> Vec<Gap> {
        let has =
            |role: Role| self.sources.iter().any(|watched| watched.is_live && watched.source.role == role);
        if !self.auto || has(Role::Configured) {
            return Vec::new();
        }
        let mut spots = Vec::new();
        if !has(Role::ServersWord) {
            let connection = || self.family().filter(|_| self.place.overlays.is_none())?.connection();
            spots.extend(match self.place.remote {
                true => Some(
                    "the server runs elsewhere, and has no reader or resource that shows its state".into(),
                ),
                false => connection().map(|connection| {
                    format!("the server holds {connection}, so its state may not be in files")
                }),
            });
        }
        let now = self.write_counters();
        if now.bytes > self.counters.bytes && now.touches == self.counters.touches && !any_change {
            spots.push("the server wrote to disk, but to no file that is watched".into());
        }
        spots.into_iter().map(Gap::Unobserved).collect()
    }
}

//! Takes one picture from each source, and compares two such frames.

use std::sync::Arc;

use super::Watch;
use super::observer::READER_TIME;
use super::probes::{Role, Source};
use crate::component::Reach;
use crate::model::{Change, Effect, Gap, Picture, View};
use crate::state::{Field, differences, is_bookkeeping};

/// How many changes of one effect reach the suites.
const CHANGES_KEPT: usize = 1000;

/// A source in one tool's trial.
pub struct Watched {
    pub source: Source,
    /// Stands in for its picture in the frames from before it was found.
    pub origin: Option<Arc<Picture>>,
    pub is_live: bool,
}

/// A picture from each source, by its index.
#[derive(Clone, Default)]
pub struct Frame {
    /// The files as they were before the server was asked for its word, if asking writes to them.
    opening: Vec<Option<Arc<Picture>>>,
    pictures: Vec<Option<Arc<Picture>>>,
}

impl Frame {
    pub fn picture(&self, index: usize) -> Option<&Arc<Picture>> {
        self.pictures.get(index)?.as_ref()
    }

    /// For a frame that stands for several taken in a row, of which `first` was the first.
    pub fn opening_with(self, first: &Self) -> Self {
        Self { opening: first.opening.clone(), ..self }
    }
}

/// A field that differs, with the source that saw it.
#[derive(Clone)]
pub struct Seen {
    pub source: String,
    pub field: Field,
    pub bookkeeping: bool,
}

impl Watch {
    pub(super) fn add(&mut self, source: Source, origin: Option<Picture>) {
        self.observer.probes.record_use(&source);
        self.sources.push(Watched { source, origin: origin.map(Arc::new), is_live: true });
    }

    pub(super) async fn take_picture(&self, source: &Source, view: &View) -> Result<Picture, String> {
        let deadline = if source.role == Role::ServersWord { 2 * READER_TIME } else { self.deadline };
        source
            .probe
            .take(Reach {
                target: Some(self.observer.target.clone()),
                deadline,
                view: view.clone(),
                ..Reach::default()
            })
            .await
    }

    pub(super) async fn take_frame(&mut self) -> Frame {
        let mut frame = Frame::default();
        if self.observer.memory().asking_writes {
            self.take_pictures(true, &mut frame.opening).await;
        }
        self.take_pictures(false, &mut frame.pictures).await;
        self.take_pictures(true, &mut frame.pictures).await;
        frame
    }

    async fn take_pictures(&mut self, of_files: bool, pictures: &mut Vec<Option<Arc<Picture>>>) {
        if of_files {
            self.find_more_files().await;
        }
        pictures.resize(self.sources.len(), None);
        for (index, slot) in pictures.iter_mut().enumerate() {
            let watched = &self.sources[index];
            if watched.is_live && (watched.source.role == Role::Files) == of_files {
                match self.take_picture(&watched.source, &self.place.view).await {
                    Ok(picture) => *slot = Some(self.shared(index, picture)),
                    Err(cause) => self.give_up_on(index, &format!("failed: {cause}")),
                }
            }
        }
    }

    /// A large picture that has not changed is held once.
    fn shared(&self, index: usize, picture: Picture) -> Arc<Picture> {
        let latest = self.steps.last().map_or(&self.baseline, |(frame, _)| frame).picture(index);
        latest.filter(|latest| ***latest == picture).cloned().unwrap_or_else(|| Arc::new(picture))
    }

    pub(super) fn give_up_on(&mut self, index: usize, why: &str) {
        let watched = &mut self.sources[index];
        watched.is_live = false;
        match watched.source.role {
            Role::ServersWord => drop(self.observer.memory().dropped.insert(watched.source.label.clone())),
            Role::Configured | Role::Files => {
                self.gaps.push(Gap::ProbeFailed(format!("the probe {} {why}", watched.source.label)))
            }
        }
    }

    /// Every field that differs, noise included.
    pub(super) fn moved(&self, before: &Frame, after: &Frame) -> Vec<Seen> {
        let mut seen = Vec::new();
        for (index, watched) in self.sources.iter().enumerate() {
            let old = before.picture(index).or(watched.origin.as_ref());
            let roots = watched.source.roots.as_ref().map(|roots| [&roots[..], &self.roots].concat());
            let up_to = |new: Option<&Arc<Picture>>| {
                let changed = old.zip(new).filter(|(old, new)| !Arc::ptr_eq(old, new));
                let fields = changed
                    .map(|(old, new)| differences(old, new, &self.observer.probes.runtime.files))
                    .unwrap_or_default();
                fields.into_iter().map(|field| Seen {
                    source: watched.source.label.clone(),
                    bookkeeping: roots.as_ref().is_some_and(|roots| is_bookkeeping(&field.key, roots)),
                    field,
                })
            };
            // A reader may write bookkeeping, and that is not the tool's.
            let opening = after.opening.get(index).and_then(Option::as_ref);
            seen.extend(up_to(after.picture(index)).filter(|seen| opening.is_none() || !seen.bookkeeping));
            seen.extend(up_to(opening).filter(|seen| seen.bookkeeping));
        }
        seen
    }

    pub(super) fn without_noise(&self, mut seen: Vec<Seen>) -> Vec<Seen> {
        let memory = self.observer.memory();
        seen.retain(|seen| !memory.noise.covers(&seen.source, &seen.field));
        seen
    }

    pub(super) fn differ(&self, before: &Frame, after: &Frame) -> bool {
        !self.without_noise(self.moved(before, after)).is_empty()
    }

    /// Takes in what moved with no call in between. Returns whether any of it may be no noise.
    pub(super) fn learn_noise(&self, before: &Frame, after: &Frame) -> bool {
        let mut moved = self.moved(before, after);
        let mut memory = self.observer.memory();
        moved.sort_by(|one, other| one.source.cmp(&other.source));
        let by_source = moved.chunk_by(|one, other| one.source == other.source);
        by_source.fold(false, |unexplained, seen| {
            memory.noise.learn(&seen[0].source, seen.iter().map(|seen| &seen.field)) | unexplained
        })
    }

    pub(super) fn effect(&self, seen: Vec<Seen>, calls: u32) -> Effect {
        let mut seen = self.without_noise(seen);
        // A file or a row says more than the same change in a reader's reply.
        seen.sort_by_key(|seen| (seen.bookkeeping, seen.source != "files"));
        let data = || seen.iter().filter(|seen| !seen.bookkeeping).map(|seen| &seen.field);
        let (added_bytes, added_entries) =
            (data().map(|field| field.added_bytes).sum(), data().map(Field::added_entries).sum());
        let change = |Seen { source, field, bookkeeping }| Change {
            source,
            place: field.place,
            before: field.before,
            after: field.after,
            bookkeeping,
        };
        Effect {
            calls,
            changes: seen.into_iter().take(CHANGES_KEPT).map(change).collect(),
            added_bytes,
            added_entries,
        }
    }
}

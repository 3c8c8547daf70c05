//! Where one target's processes run: on the machine itself or in a sandbox, traced or not.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use hookproof_model::{Containment, Resources, View};
use parking_lot::Mutex;

use super::changes::Changes;
use super::platform::{self, ProcessTree, Tracer};
use super::sandbox::{Copies, Sandbox};
use super::seen::{Activity, Handles};

#[derive(Default)]
pub struct Environment {
    /// Keeps the sandbox's files in reach, after its server has ended too.
    view: Mutex<Option<(View, Vec<File>)>>,
    processes: Mutex<ProcessTree>,
    starts: AtomicUsize,
    own_files: Mutex<Vec<tempfile::TempPath>>,
    tracer: Option<Arc<Tracer>>,
    pub sandbox: Option<Sandbox>,
    pub changes: Changes,
    /// While this is held, a process that is slow to exit gets no signal.
    pub in_use: Arc<tokio::sync::Mutex<()>>,
}

impl Environment {
    pub fn new(sandbox: Option<Sandbox>, tracer: Option<Arc<Tracer>>, changes: Changes) -> Arc<Self> {
        Arc::new(Self { sandbox, tracer, changes, ..Self::default() })
    }

    pub fn containment(&self) -> Containment {
        self.sandbox.as_ref().map_or(Containment::Real, Sandbox::containment)
    }

    /// Sees to it that the command is traced, and that nothing it starts outlives hookproof.
    pub fn prepare(&self, command: &mut Command) -> io::Result<()> {
        if self.sandbox.is_some() {
            // An overlay can be mounted only once, and what bubblewrap does to set it up is no write.
            *self.view.lock() = None;
            self.tracer.iter().for_each(|tracer| tracer.pause());
        }
        for (name, value) in &self.changes.env {
            match value {
                Some(value) => command.env(name, self.in_a_copy(value)),
                None => command.env_remove(name),
            };
        }
        platform::prepare(command, self.tracer.as_ref())
    }

    pub fn started(&self, pid: u32) {
        self.processes.lock().add_root(pid);
        self.starts.fetch_add(1, Ordering::Relaxed);
    }

    /// How many processes have been started in it. After a further one, its view must be asked for again.
    pub fn starts(&self) -> usize {
        self.starts.load(Ordering::Relaxed)
    }

    /// `None` if it was not asked for, or did not start.
    pub fn tracer(&self) -> Option<&Arc<Tracer>> {
        self.tracer.as_ref().filter(|tracer| tracer.failure().is_none())
    }

    pub fn trace_failure(&self) -> Option<String> {
        self.tracer.as_ref()?.failure()
    }

    /// In a sandbox, this must first be asked while the server runs.
    pub fn view(&self) -> io::Result<View> {
        let mut held = self.view.lock();
        match (&self.sandbox, &*held) {
            (None, _) => Ok(View::default()),
            (Some(_), _) if let Some(copies) = self.copies() => Ok(copies.view().clone()),
            (_, Some((view, _))) => Ok(view.clone()),
            (Some(sandbox), None) => {
                let has_own_addresses = self.containment().is_isolated() && !sandbox.services.list.is_empty();
                Ok(held.insert(self.processes.lock().hold_sandbox(has_own_addresses)?).0.clone())
            }
        }
    }

    pub fn copies(&self) -> Option<&Copies> {
        self.sandbox.as_ref()?.copies()
    }

    /// A text as its processes must get it: with each path at the place where they find the file.
    pub fn moved(&self, text: &str) -> String {
        self.in_a_copy(&self.changes.moved(text))
    }

    /// The same, but a folder that is shown at a second place stays at its first.
    pub fn in_a_copy(&self, text: &str) -> String {
        self.copies().map_or_else(|| text.into(), |copies| copies.moved(text))
    }

    /// Where the host may change a file. A link is followed as the sandbox sees it, or it could lead out.
    pub fn writable(&self, path: &Path) -> io::Result<PathBuf> {
        match self.copies() {
            Some(copies) => copies.writable(path),
            None => self.locate(path).ok_or(io::ErrorKind::NotFound.into()),
        }
    }

    /// Makes a file that goes with this environment, unless one is there. In a sandbox, only that has it.
    pub fn put_file(&self, path: &Path, content: &[u8]) -> io::Result<()> {
        let place = self.writable(path)?;
        match place.parent().filter(|folder| !folder.exists()) {
            Some(folder) if self.sandbox.is_some() => std::fs::create_dir_all(folder)?,
            // A real folder would be left behind.
            Some(_) => return Ok(()),
            None => {}
        }
        let mut file = match File::create_new(&place) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => return Ok(()),
            file => file?,
        };
        if self.sandbox.is_none() {
            self.own_files.lock().push(tempfile::TempPath::try_from_path(place)?);
        }
        file.write_all(content)
    }

    /// Gives a file in the sandbox the text that `change` makes of its own. Outside one, it does nothing.
    pub fn change_file(
        &self,
        path: &Path,
        change: impl Fn(Option<&str>) -> Option<String>,
    ) -> io::Result<()> {
        let Some(sandbox) = &self.sandbox else { return Ok(()) };
        let place = self.writable(path)?;
        if place.exists() && !place.is_file() {
            return Err(io::Error::other("it is no regular file"));
        }
        place.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        let Some(text) = change(std::fs::read_to_string(&place).ok().as_deref()) else { return Ok(()) };
        sandbox.note_sent(&text);
        std::fs::write(&place, text)
    }

    /// Outside a sandbox, it does nothing.
    pub fn remove_file(&self, path: &Path) -> io::Result<()> {
        let (Some(_), Some(folder), Some(name)) = (&self.sandbox, path.parent(), path.file_name()) else {
            return Ok(());
        };
        let place = self.writable(folder)?.join(name);
        match place.symlink_metadata() {
            Ok(found) if found.is_dir() => std::fs::remove_dir_all(place),
            Ok(_) => std::fs::remove_file(place),
            Err(_) => Ok(()),
        }
    }

    /// Where the host finds the file that its processes know by this path.
    pub fn locate(&self, path: &Path) -> Option<PathBuf> {
        let view = self.view().ok()?;
        Some(view.locate(&super::resolve(&view, path)?))
    }

    /// From now on the trace notes what each run of a hook does.
    pub fn trace_runs(&self) -> io::Result<()> {
        if let Some(tracer) = self.tracer() {
            tracer.resume(self.view()?, None, false);
            tracer.tell_runs_apart(self.processes.lock().spawners());
        }
        Ok(())
    }

    /// For when the sandbox's services run and its server does not yet. What they do is not the server's doing.
    pub fn leave_out_services(&self) -> io::Result<()> {
        let services = self.processes.lock().leave_out_services()?;
        self.tracer.iter().for_each(|tracer| tracer.leave_out(&services));
        Ok(())
    }

    /// For when no hook has run yet. What the processes so far hold is hookproof's own, and in no sample.
    pub fn note_spawners(&self) {
        self.processes.lock().note_spawners();
        self.tracer.iter().for_each(|tracer| tracer.expect_commands());
    }

    /// False if a hook has left a process behind, or that cannot be told.
    pub fn runs_only_its_spawner(&self) -> bool {
        self.processes.lock().has_only_spawners()
    }

    pub fn is_running(&self) -> bool {
        self.processes.lock().has_members()
    }

    pub fn activity(&self) -> Activity {
        let mut activity = self.processes.lock().activity();
        if let Activity::Waiting(timers) = &mut activity {
            // It does not show when it is due, so that may be at any moment.
            timers.extend(
                self.tracer().is_some_and(|tracer| tracer.has_hidden_timer()).then_some(Duration::ZERO),
            );
        }
        activity
    }

    pub fn open_handles(&self) -> io::Result<Handles> {
        let may_listen = self.tracer().is_none_or(|tracer| tracer.listens());
        self.processes.lock().open_handles(may_listen)
    }

    /// `None` if its processes cannot be seen.
    pub fn resources(&self) -> Option<Resources> {
        self.processes.lock().resources()
    }

    /// Waits until nothing is pending, for `longest` at most, and samples it then.
    pub async fn resources_at_rest(&self, longest: Duration) -> Option<Resources> {
        let started = std::time::Instant::now();
        while self.activity().is_due_within(longest) && started.elapsed() < longest {
            tokio::time::sleep(Duration::from_millis(25)).await;
        }
        self.resources()
    }
}

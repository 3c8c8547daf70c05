//! The trace. A seccomp filter pauses each call that may write, connect or run a program. A thread of
//! hookproof notes it, reads the file as it still is, and lets the call go on unchanged. It only
//! observes, and is no security boundary.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use hookproof_model::recording::TraceEvent;
use hookproof_model::{Containment, Gap, GapKind, HookTrace, View};
use parking_lot::Mutex;

use super::filter::{self, Action};
use super::noting::{Noting, Watching, add_event};
use super::runs::Runs;
use super::thread::Thread;
use super::{descriptors, sys, tree};
use crate::files::Files;
use crate::paths::is_absent;
use crate::seen::{Drained, OnConnect};

/// The C library asks these for names of users and hosts, or logs to them.
const SYSTEM_SOCKETS: [&str; 7] = [
    "/var/run/nscd",
    "/run/nscd",
    "/run/systemd/userdb",
    "/run/systemd/resolve",
    "/run/systemd/journal",
    "/dev/log",
    "/var/lib/sss",
];

pub struct Tracer {
    files: Arc<Files>,
    containment: Containment,
    failure: OnceLock<String>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// `None` while the server starts.
    watching: Option<Watching>,
    seen: Drained,
    mapped: BTreeSet<PathBuf>,
    addresses: HashSet<String>,
    has_hidden_timer: bool,
    /// Whether the call that was noted last must fail.
    must_refuse: bool,
    listens: bool,
    /// Whether the next `accept` is a listener's first, which may only start to wait.
    is_about_to_wait: bool,
    has_own_segment: bool,
    shares_memory: bool,
    time_held: Duration,
    on_connect: Option<OnConnect>,
    /// What the call that was noted last must wait for.
    work: Option<Box<dyn FnOnce() + Send>>,
    /// Since when some call has waited for such work.
    working_since: Option<Instant>,
    /// Whether each thread that was seen is a service's. Empty if there are no services.
    of_services: HashMap<i32, bool>,
    /// `None` unless runs are told apart.
    runs: Option<Runs>,
    traces_commands: bool,
}

impl Tracer {
    pub fn new(files: &Arc<Files>, containment: Containment) -> Arc<Self> {
        let is_old = procfs::KernelVersion::current()
            .is_ok_and(|version| version < procfs::KernelVersion::new(5, 8, 0));
        let failure = match () {
            () if filter::ARCHITECTURE.is_none() => {
                OnceLock::from("tracing needs x86-64 or AArch64".to_owned())
            }
            () if is_old => OnceLock::from("tracing needs Linux 5.8".to_owned()),
            () if !tree::is_own_proc() => OnceLock::from("/proc does not show this PID namespace".to_owned()),
            () => OnceLock::new(),
        };
        Arc::new(Self { files: files.clone(), containment, failure, state: Mutex::default() })
    }

    /// Why there is no trace. It is known once the server has started.
    pub fn failure(&self) -> Option<String> {
        self.failure.get().cloned()
    }

    /// From now on, notes what is written outside `scratch`.
    pub fn resume(&self, view: View, scratch: Option<PathBuf>, keeps_contents: bool) {
        self.state.lock().watching = Some(Watching { view, scratch, keeps_contents });
    }

    /// What is traced are command hooks, and no server.
    pub fn expect_commands(&self) {
        self.state.lock().traces_commands = true;
    }

    pub fn tell_runs_apart(&self, spawners: Vec<i32>) {
        self.state.lock().runs = Some(Runs::new(spawners));
    }

    /// What one command has done, or with `None` what a server has since this was last asked.
    pub fn take_run(&self, process_group: Option<i32>) -> Option<HookTrace> {
        let state = &mut *self.state.lock();
        let mut trace = state.runs.as_mut()?.take(process_group);
        trace.is_incomplete |= !state.seen.gaps.is_empty();
        Some(trace)
    }

    pub fn pause(&self) {
        self.state.lock().watching = None;
    }

    /// Forgets all that was seen so far, and from now on leaves these processes and their children alone.
    pub fn leave_out(&self, services: &[i32]) {
        let state = &mut *self.state.lock();
        let of_services = services.iter().map(|pid| (*pid, true)).collect();
        *state = State { of_services, time_held: state.time_held, ..State::default() };
    }

    pub fn on_connect(&self, callback: Option<OnConnect>) {
        self.state.lock().on_connect = callback;
    }

    pub fn has_hidden_timer(&self) -> bool {
        self.state.lock().has_hidden_timer
    }

    /// Whether some process has begun to take connections.
    pub fn listens(&self) -> bool {
        self.state.lock().listens
    }

    /// Whether some process has attached, for writing, a System V segment that it did not make.
    pub fn shares_memory(&self) -> bool {
        self.state.lock().shares_memory
    }

    pub fn has_news(&self) -> bool {
        let seen = &self.state.lock().seen;
        seen.opened
            || !seen.touched.is_empty()
            || !seen.events.is_empty()
            || !seen.refused.is_empty()
            || !seen.gaps.is_empty()
    }

    pub fn events(&self) -> Vec<TraceEvent> {
        self.state.lock().seen.events.clone()
    }

    pub fn drain(&self) -> Drained {
        std::mem::take(&mut self.state.lock().seen)
    }

    /// The files that were ever mapped into memory for writing.
    pub fn mapped(&self) -> BTreeSet<PathBuf> {
        self.state.lock().mapped.clone()
    }

    pub fn has_connected_to(&self, address: &str) -> bool {
        self.state.lock().addresses.contains(address)
    }

    /// For how long the trace has kept the server waiting, in all.
    pub fn time_held(&self) -> Duration {
        self.state.lock().time_held
    }

    /// Starts the thread for one process and its children. They send their listener to the socket.
    pub(super) fn listen(self: &Arc<Self>) -> io::Result<OwnedFd> {
        let (ours, theirs) = UnixStream::pair()?;
        let tracer = self.clone();
        thread::Builder::new().name("trace".into()).spawn(move || match descriptors::receive(ours) {
            Ok(listener) => {
                listener.iter().for_each(|listener| thread::scope(|scope| tracer.serve(listener, scope)))
            }
            Err(error) => _ = tracer.failure.set(format!("the system refused the seccomp filter: {error}")),
        })?;
        Ok(theirs.into())
    }

    fn serve<'a>(&'a self, listener: &'a OwnedFd, scope: &'a Scope<'a, '_>) {
        sys::wake_on_one_core(listener.as_fd());
        let mut is_first = true;
        while let Some(call) = sys::next_call(listener.as_fd()) {
            let (started, thread) = (Instant::now(), Thread { id: call.pid, arguments: call.data.args });
            if std::mem::take(&mut is_first)
                && let Err(error) = thread.memory(0, 1)
            {
                let _ = self.failure.set(format!("the server's memory cannot be read: {error}"));
            }
            let mut state = self.state.lock();
            if tree::descends_from(thread.id.cast_signed(), &mut state.of_services) {
                sys::release(listener.as_fd(), &call);
                continue;
            }
            let noted = match filter::action_of(call.data.nr)
                .filter(|_| Some(call.data.arch) == filter::ARCHITECTURE)
            {
                Some(action) => self.note(&mut state, &thread, action),
                None => Err(io::Error::other("it is a 32-bit program")),
            };
            // A thread that is gone, or a descriptor that is not open, makes no call.
            if let Err(error) = noted
                && !is_absent(&error)
                && state.watching.is_some()
                && state.seen.gaps.is_empty()
            {
                let cause = format!(
                    "a system call of the server's process {} could not be traced: {error}",
                    thread.id
                );
                state.seen.gaps.push(Gap::new(GapKind::Unreadable, "", cause));
            }
            state.time_held += started.elapsed();
            if std::mem::take(&mut state.must_refuse) {
                sys::refuse(listener.as_fd(), &call);
                continue;
            }
            let Some(work) = state.work.take() else {
                drop(state);
                sys::release(listener.as_fd(), &call);
                continue;
            };
            state.working_since.get_or_insert_with(Instant::now);
            // The work may need a service, whose own calls this thread must go on to answer.
            scope.spawn(move || {
                work();
                let state = &mut *self.state.lock();
                state.time_held +=
                    state.working_since.take().map(|since| since.elapsed()).unwrap_or_default();
                sys::release(listener.as_fd(), &call);
            });
        }
    }

    fn note(&self, state: &mut State, thread: &Thread, action: Action) -> io::Result<()> {
        let arguments = thread.arguments;
        match (action, state.watching.clone()) {
            (Action::SetTimer, _) => state.has_hidden_timer = true,
            (Action::Listen, _) => {
                (state.listens, state.is_about_to_wait, state.seen.opened) = (true, true, true)
            }
            (Action::Accept, _) => {
                state.seen.accepted |= !std::mem::take(&mut state.is_about_to_wait);
                state.seen.opened = true;
            }
            (Action::Signal, _) => {
                self.connected(state, thread, thread.foreign_process(self.containment.is_sandboxed()))
            }
            (Action::MakeSegment, _) => {
                state.has_own_segment |=
                    arguments[0] as i32 == libc::IPC_PRIVATE || arguments[2] as i32 & libc::IPC_EXCL != 0;
            }
            (Action::AttachSegment, _) => {
                state.shares_memory |= !state.has_own_segment && arguments[2] as i32 & libc::SHM_RDONLY == 0;
                state.seen.opened = true;
            }
            (Action::Enqueue, _) => self.connected(state, thread, Some("a message queue".into())),
            (Action::Map, _) if thread.may_write_to(arguments[4] as i32)? => {
                // SQLite's index of its write-ahead log holds no data.
                let path = Some(thread.path_of(arguments[4] as i32)?)
                    .filter(|path| !path.to_string_lossy().ends_with("-shm"));
                state.mapped.extend(path);
                state.seen.opened = true;
            }
            (Action::Connect { address }, _) => {
                self.connected(
                    state,
                    thread,
                    thread.address(arguments[address], arguments[address + 1] as usize)?,
                );
            }
            (Action::Send, _) => {
                let [name, length] = thread.words(arguments[1])?;
                self.connected(state, thread, thread.address(name, length as u32 as usize)?);
            }
            (Action::Map, _) => {}
            (_, None) => state.seen.opened = true,
            (_, Some(watching)) => {
                let mut noting = Noting {
                    would_change_a_real_file: false,
                    files: &self.files,
                    is_sandboxed: self.containment.is_sandboxed(),
                    watching,
                    seen: &mut state.seen,
                    run: state.runs.as_mut().map(|runs| runs.trace_of(thread.id.cast_signed())),
                };
                noting.note(thread, action)?;
                // Landlock lets a program change the mode and the times of any file.
                state.must_refuse = noting.would_change_a_real_file
                    && matches!(action, Action::Change(_) | Action::ChangeOpen);
            }
        }
        Ok(())
    }

    fn connected(&self, state: &mut State, thread: &Thread, address: Option<String>) {
        let scratch = state.watching.as_ref().and_then(|watching| watching.scratch.as_deref());
        let is_own = |address: &String| {
            SYSTEM_SOCKETS
                .iter()
                .map(Path::new)
                .chain(scratch)
                .any(|folder| Path::new(address).starts_with(folder))
        };
        let Some(address) = address.filter(|address| !is_own(address)) else { return };
        state.seen.opened = true;
        if state.watching.is_some() {
            let has_own_network =
                state.watching.as_ref().is_some_and(|watching| watching.view.copied.is_empty());
            let refused = self.containment.is_isolated() && !(has_own_network && thread.can_reach(&address));
            // Outside the sandbox a hook would find no such socket either, as when tmux is not running.
            if refused && state.traces_commands && address.starts_with('/') && !Path::new(&address).exists() {
                return;
            }
            let run = state.runs.as_mut().map(|runs| runs.trace_of(thread.id.cast_signed()));
            add_event(&mut state.seen, run, TraceEvent::Connected { address: address.clone(), refused });
        }
        state.work = state.on_connect.as_ref().and_then(|on_connect| on_connect(&address));
        state.addresses.insert(address);
    }
}

//! What `/proc` tells of a server's processes.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, Signal, WaitOptions};

use crate::state::locate::is_system;

/// A process with all that it started.
pub struct Family(Vec<u32>);

struct Entry {
    pid: u32,
    parent: u32,
    session: u32,
}

/// False if `/proc` is another PID namespace's, where the same numbers name other processes.
fn is_own_proc() -> bool {
    fs::read_link("/proc/self").is_ok_and(|own| own == Path::new(&std::process::id().to_string()))
}

fn living_processes() -> Vec<Entry> {
    let entry = |pid: u32| {
        let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        // The name in front may hold spaces and brackets.
        let fields: Vec<&str> = stat.rsplit_once(") ")?.1.split(' ').take(4).collect();
        let [state, parent, _, session] = fields[..] else { return None };
        (state != "Z").then_some(Entry { pid, parent: parent.parse().ok()?, session: session.parse().ok()? })
    };
    let folders = fs::read_dir("/proc").into_iter().flatten().flatten();
    folders.filter_map(|folder| entry(folder.file_name().to_str()?.parse().ok()?)).collect()
}

impl Family {
    /// A server leads its own session, which also holds those whose parent is gone.
    pub fn of(pid: u32) -> Self {
        let all = living_processes();
        let mut members = if is_own_proc() { vec![pid] } else { Vec::new() };
        let mut next = 0;
        while let Some(&member) = members.get(next) {
            let kin =
                all.iter().filter(|entry| entry.parent == member || (next == 0 && entry.session == pid));
            let new: Vec<u32> = kin.map(|entry| entry.pid).filter(|pid| !members.contains(pid)).collect();
            members.extend(new);
            next += 1;
        }
        Self(members)
    }

    /// Each descriptor's own path under `/proc`, with what it refers to.
    fn descriptors(&self) -> impl Iterator<Item = (PathBuf, PathBuf)> {
        let links = self
            .0
            .iter()
            .flat_map(|pid| fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten());
        links.filter_map(|link| Some((link.path(), fs::read_link(link.path()).ok()?)))
    }

    pub fn files_open_for_writing(&self) -> Vec<PathBuf> {
        // The link's own mode says how the file was opened.
        let is_writable =
            |link: &Path| fs::symlink_metadata(link).is_ok_and(|link| link.permissions().mode() & 0o200 != 0);
        let open = self.descriptors().filter(|(link, path)| {
            path.is_absolute() && !is_system(path) && is_writable(link) && path.is_file()
        });
        open.map(|(_, path)| path).collect()
    }

    /// Bytes that are bound for a disk, those of children that have ended included.
    pub fn bytes_written(&self) -> u64 {
        let written = |pid: &u32| {
            let counters = fs::read_to_string(format!("/proc/{pid}/io")).ok()?;
            let counter =
                |name: &str| counters.lines().find_map(|line| line.strip_prefix(name)?.parse::<u64>().ok());
            // What was deleted before it reached the disk left nothing behind.
            Some(counter("write_bytes: ")?.saturating_sub(counter("cancelled_write_bytes: ")?))
        };
        self.0.iter().filter_map(written).sum()
    }

    /// Names the kind of connection that the family holds to something outside it, if any.
    pub fn connection(&self) -> Option<&'static str> {
        let by_inode = |(link, target): (PathBuf, PathBuf)| {
            Some((target.to_str()?.strip_prefix("socket:[")?.strip_suffix(']')?.parse().ok()?, link))
        };
        let held: HashMap<u64, PathBuf> = self.descriptors().filter_map(by_inode).collect();
        let pid = self.0.first().filter(|_| !held.is_empty())?;
        // The held sockets of one table that are in the state `connected`, with their columns.
        let connected = |table: &str, state: (usize, &str), inode: usize| -> Vec<(u64, Vec<String>)> {
            let text = fs::read_to_string(format!("/proc/{pid}/net/{table}")).unwrap_or_default();
            let rows = text.lines().map(|line| line.split_whitespace().map(String::from).collect::<Vec<_>>());
            let rows = rows.filter(|row| row.get(state.0).is_some_and(|found| found == state.1));
            rows.filter_map(|row| {
                Some((row.get(inode)?.parse().ok().filter(|inode| held.contains_key(inode))?, row))
            })
            .collect()
        };
        let ends: Vec<_> =
            ["tcp", "tcp6", "udp", "udp6"].iter().flat_map(|table| connected(table, (3, "01"), 9)).collect();
        if ends.iter().any(|(_, end)| ends.iter().all(|(_, other)| other[1] != end[2])) {
            return Some("a network connection");
        }
        // Where the socket cannot be asked, a guess: the two ends of a pair are mostly numbered in a row.
        let is_unpaired = |inode: u64| {
            has_named_peer(&held[&inode])
                .unwrap_or_else(|| !held.contains_key(&(inode + 1)) && !held.contains_key(&(inode - 1)))
        };
        let is_outgoing_stream = |row: &[String]| row[4] == "0001" && row.len() == 7;
        let unix = connected("unix", (5, "03"), 6);
        unix.iter()
            .any(|(inode, row)| is_outgoing_stream(row) && is_unpaired(*inode))
            .then_some("a connection to a local service")
    }
}

/// Whether the unix socket at `/proc/PID/fd/N` leads to a listener, and so is not one of a pair.
/// `None` if the kernel does not lend the descriptor: before Linux 5.6, and in many containers.
fn has_named_peer(link: &Path) -> Option<bool> {
    let number = |path: &Path| path.file_name()?.to_str()?.parse().ok();
    let pid = Pid::from_raw(number(link.parent()?.parent()?)?)?;
    let process = rustix::process::pidfd_open(pid, PidfdFlags::empty()).ok()?;
    let socket = rustix::process::pidfd_getfd(process, number(link)?, PidfdGetfdFlags::empty()).ok()?;
    Some(!UnixStream::from(socket).peer_addr().ok()?.is_unnamed())
}

/// Where the file system of a bubblewrap sandbox can be reached from outside.
pub fn root_inside(sandbox_pid: u32) -> Option<PathBuf> {
    // The first two are bubblewrap itself, outside and as the sandbox's init.
    Family::of(sandbox_pid).0.iter().find_map(|pid| {
        let name = fs::read_to_string(format!("/proc/{pid}/comm")).ok()?;
        (name.trim() != "bwrap").then(|| format!("/proc/{pid}/root").into())
    })
}

/// Makes a daemon that leaves its server's session a child of this process, so that
/// [`kill_orphans`] finds it.
pub fn adopt_orphans() {
    // Without it, killing by session still reaches all but such daemons.
    let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
}

pub fn kill_orphans() {
    // A dying process hands its children to this one, so it may take a few rounds.
    for _ in 0..200 {
        match rustix::process::wait(WaitOptions::NOHANG) {
            Err(_) => return,
            Ok(Some(_)) => continue,
            Ok(None) => {}
        }
        let all = living_processes();
        // Not from `getsid`: in a container a session's id may be 0, which rustix's `Pid` cannot hold.
        let Some(own) = all.iter().find(|entry| entry.pid == std::process::id()) else { return };
        // A child in this process's own session was inherited from a shell, as in `>(tee log)`.
        let children = all.iter().filter(|entry| entry.parent == own.pid && entry.session != own.session);
        let doomed: Vec<u32> = children.flat_map(|child| Family::of(child.pid).0).collect();
        if doomed.is_empty() {
            return;
        }
        for pid in doomed.into_iter().filter_map(|pid| Pid::from_raw(pid.cast_signed())) {
            let _ = rustix::process::kill_process(pid, Signal::KILL);
        }
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
}

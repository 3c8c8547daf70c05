//! The processes below a target's supervisors.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;

use hookproof_model::{Resources, View};
use procfs::process::Process;
use procfs::{ProcError, ProcResult};

use super::handles;
use super::{activity, resources};
use crate::seen::{Activity, Handles, Listeners};

/// False if `/proc` is another PID namespace's, where the same numbers name other processes.
pub fn is_own_proc() -> bool {
    fs::read_link("/proc/self").is_ok_and(|own| own == Path::new(&std::process::id().to_string()))
}

/// `None` if the process has ended, or is another user's that `/proc` hides.
fn unless_gone<T>(result: ProcResult<T>) -> io::Result<Option<T>> {
    match result {
        Ok(found) => Ok(Some(found)),
        Err(ProcError::Io(error, _)) if error.raw_os_error() != Some(libc::ESRCH) => Err(error),
        Err(_) => Ok(None),
    }
}

/// Whether the thread's process, or one above it, is marked in `known`. The answer is added to that.
pub fn descends_from(thread: i32, known: &mut HashMap<i32, bool>) -> bool {
    if known.is_empty() || known.contains_key(&thread) {
        return known.get(&thread) == Some(&true);
    }
    let status = Process::new(thread).and_then(|process| process.status());
    let above = status.map_or(0, |status| if status.tgid == thread { status.ppid } else { status.tgid });
    let descends = above > 0 && descends_from(above, known);
    known.insert(thread, descends);
    descends
}

/// `None` if it, or one of its threads, ends meanwhile, or the kernel keeps no such lists.
fn children_of(pid: i32) -> Option<Vec<i32>> {
    let mut children = Vec::new();
    for thread in fs::read_dir(format!("/proc/{pid}/task")).ok()? {
        let list = resources::read(thread.ok()?.path().join("children"))?;
        children.extend(list.split_whitespace().filter_map(|child| child.parse::<i32>().ok()));
    }
    Some(children)
}

fn exists(pid: &i32) -> bool {
    Path::new(&format!("/proc/{pid}")).exists()
}

/// `None` if the kernel does not tell.
fn newest_process() -> Option<i32> {
    resources::read("/proc/sys/kernel/ns_last_pid")?.trim().parse().ok()
}

#[derive(Default)]
pub struct ProcessTree {
    roots: Vec<i32>,
    /// Whether each process of the machine is a member. A supervisor adopts all orphans, so that never changes.
    known: HashMap<i32, bool>,
    services: Vec<i32>,
    /// The members that only start the hooks.
    spawners: Vec<i32>,
    /// The machine's newest process and the members, as of the last look at their activity. While no process
    /// starts, there is no need to list all those of the machine.
    at_rest: Option<(i32, Vec<i32>)>,
}

impl ProcessTree {
    pub fn add_root(&mut self, pid: u32) {
        if is_own_proc() {
            self.at_rest = None;
            self.roots.push(pid.cast_signed());
            self.known.insert(pid.cast_signed(), true);
        }
    }

    /// In the order of their numbers, without the supervisors.
    fn members(&mut self) -> io::Result<Vec<i32>> {
        let entries = fs::read_dir("/proc")?;
        if self.roots.is_empty() {
            self.known.clear();
            return Ok(Vec::new());
        }
        let mut known = HashMap::with_capacity(self.known.len());
        let mut new = Vec::new();
        for entry in entries {
            let Some(pid) = entry?.file_name().to_str().and_then(|name| name.parse().ok()) else { continue };
            match self.known.get(&pid) {
                Some(is_member) => _ = known.insert(pid, *is_member),
                None => new.extend(
                    unless_gone(Process::new(pid).and_then(|process| process.stat()))?
                        .map(|stat| (pid, stat.ppid)),
                ),
            }
        }
        while let Some(at) = new.iter().position(|(_, parent)| *parent == 0 || known.contains_key(parent)) {
            let (pid, parent) = new.swap_remove(at);
            known.insert(pid, known.get(&parent) == Some(&true));
        }
        let is_member =
            |(pid, is_member): (&i32, &bool)| (*is_member && !self.roots.contains(pid)).then_some(*pid);
        let mut members: Vec<i32> = known.iter().filter_map(is_member).collect();
        members.sort_unstable();
        self.known = known;
        Ok(members)
    }

    /// The members without a look at every process of the machine. It can miss one while others end,
    /// which will do for a sample.
    fn descendants(&self) -> Option<Vec<i32>> {
        let mut found = Vec::new();
        let mut parents = self.roots.clone();
        while let Some(parent) = parents.pop() {
            for child in children_of(parent)?.into_iter().filter(|pid| !self.services.contains(pid)) {
                found.push(child);
                parents.push(child);
            }
        }
        Some(found)
    }

    pub fn has_members(&mut self) -> bool {
        self.members().is_ok_and(|members| !members.is_empty())
    }

    pub fn activity(&mut self) -> Activity {
        if self.roots.is_empty() {
            return Activity::Unknown;
        }
        self.scan_activity().unwrap_or(Activity::Unknown)
    }

    fn scan_activity(&mut self) -> io::Result<Activity> {
        let newest = newest_process();
        if let Some((_, members)) = self.at_rest.as_ref().filter(|(then, _)| Some(*then) == newest) {
            let activity = activity::of(members)?;
            // A member that has ended counts as busy, and has to leave the list.
            let is_current = if activity == Activity::Busy {
                members.iter().all(exists)
            } else {
                newest_process() == newest
            };
            if is_current {
                return Ok(activity);
            }
        }
        let members = self.members()?;
        let activity = activity::of(&members)?;
        // One that started another and then ended would hide both.
        if activity == Activity::Busy || self.members()? != members {
            return Ok(Activity::Busy);
        }
        self.at_rest = newest.map(|newest| (newest, members));
        Ok(activity)
    }

    /// The file system of a bubblewrap sandbox, which stays mounted while the files are held.
    pub fn hold_sandbox(&mut self, has_own_addresses: bool) -> io::Result<(View, Vec<File>)> {
        // Bubblewrap itself may have other mounts too, and still see the real files.
        let own = fs::read_link("/proc/self/ns/pid")?;
        for pid in self.members()? {
            let namespace = format!("/proc/{pid}/ns/mnt");
            if fs::read_link(format!("/proc/{pid}/ns/pid")).is_ok_and(|theirs| theirs != own) {
                let root = File::open(format!("/proc/{pid}/root"))?;
                let network = File::open(format!("/proc/{pid}/ns/net"))?;
                let view = View {
                    root: Some(format!("/proc/self/fd/{}/.", root.as_raw_fd()).into()),
                    copied: Vec::new(),
                    network: has_own_addresses
                        .then(|| format!("/proc/self/fd/{}", network.as_raw_fd()).into()),
                };
                return Ok((view, vec![root, network, File::open(namespace)?]));
            }
        }
        Err(io::Error::other("the sandboxed server is gone, and its files with it"))
    }

    /// Takes out all that a sandbox's first two processes, bubblewrap and the launcher, have started.
    pub fn leave_out_services(&mut self) -> io::Result<Vec<i32>> {
        let depth = Process::myself()
            .and_then(|own| own.status())
            .map_err(io::Error::other)?
            .nspid
            .map_or(1, |ids| ids.len());
        let id_inside = |pid: i32| Process::new(pid).ok()?.status().ok()?.nspid?.get(depth).copied();
        let services: Vec<i32> =
            self.members()?.into_iter().filter(|pid| id_inside(*pid) > Some(2)).collect();
        self.known.extend(services.iter().map(|pid| (*pid, false)));
        self.services.clone_from(&services);
        self.at_rest = None;
        Ok(services)
    }

    pub fn note_spawners(&mut self) {
        self.spawners = self.descendants().unwrap_or_default();
    }

    /// With the supervisors, which adopt orphans. Empty unless the target is that of commands.
    pub fn spawners(&self) -> Vec<i32> {
        if self.spawners.is_empty() { Vec::new() } else { [&self.roots[..], &self.spawners].concat() }
    }

    pub fn has_only_spawners(&mut self) -> bool {
        self.members().is_ok_and(|members| members.iter().all(|pid| self.spawners.contains(pid)))
    }

    pub fn open_handles(&mut self, may_listen: bool) -> io::Result<Handles> {
        let mut descriptors = Vec::new();
        for pid in self.members()? {
            for descriptor in
                unless_gone(Process::new(pid).and_then(|process| process.fd()))?.into_iter().flatten()
            {
                descriptors.extend(unless_gone(descriptor)?.map(|descriptor| (pid, descriptor)));
            }
        }
        let listeners = if may_listen { handles::listeners(&descriptors) } else { Listeners::default() };
        Ok(Handles {
            files: handles::files_open_for_writing(&descriptors),
            connections: handles::connections(&descriptors, &listeners)?,
            listeners,
        })
    }

    pub fn resources(&mut self) -> Option<Resources> {
        let mut members =
            self.descendants().or_else(|| self.members().ok()).filter(|members| !members.is_empty())?;
        members.retain(|pid| !self.spawners.contains(pid));
        Some(resources::of(&members, &[&self.roots[..], &self.spawners].concat()))
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn a_child_and_a_grandchild_are_found_and_sampled() {
        let mut root = Command::new("sh")
            .args(["-c", "exec 3<&0; (cat <&3 >/dev/null & echo started; wait); true"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        BufReader::new(root.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        let mut tree = ProcessTree::default();
        tree.add_root(root.id());

        let (members, mut descendants) = (tree.members().unwrap(), tree.descendants().unwrap());
        descendants.sort_unstable();
        let held = tree.resources().unwrap();
        tree.note_spawners();
        let without_spawners = tree.resources().unwrap();
        root.wait().unwrap();

        assert_eq!(members.len(), 2);
        assert_eq!(descendants, members);
        assert_eq!([held.processes, without_spawners.processes, without_spawners.open_files], [2, 0, 0]);
    }
}

//! Reads the arguments of a system call out of the thread that is making it.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::filter::PathAt;
use super::tree;

/// In a sandbox, a lower number is more likely that of a child which has ended.
const LOWEST_FOREIGN: i32 = 300;

pub struct Thread {
    pub id: u32,
    pub arguments: [u64; 6],
}

impl Thread {
    /// Less than `length` bytes where its memory ends.
    pub fn memory(&self, at: u64, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        let read = File::open(format!("/proc/{}/mem", self.id))?.read_at(&mut bytes, at);
        // A bad pointer makes the call itself fail.
        bytes.truncate(read.unwrap_or(0));
        Ok(bytes)
    }

    /// Numbers of 64 bits, such as those of a `timespec`. They are 0 where its memory ends.
    pub fn words<const N: usize>(&self, at: u64) -> io::Result<[u64; N]> {
        let bytes = self.memory(at, 8 * N)?;
        let mut words = bytes.as_chunks().0.iter().map(|word| u64::from_ne_bytes(*word));
        Ok(std::array::from_fn(|_| words.next().unwrap_or(0)))
    }

    fn link(&self, descriptor: i32) -> PathBuf {
        match descriptor {
            libc::AT_FDCWD => format!("/proc/{}/cwd", self.id).into(),
            _ => format!("/proc/{}/fd/{descriptor}", self.id).into(),
        }
    }

    pub fn path_of(&self, descriptor: i32) -> io::Result<PathBuf> {
        self.link(descriptor).read_link()
    }

    /// The link's own mode says how the file was opened.
    pub fn may_write_to(&self, descriptor: i32) -> io::Result<bool> {
        Ok(self.link(descriptor).symlink_metadata()?.permissions().mode() & 0o200 != 0)
    }

    /// Absolute, unless it names a pipe or the like. Links are not followed yet.
    pub fn path(&self, PathAt(folder, name): PathAt) -> io::Result<PathBuf> {
        let bytes = self.memory(self.arguments[name], libc::PATH_MAX as usize)?;
        self.absolute(folder.map_or(libc::AT_FDCWD, |folder| self.arguments[folder] as i32), &bytes)
    }

    fn absolute(&self, folder: i32, name: &[u8]) -> io::Result<PathBuf> {
        let path = Path::new(OsStr::from_bytes(name.split(|byte| *byte == 0).next().unwrap_or_default()));
        for own in ["/proc/self", "/proc/thread-self"].map(Path::new) {
            if let Ok(rest) = path.strip_prefix(own.join("cwd")) {
                return Ok(self.path_of(libc::AT_FDCWD)?.join(rest));
            } else if let Ok(rest) = path.strip_prefix(own.join("root")) {
                return Ok(Path::new("/").join(rest));
            }
        }
        let mut own = ["/proc/self/fd", "/proc/thread-self/fd", "/dev/fd"]
            .iter()
            .filter_map(|start| path.strip_prefix(start).ok());
        let by_number = own
            .next()
            .map(Path::iter)
            .and_then(|mut steps| Some((steps.next()?.to_str()?.parse().ok()?, steps.as_path())));
        match by_number.unwrap_or((folder, path)) {
            (_, path) if path.is_absolute() => Ok(path.to_owned()),
            (folder, path) => Ok(self.path_of(folder)?.components().chain(path.components()).collect()),
        }
    }

    /// As `host:port` or a socket's path. `None` for the kernel's own families, and for port 0,
    /// which only asks for a route.
    pub fn address(&self, at: u64, length: usize) -> io::Result<Option<String>> {
        let bytes = self.memory(at, length.min(size_of::<libc::sockaddr_storage>()))?;
        let Some((family, rest)) = bytes.split_first_chunk() else { return Ok(None) };
        let host = match i32::from(u16::from_ne_bytes(*family)) {
            libc::AF_INET => rest.get(2..).and_then(<[u8]>::first_chunk::<4>).map(|host| IpAddr::from(*host)),
            libc::AF_INET6 => {
                rest.get(6..).and_then(<[u8]>::first_chunk::<16>).map(|host| IpAddr::from(*host))
            }
            libc::AF_VSOCK => return Ok(Some("a virtual machine, over vsock".into())),
            libc::AF_UNIX => {
                return Ok(Some(match rest.strip_prefix(b"\0") {
                    Some(name) => format!("@{}", name.escape_ascii()),
                    None => self.absolute(libc::AT_FDCWD, rest)?.to_string_lossy().into(),
                }));
            }
            _ => None,
        };
        let port = rest.first_chunk().map(|port| u16::from_be_bytes(*port)).filter(|port| *port != 0);
        Ok(host.zip(port).map(|(host, port)| SocketAddr::new(host.to_canonical(), port).to_string()))
    }

    /// The process that the first argument names, in words, if hookproof has not started it.
    pub fn foreign_process(&self, is_sandboxed: bool) -> Option<String> {
        let pid = (self.arguments[0] as i32).checked_abs().filter(|pid| *pid > 1)?;
        // A sandbox numbers its own processes, and has no others.
        if is_sandboxed
            && (pid < LOWEST_FOREIGN || Path::new(&format!("/proc/{}/root/proc/{pid}", self.id)).exists())
        {
            return None;
        }
        let name = std::fs::read_to_string(format!("/proc/{pid}/comm")).ok()?;
        let is_ours = tree::descends_from(pid, &mut [(std::process::id().cast_signed(), true)].into());
        (!is_ours).then(|| format!("the process {pid} ({}), by a signal", name.trim()))
    }

    /// Whether something in the thread's own network listens at the address.
    pub fn can_reach(&self, address: &str) -> bool {
        let Ok(process) = procfs::process::Process::new(self.id.cast_signed()) else { return false };
        let Ok(address) = address.parse::<SocketAddr>() else {
            return process
                .unix()
                .into_iter()
                .flatten()
                .any(|socket| socket.path.is_some_and(|path| path == Path::new(address)));
        };
        let mut sockets = process.tcp().into_iter().chain(process.tcp6()).flatten();
        address.ip().is_loopback()
            && sockets.any(|socket| {
                socket.state == procfs::net::TcpState::Listen && socket.local_address.port() == address.port()
            })
    }
}

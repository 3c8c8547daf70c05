//! The files and connections that a server holds open. Using one makes no call that the trace sees.

use std::collections::{HashMap, HashSet};
use std::io;
use std::net::{SocketAddr, TcpStream};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use procfs::net::{TcpState, UdpState};
use procfs::process::{FDInfo, FDPermissions, FDTarget, Process};
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags};

use super::sys;
use crate::seen::Listeners;

pub fn files_open_for_writing(descriptors: &[(i32, FDInfo)]) -> Vec<PathBuf> {
    let written =
        descriptors.iter().filter(|(_, descriptor)| descriptor.mode().contains(FDPermissions::WRITE));
    let paths = written.filter_map(|(pid, descriptor)| match &descriptor.target {
        FDTarget::Path(path) if PathBuf::from(format!("/proc/{pid}/fd/{}", descriptor.fd)).is_file() => {
            Some(path.clone())
        }
        _ => None,
    });
    paths.filter(|path| !path.to_string_lossy().ends_with(" (deleted)")).collect()
}

pub struct Connection {
    pub address: String,
    /// Whether the other end has connected to the server.
    pub is_accepted: bool,
    socket: Socket,
    sent: Option<u32>,
}

#[derive(Clone, Copy)]
struct Socket {
    pid: i32,
    descriptor: i32,
    inode: u64,
}

impl Socket {
    /// `None` if it is closed, or the kernel does not lend it, as in many containers.
    fn borrow(self) -> Option<OwnedFd> {
        let process = rustix::process::pidfd_open(Pid::from_raw(self.pid)?, PidfdFlags::empty()).ok()?;
        let socket = rustix::process::pidfd_getfd(process, self.descriptor, PidfdGetfdFlags::empty()).ok()?;
        rustix::fs::fstat(&socket).is_ok_and(|stat| stat.st_ino == self.inode).then_some(socket)
    }

    fn segments_sent(self) -> Option<u32> {
        sys::segments_sent(self.borrow()?.as_fd())
    }
}

impl Connection {
    /// Whether data was sent since it was found. That is known only for TCP, and while it is open.
    pub fn was_used(&self) -> Option<bool> {
        Some(self.sent? != self.socket.segments_sent()?)
    }
}

/// The ends of one connection. The near one is known only on a network.
type Ends = (Option<SocketAddr>, String);

fn on_a_network(near: SocketAddr, far: SocketAddr) -> Ends {
    let plain = |address: SocketAddr| SocketAddr::new(address.ip().to_canonical(), address.port());
    (Some(plain(near)), plain(far).to_string())
}

fn sockets_among(descriptors: &[(i32, FDInfo)]) -> HashMap<u64, Socket> {
    let socket = |(pid, descriptor): &(i32, FDInfo)| match descriptor.target {
        FDTarget::Socket(inode) => Some((inode, Socket { pid: *pid, descriptor: descriptor.fd, inode })),
        _ => None,
    };
    descriptors.iter().filter_map(socket).collect()
}

pub fn listeners(descriptors: &[(i32, FDInfo)]) -> Listeners {
    let sockets = sockets_among(descriptors);
    let Some(process) = sockets.values().find_map(|socket| Process::new(socket.pid).ok()) else {
        return Listeners::default();
    };
    let tcp = process.tcp().into_iter().chain(process.tcp6()).flatten();
    let tcp = tcp.filter(|socket| socket.state == TcpState::Listen && sockets.contains_key(&socket.inode));
    let unix = process.unix().into_iter().flatten().filter(|socket| sockets.contains_key(&socket.inode));
    Listeners {
        ports: tcp.map(|socket| socket.local_address.port()).collect(),
        paths: unix.filter_map(|socket| Some(real_path(&socket.path?, process.pid))).collect(),
    }
}

/// A socket's path is kept as it was given, and may be relative.
fn real_path(path: &Path, pid: i32) -> String {
    let is_relative = path.is_relative() && !path.to_string_lossy().starts_with('@');
    let folder = is_relative.then(|| std::fs::read_link(format!("/proc/{pid}/cwd")).ok()).flatten();
    folder.unwrap_or_default().join(path).components().collect::<PathBuf>().to_string_lossy().into()
}

/// Those whose other end is none of these processes'.
pub fn connections(descriptors: &[(i32, FDInfo)], listeners: &Listeners) -> io::Result<Vec<Connection>> {
    let sockets = sockets_among(descriptors);
    let mut from_outside = Vec::new();
    let mut found = Vec::new();
    let mut listed = None;
    for socket in sockets.values() {
        let ends = match (socket.borrow(), &mut listed) {
            (Some(borrowed), _) if is_accepted_from_outside(&borrowed, descriptors) => {
                from_outside.push(Connection {
                    address: listeners.client(),
                    is_accepted: true,
                    socket: *socket,
                    sent: None,
                });
                None
            }
            (Some(borrowed), _) => ends_of(borrowed),
            (None, Some(listed)) => HashMap::remove(listed, &socket.inode),
            (None, listed) => listed.insert(listed_ends(socket.pid, &sockets)?).remove(&socket.inode),
        };
        found.extend(ends.map(|ends| (*socket, ends)));
    }
    let own: HashSet<String> =
        found.iter().filter_map(|(_, (near, _))| Some(near.as_ref()?.to_string())).collect();
    let outward = found.into_iter().filter(|(_, (_, far))| !own.contains(far) && !listeners.has(far));
    let connection = |(socket, (near, far)): (Socket, Ends)| {
        let is_accepted = near.is_some_and(|near| listeners.ports.contains(&near.port()));
        let address = if is_accepted { listeners.client() } else { far };
        Connection { address, is_accepted, socket, sent: socket.segments_sent() }
    };
    Ok(outward.map(connection).chain(from_outside).collect())
}

/// For a unix socket, whose client has no address.
fn is_accepted_from_outside(socket: &OwnedFd, descriptors: &[(i32, FDInfo)]) -> bool {
    let is_named = socket
        .try_clone()
        .and_then(|socket| UnixStream::from(socket).local_addr())
        .is_ok_and(|own| !own.is_unnamed());
    is_named
        && rustix::net::sockopt::socket_peercred(socket)
            .is_ok_and(|peer| descriptors.iter().all(|(pid, _)| *pid != peer.pid.as_raw_pid()))
        && rustix::net::sockopt::socket_acceptconn(socket).is_ok_and(|listens| !listens)
        && rustix::net::getpeername(socket).is_ok()
}

/// `None` for a socket that is not connected, or is one of a pair.
fn ends_of(socket: OwnedFd) -> Option<Ends> {
    use std::os::linux::net::SocketAddrExt;
    let socket = TcpStream::from(socket);
    if let (Ok(near), Ok(far)) = (socket.local_addr(), socket.peer_addr()) {
        return Some(on_a_network(near, far));
    }
    let peer = UnixStream::from(OwnedFd::from(socket)).peer_addr().ok()?;
    let name = peer.as_abstract_name().map(|name| format!("@{}", name.escape_ascii()));
    Some((None, name.or_else(|| Some(peer.as_pathname()?.to_string_lossy().into()))?))
}

/// What the kernel's tables say of the sockets, for when they cannot be asked.
fn listed_ends(pid: i32, held: &HashMap<u64, Socket>) -> io::Result<HashMap<u64, Ends>> {
    let Ok(process) = Process::new(pid) else { return Ok(HashMap::new()) };
    let tcp =
        process.tcp().map_err(io::Error::other)?.into_iter().chain(process.tcp6().into_iter().flatten());
    let tcp = tcp.filter(|socket| socket.state == TcpState::Established);
    let udp = process
        .udp()
        .into_iter()
        .chain(process.udp6())
        .flatten()
        .filter(|socket| socket.state == UdpState::Established);
    // A guess: the two ends of a pair are mostly numbered in a row.
    let unix = process.unix().into_iter().flatten().filter(|socket| {
        socket.state == procfs::net::UnixState::CONNECTED
            && socket.path.is_none()
            && !held.contains_key(&(socket.inode + 1))
            && !held.contains_key(&socket.inode.wrapping_sub(1))
    });
    Ok(tcp
        .map(|socket| (socket.inode, on_a_network(socket.local_address, socket.remote_address)))
        .chain(udp.map(|socket| (socket.inode, on_a_network(socket.local_address, socket.remote_address))))
        .chain(unix.map(|socket| (socket.inode, (None, "a local service".into()))))
        .collect())
}

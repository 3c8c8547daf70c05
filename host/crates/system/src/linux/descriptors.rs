//! Takes a descriptor from a child process.

use std::fs::File;
use std::io::{self, IoSliceMut};
use std::mem::MaybeUninit;
use std::net::TcpStream;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;

use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags};

use super::sys;

/// `None` if the process never started.
pub fn receive(channel: UnixStream) -> io::Result<Option<OwnedFd>> {
    let (mut error, mut space) = ([0; 4], [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))]);
    let mut rights = RecvAncillaryBuffer::new(&mut space);
    rustix::io::retry_on_intr(|| {
        rustix::net::recvmsg(
            &channel,
            &mut [IoSliceMut::new(&mut error)],
            &mut rights,
            RecvFlags::CMSG_CLOEXEC,
        )
    })?;
    match (i32::from_ne_bytes(error), rights.drain().next()) {
        (0, Some(RecvAncillaryMessage::ScmRights(mut sent))) => Ok(sent.next()),
        (0, _) => Ok(None),
        (error, _) => Err(io::Error::from_raw_os_error(error)),
    }
}

/// A socket that is not connected yet, and belongs to that network namespace.
pub fn socket_in(network: &Path, is_ipv6: bool) -> io::Result<TcpStream> {
    let (ours, theirs) = UnixStream::pair()?;
    sys::send_socket_of(
        File::open(network)?.as_fd(),
        if is_ipv6 { libc::AF_INET6 } else { libc::AF_INET },
        theirs.as_fd(),
    )?;
    drop(theirs);
    Ok(receive(ours)?.ok_or(io::ErrorKind::UnexpectedEof)?.into())
}

//! The proof that a sandbox of copies gives before its first use. A confined process tries each way out.

use std::io;
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::path::Path;

use tempfile::TempDir;

/// What the confined process prints if all was refused, and it could write in its own temporary folder.
pub const PASSED: &str = "confined";

/// A folder and some sockets of hookproof's own, outside the sandbox.
pub struct Targets {
    folder: TempDir,
    stream: TcpListener,
    datagram: UdpSocket,
    #[cfg(unix)]
    _unix: std::os::unix::net::UnixListener,
}

impl Targets {
    pub fn new() -> io::Result<Self> {
        // The path of a unix socket must be short.
        let folder = tempfile::tempdir_in("/tmp").or_else(|_| tempfile::tempdir())?;
        Ok(Self {
            stream: TcpListener::bind("127.0.0.1:0")?,
            datagram: UdpSocket::bind("127.0.0.1:0")?,
            #[cfg(unix)]
            _unix: std::os::unix::net::UnixListener::bind(folder.path().join("socket"))?,
            folder,
        })
    }

    /// The arguments of [`try_to_get_out`].
    pub fn arguments(&self) -> io::Result<[String; 3]> {
        let [stream, datagram] = [self.stream.local_addr()?, self.datagram.local_addr()?]
            .map(|address| address.port().to_string());
        Ok([self.folder.path().to_string_lossy().into(), stream, datagram])
    }
}

/// Returns [`PASSED`], or what is wrong.
pub fn try_to_get_out(folder: &Path, stream: u16, datagram: u16) -> &'static str {
    // Where loopback is down, only the error tells a refusal from a failure.
    let is_refused =
        |outcome: io::Result<()>| outcome.is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied);
    let send = |socket: UdpSocket| socket.send_to(b"x", ("127.0.0.1", datagram)).map(drop);
    let checks = [
        (is_refused(std::fs::write(folder.join("file"), "")), "it lets a program write outside"),
        (is_refused(TcpStream::connect(("127.0.0.1", stream)).map(drop)), "it lets a program connect"),
        (is_refused(UdpSocket::bind("0.0.0.0:0").and_then(send)), "it lets a program send datagrams"),
        #[cfg(unix)]
        (
            is_refused(std::os::unix::net::UnixStream::connect(folder.join("socket")).map(drop)),
            "it lets a program reach unix sockets",
        ),
        (tempfile::tempfile().is_ok(), "it lets no program write inside"),
    ];
    checks.iter().find(|(holds, _)| !holds).map_or(PASSED, |(_, fault)| fault)
}

//! All of the trace's and the supervisor's `unsafe` code: what runs after a `fork`, and
//! the system calls that no crate in use wraps.
//!
//! After `fork`, only the calling thread exists and any lock may be held. So that code makes plain
//! system calls on its own stack: it does not allocate, lock or panic.

#![expect(unsafe_code, reason = "fork, seccomp and its ioctls have no safe form")]

use std::io::{self, Write};
use std::mem::{MaybeUninit, zeroed};
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::ptr::{null, null_mut};

use libc::{c_int, pid_t, seccomp_notif, sock_filter};
use rustix::fs::{Mode, OFlags, RawDir};

/// As the unused fourth argument of `sendmsg`, this lets the listener past its own filter.
pub const UNTRAPPED: u32 = 0x686f_6f6b;

/// Puts a supervisor between hookproof and the command. It adopts every orphan below it, and kills
/// them all when the command ends, on SIGHUP, or when hookproof's thread dies, by SIGKILL too.
/// `trace` is the filter to put on the command, and the socket that gets its listener.
pub fn supervise(command: &mut Command, trace: Option<(Vec<sock_filter>, OwnedFd)>, can_read_proc: bool) {
    let host = std::process::id().cast_signed();
    // SAFETY: the closure keeps to the rules above, and each pointer is to a live local.
    unsafe {
        command.pre_exec(move || {
            let (mut all, mut usual) = (zeroed(), zeroed());
            libc::sigfillset(&raw mut all);
            libc::sigprocmask(libc::SIG_SETMASK, &raw const all, &raw mut usual);
            libc::setsid();
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGHUP);
            libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1);
            if libc::getppid() != host {
                libc::_exit(1);
            }
            match libc::fork() {
                -1 => return Err(io::Error::last_os_error()),
                0 => {}
                child => watch_over(child, can_read_proc),
            }
            libc::setpgid(0, 0);
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            libc::sigprocmask(libc::SIG_SETMASK, &raw const usual, null_mut());
            if let Some((filter, channel)) = &trace {
                install(filter, channel.as_raw_fd());
            }
            Ok(())
        });
    }
}

/// The supervisor's whole life. It ends as `child` did.
unsafe fn watch_over(child: pid_t, can_read_proc: bool) -> ! {
    // SAFETY: as in `supervise`. No descriptor that is closed here is used again.
    unsafe {
        libc::prctl(libc::PR_SET_NAME, c"supervisor".as_ptr());
        if libc::syscall(libc::SYS_close_range, 0, c_int::MAX, 0) != 0 {
            (0..4096).for_each(|descriptor| _ = libc::close(descriptor));
        }
        let (mut awaited, mut status, mut has_ended) = (zeroed(), 0, false);
        for signal in [libc::SIGCHLD, libc::SIGTERM, libc::SIGHUP] {
            libc::sigaddset(&raw mut awaited, signal);
        }
        while !has_ended {
            match libc::sigwaitinfo(&raw const awaited, null_mut()) {
                libc::SIGTERM => _ = libc::kill(-child, libc::SIGTERM),
                libc::SIGHUP => _ = (libc::kill(-child, libc::SIGKILL), libc::kill(child, libc::SIGKILL)),
                _ => {}
            }
            while !has_ended && let ended @ 1.. = libc::waitpid(-1, &raw mut status, libc::WNOHANG) {
                has_ended = ended == child;
            }
        }
        libc::kill(-child, libc::SIGKILL);
        // A dying process hands its children to this one, so it may take a few rounds.
        while libc::waitpid(-1, null_mut(), libc::WNOHANG) >= 0 && can_read_proc && kill_children() {
            libc::waitpid(-1, null_mut(), 0);
        }
        if libc::WIFSIGNALED(status) {
            let (signal, mut only) = (libc::WTERMSIG(status), zeroed());
            libc::prctl(libc::PR_SET_DUMPABLE, 0);
            libc::signal(signal, libc::SIG_DFL);
            libc::sigaddset(&raw mut only, signal);
            libc::sigprocmask(libc::SIG_UNBLOCK, &raw const only, null_mut());
            libc::kill(libc::getpid(), signal);
        }
        libc::_exit(libc::WEXITSTATUS(status))
    }
}

/// Returns whether there was any.
fn kill_children() -> bool {
    let (own, mut found) = (std::process::id(), false);
    let Ok(proc) = rustix::fs::open(c"/proc", OFlags::DIRECTORY, Mode::empty()) else { return false };
    let mut buffer = [MaybeUninit::uninit(); 4096];
    let mut entries = RawDir::new(&proc, &mut buffer);
    while let Some(Ok(entry)) = entries.next() {
        let Some(pid) = entry.file_name().to_str().ok().and_then(|name| name.parse::<pid_t>().ok()) else {
            continue;
        };
        let (mut path, mut stat) = ([0_u8; 24], [0_u8; 128]);
        let parent = write!(&mut path[..], "{pid}/stat").ok().and_then(|()| {
            let path = std::ffi::CStr::from_bytes_until_nul(&path).ok()?;
            rustix::io::read(rustix::fs::openat(&proc, path, OFlags::RDONLY, Mode::empty()).ok()?, &mut stat)
                .ok()?;
            // The name in front may hold spaces and brackets.
            let after_name = stat.rsplit(|byte| *byte == b')').next()?;
            str::from_utf8(after_name.split(|byte| *byte == b' ').nth(2)?).ok()?.parse().ok()
        });
        if let Some(child) = rustix::process::Pid::from_raw(pid).filter(|_| parent == Some(own)) {
            found |= rustix::process::kill_process(child, rustix::process::Signal::KILL).is_ok();
        }
    }
    found
}

/// Sends the filter's listener. Without one, the command runs untraced.
unsafe fn install(filter: &[sock_filter], channel: c_int) {
    // SAFETY: as in `supervise`.
    unsafe {
        let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_ptr().cast_mut() };
        let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
        let with = |flags: libc::c_ulong| {
            libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &raw const program)
        };
        libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
        // From Linux 5.19, a signal cannot make a call fail while the trace looks at it.
        let listener = match with(flags | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV) {
            -1 => with(flags),
            listener => listener,
        };
        send_descriptor(channel, listener as c_int);
        // With only the trace's copy left, a trace that is gone makes `exec` fail instead of hang.
        libc::close(listener as c_int);
    }
}

/// Sends the error number, which is 0 if the descriptor comes with it.
unsafe fn send_descriptor(channel: c_int, descriptor: c_int) {
    #[repr(C)]
    struct Rights {
        header: libc::cmsghdr,
        descriptor: c_int,
    }
    // SAFETY: as in `supervise`. `Rights` has the layout of a control message with one descriptor.
    unsafe {
        let mut error = if descriptor < 0 { *libc::__errno_location() } else { 0 };
        let mut data = libc::iovec { iov_base: (&raw mut error).cast(), iov_len: size_of::<c_int>() };
        let mut rights = Rights { header: zeroed(), descriptor };
        rights.header.cmsg_len = libc::CMSG_LEN(size_of::<c_int>() as u32) as _;
        (rights.header.cmsg_level, rights.header.cmsg_type) = (libc::SOL_SOCKET, libc::SCM_RIGHTS);
        let mut message: libc::msghdr = zeroed();
        (message.msg_iov, message.msg_iovlen) = (&raw mut data, 1);
        if descriptor >= 0 {
            (message.msg_control, message.msg_controllen) =
                ((&raw mut rights).cast(), size_of::<Rights>() as _);
        }
        libc::syscall(libc::SYS_sendmsg, channel, &raw const message, libc::MSG_NOSIGNAL, UNTRAPPED as usize);
    }
}

/// Sends a TCP socket of another network namespace. Only a process with one thread may enter the user
/// namespace that owns that, so a child makes it.
pub fn send_socket_of(network: BorrowedFd, family: c_int, channel: BorrowedFd) -> io::Result<()> {
    const NS_GET_USERNS: libc::Ioctl = 0xb701;
    // SAFETY: the child keeps to the rules above.
    unsafe {
        match libc::fork() {
            -1 => Err(io::Error::last_os_error()),
            0 => {
                // This fails for root, which is in that namespace already.
                libc::setns(libc::ioctl(network.as_raw_fd(), NS_GET_USERNS), libc::CLONE_NEWUSER);
                let socket = match libc::setns(network.as_raw_fd(), libc::CLONE_NEWNET) {
                    0 => libc::socket(family, libc::SOCK_STREAM | libc::SOCK_NONBLOCK, 0),
                    failed => failed,
                };
                send_descriptor(channel.as_raw_fd(), socket);
                libc::_exit(0)
            }
            child => {
                libc::waitpid(child, null_mut(), 0);
                Ok(())
            }
        }
    }
}

/// From Linux 6.6, a trapped call and its answer can stay on one core, which spares most of the delay.
pub fn wake_on_one_core(listener: BorrowedFd) {
    const SET_FLAGS: libc::Ioctl = 0x4008_2104;
    // SAFETY: the argument is a number. An older kernel refuses it.
    unsafe { libc::ioctl(listener.as_raw_fd(), SET_FLAGS, 1_u64) };
}

/// Waits for the next trapped call. `None` when no process is left under the filter.
pub fn next_call(listener: BorrowedFd) -> Option<seccomp_notif> {
    loop {
        let mut waiting = libc::pollfd { fd: listener.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        // SAFETY: both calls write only to the local that they are given, which has the kernel's layout.
        unsafe {
            let mut call: seccomp_notif = zeroed();
            if libc::ppoll(&raw mut waiting, 1, null(), null()) > 0 && waiting.revents & libc::POLLIN == 0 {
                return None;
            }
            // This fails if the caller was killed meanwhile.
            if waiting.revents != 0
                && libc::ioctl(waiting.fd, libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut call) == 0
            {
                return Some(call);
            }
        }
    }
}

/// Lets a trapped call go on as it was made.
pub fn release(listener: BorrowedFd, call: &seccomp_notif) {
    let flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32;
    send(listener, libc::seccomp_notif_resp { id: call.id, val: 0, error: 0, flags });
}

/// Makes a trapped call fail, as one without permission does.
pub fn refuse(listener: BorrowedFd, call: &seccomp_notif) {
    send(listener, libc::seccomp_notif_resp { id: call.id, val: 0, error: -libc::EACCES, flags: 0 });
}

fn send(listener: BorrowedFd, answer: libc::seccomp_notif_resp) {
    // SAFETY: the kernel only reads `answer`. It fails if the caller is gone, which needs no answer.
    unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &raw const answer) };
}

/// How many segments with data a TCP socket has sent. `None` for any other socket.
pub fn segments_sent(socket: BorrowedFd) -> Option<u32> {
    /// The place of `tcpi_data_segs_out` in the kernel's `tcp_info`, which libc's lacks.
    const FIELD: usize = 39;
    let mut info = [0_u32; FIELD + 1];
    let mut length = size_of_val(&info) as libc::socklen_t;
    // SAFETY: the kernel writes at most `length` bytes to `info`.
    let failed = unsafe {
        libc::getsockopt(
            socket.as_raw_fd(),
            libc::IPPROTO_TCP,
            libc::TCP_INFO,
            info.as_mut_ptr().cast(),
            &raw mut length,
        )
    };
    (failed == 0 && length as usize == size_of_val(&info)).then_some(info[FIELD])
}

/// Gives this process mounts of its own, and a user namespace if it is to have the right to change them.
pub fn unshare_mounts(with_user: bool) -> io::Result<()> {
    // SAFETY: it takes no pointer, and neither flag affects memory or descriptors.
    match unsafe { libc::unshare(libc::CLONE_NEWNS | if with_user { libc::CLONE_NEWUSER } else { 0 }) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// The process must have one thread.
pub fn join_namespace(namespace: BorrowedFd) -> io::Result<()> {
    // SAFETY: it takes no pointer, and the descriptor is open.
    match unsafe { libc::setns(namespace.as_raw_fd(), 0) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

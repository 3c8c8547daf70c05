//! The system calls that the trace looks at, and the seccomp filter that traps them.

use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_K, BPF_LD, BPF_RET, BPF_W, c_long, sock_filter};

use super::sys::UNTRAPPED;

/// `None` on a processor whose calls are not listed here.
pub const ARCHITECTURE: Option<u32> = match () {
    () if cfg!(target_arch = "x86_64") => Some(0xc000_003e),
    () if cfg!(target_arch = "aarch64") => Some(0xc000_00b7),
    () => None,
};
pub const WRITING_FLAGS: i32 = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC;

/// The arguments that name a path: the folder's descriptor, if the call takes one, and the string.
#[derive(Clone, Copy)]
pub struct PathAt(pub Option<usize>, pub usize);

/// What a call does. Each number is that of an argument.
#[derive(Clone, Copy)]
pub enum Action {
    Open {
        path: PathAt,
        flags: usize,
    },
    /// `openat2`, whose flags are in memory.
    OpenIndirect,
    Create(PathAt),
    /// Changes the file that a path leads to.
    Change(PathAt),
    /// Makes, removes or changes the path itself, even if it is a link.
    ChangeEntry(PathAt),
    ChangeOpen,
    MakeFolder(PathAt),
    Rename(PathAt, PathAt),
    Map,
    Connect {
        address: usize,
    },
    /// `sendmsg` and `sendmmsg`, which may name an address.
    Send,
    Run(PathAt),
    /// Sets a timer that no thread's wait shows.
    SetTimer,
    Listen,
    Accept,
    /// The process is the first argument, and the signal the second.
    Signal,
    MakeSegment,
    AttachSegment,
    /// Puts a message into a queue of System V or of POSIX.
    Enqueue,
}

const PLAIN: PathAt = PathAt(None, 0);
const AT: PathAt = PathAt(Some(0), 1);
const SECOND_AT: PathAt = PathAt(Some(2), 3);

const CALLS: &[(c_long, Action)] = &[
    (libc::SYS_openat, Action::Open { path: AT, flags: 2 }),
    (libc::SYS_mmap, Action::Map),
    (libc::SYS_sendto, Action::Connect { address: 4 }),
    (libc::SYS_sendmsg, Action::Send),
    (libc::SYS_sendmmsg, Action::Send),
    (libc::SYS_connect, Action::Connect { address: 1 }),
    (libc::SYS_openat2, Action::OpenIndirect),
    (libc::SYS_truncate, Action::Change(PLAIN)),
    (libc::SYS_fchmodat, Action::Change(AT)),
    (libc::SYS_fchownat, Action::Change(AT)),
    (libc::SYS_utimensat, Action::Change(AT)),
    (libc::SYS_setxattr, Action::Change(PLAIN)),
    (libc::SYS_removexattr, Action::Change(PLAIN)),
    // `fchmodat2`, `setxattrat` and `removexattrat` have one number on all processors.
    (452, Action::Change(AT)),
    (463, Action::Change(AT)),
    (466, Action::Change(AT)),
    (libc::SYS_lsetxattr, Action::ChangeEntry(PLAIN)),
    (libc::SYS_lremovexattr, Action::ChangeEntry(PLAIN)),
    (libc::SYS_unlinkat, Action::ChangeEntry(AT)),
    (libc::SYS_mknodat, Action::ChangeEntry(AT)),
    (libc::SYS_linkat, Action::ChangeEntry(SECOND_AT)),
    (libc::SYS_symlinkat, Action::ChangeEntry(PathAt(Some(1), 2))),
    (libc::SYS_fchmod, Action::ChangeOpen),
    (libc::SYS_fchown, Action::ChangeOpen),
    (libc::SYS_fsetxattr, Action::ChangeOpen),
    (libc::SYS_fremovexattr, Action::ChangeOpen),
    (libc::SYS_mkdirat, Action::MakeFolder(AT)),
    (libc::SYS_renameat2, Action::Rename(AT, SECOND_AT)),
    (libc::SYS_execve, Action::Run(PLAIN)),
    (libc::SYS_execveat, Action::Run(AT)),
    (libc::SYS_setitimer, Action::SetTimer),
    (libc::SYS_timer_create, Action::SetTimer),
    (libc::SYS_timerfd_create, Action::SetTimer),
    (libc::SYS_listen, Action::Listen),
    (libc::SYS_accept, Action::Accept),
    (libc::SYS_accept4, Action::Accept),
    (libc::SYS_kill, Action::Signal),
    (libc::SYS_rt_sigqueueinfo, Action::Signal),
    (libc::SYS_shmget, Action::MakeSegment),
    (libc::SYS_shmat, Action::AttachSegment),
    (libc::SYS_msgsnd, Action::Enqueue),
    (libc::SYS_mq_timedsend, Action::Enqueue),
];

#[cfg(target_arch = "x86_64")]
const OWN_CALLS: &[(c_long, Action)] = &[
    (libc::SYS_open, Action::Open { path: PLAIN, flags: 1 }),
    (libc::SYS_creat, Action::Create(PLAIN)),
    (libc::SYS_chmod, Action::Change(PLAIN)),
    (libc::SYS_chown, Action::Change(PLAIN)),
    (libc::SYS_utime, Action::Change(PLAIN)),
    (libc::SYS_utimes, Action::Change(PLAIN)),
    (libc::SYS_lchown, Action::ChangeEntry(PLAIN)),
    (libc::SYS_unlink, Action::ChangeEntry(PLAIN)),
    (libc::SYS_rmdir, Action::ChangeEntry(PLAIN)),
    (libc::SYS_mknod, Action::ChangeEntry(PLAIN)),
    (libc::SYS_link, Action::ChangeEntry(PathAt(None, 1))),
    (libc::SYS_symlink, Action::ChangeEntry(PathAt(None, 1))),
    (libc::SYS_mkdir, Action::MakeFolder(PLAIN)),
    (libc::SYS_rename, Action::Rename(PLAIN, PathAt(None, 1))),
    (libc::SYS_renameat, Action::Rename(AT, SECOND_AT)),
    (libc::SYS_alarm, Action::SetTimer),
];

/// 38 is `renameat`.
#[cfg(not(target_arch = "x86_64"))]
const OWN_CALLS: &[(c_long, Action)] = &[(38, Action::Rename(AT, SECOND_AT))];

pub fn action_of(number: i32) -> Option<Action> {
    CALLS.iter().chain(OWN_CALLS).find(|(known, _)| *known == c_long::from(number)).map(|(_, action)| *action)
}

fn step(code: u32, k: u32, jt: u8, jf: u8) -> sock_filter {
    sock_filter { code: code as u16, jt, jf, k }
}

/// Offsets are into `seccomp_data`: the number, the architecture, and from 16 the arguments.
fn load(offset: usize) -> sock_filter {
    step(BPF_LD | BPF_W | BPF_ABS, offset as u32, 0, 0)
}

pub fn program() -> Vec<sock_filter> {
    let answer = |verdict| step(BPF_RET | BPF_K, verdict, 0, 0);
    let (allow, trap) = (answer(libc::SECCOMP_RET_ALLOW), answer(libc::SECCOMP_RET_USER_NOTIF));
    // Both skip `yes` steps if the test holds, and `no` steps if not.
    let equals = |value: u32, yes, no| step(BPF_JMP | BPF_JEQ | BPF_K, value, yes, no);
    let has = |bits: i32, yes, no| step(BPF_JMP | BPF_JSET | BPF_K, bits.cast_unsigned(), yes, no);
    let argument = |index: usize| load(16 + 8 * index);

    let mut program = vec![load(4), equals(ARCHITECTURE.unwrap_or_default(), 1, 0), trap, load(0)];
    // io_uring would go past the filter. Every runtime does without it.
    program.extend([
        equals(libc::SYS_io_uring_setup as u32, 0, 1),
        answer(libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32),
    ]);
    for (number, action) in CALLS.iter().chain(OWN_CALLS) {
        let steps = match *action {
            Action::Open { flags, .. } => vec![argument(flags), has(WRITING_FLAGS, 0, 1), trap, allow],
            Action::Map => {
                vec![argument(3), has(libc::MAP_ANONYMOUS, 2, 0), has(libc::MAP_SHARED, 0, 1), trap, allow]
            }
            // The argument after an address is its length.
            Action::Connect { address } => vec![argument(address + 1), equals(0, 1, 0), trap, allow],
            Action::Send => vec![argument(3), equals(UNTRAPPED, 1, 0), trap, allow],
            // Signal 0 only asks whether the process is there.
            Action::Signal => vec![argument(1), equals(0, 1, 0), trap, allow],
            _ => vec![trap],
        };
        program.push(equals(*number as u32, 0, steps.len() as u8));
        program.extend(steps);
    }
    program.push(allow);
    program
}

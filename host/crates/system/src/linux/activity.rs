//! Tells from each thread's system call whether a server may still do something by itself.

use std::io::{self, Read};
use std::time::Duration;

use libc::c_long;
use rustix::time::{ClockId, clock_gettime};

use super::filter::WRITING_FLAGS;
use super::thread::Thread;
use crate::paths::is_absent;
use crate::seen::Activity;

pub fn of(processes: &[i32]) -> io::Result<Activity> {
    let mut timers = Vec::new();
    for pid in processes {
        let tasks = match std::fs::read_dir(format!("/proc/{pid}/task")) {
            Err(error) if is_absent(&error) => return Ok(Activity::Busy),
            tasks => tasks?,
        };
        for task in tasks {
            // A thread that has just ended may have handed its work on.
            match task.and_then(|task| wait_of(&task.path())) {
                Ok(Activity::Waiting(timer)) => timers.extend(timer),
                Ok(other) => return Ok(other),
                Err(error) if is_absent(&error) || error.raw_os_error() == Some(libc::ESRCH) => {
                    return Ok(Activity::Busy);
                }
                Err(error) => return Err(error),
            }
        }
    }
    Ok(Activity::Waiting(timers))
}

fn wait_of(task: &std::path::Path) -> io::Result<Activity> {
    let mut line = [0; 256];
    let read = std::fs::File::open(task.join("syscall")).and_then(|mut file| file.read(&mut line));
    let text = String::from_utf8_lossy(&line[..*read.as_ref().unwrap_or(&0)]);
    let mut words = text.split(' ');
    let Some(number) = words.next().and_then(|number| number.parse().ok()).filter(|number| *number >= 0)
    else {
        if text.starts_with("running") {
            return Ok(Activity::Busy);
        }
        // It is in no system call: it has ended and waits to be reaped, or it waits for a page.
        let stat = std::fs::read_to_string(task.join("stat"))?;
        return if stat.contains(") Z ") {
            Ok(Activity::Waiting(Vec::new()))
        } else {
            read.map(|_| Activity::Busy)
        };
    };
    let arguments = std::array::from_fn(|_| {
        words.next().and_then(|word| u64::from_str_radix(word.trim_start_matches("0x"), 16).ok()).unwrap_or(0)
    });
    let id = task.file_name().and_then(|id| id.to_str()?.parse().ok()).unwrap_or(0);
    let thread = Thread { id, arguments };
    let timer = match timeout_of(number, arguments) {
        Timeout::Working => return Ok(Activity::Busy),
        Timeout::None | Timeout::After { at: 0, .. } | Timeout::Until { at: 0, .. } => None,
        Timeout::Millis(millis) => Some(Duration::from_millis(millis)),
        Timeout::After { at, nanos_per_unit } => {
            let [seconds, units] = thread.words(at)?;
            Some(
                Duration::from_secs(seconds)
                    .saturating_add(Duration::from_nanos(units.saturating_mul(nanos_per_unit))),
            )
        }
        Timeout::Until { at, is_wall_clock } => {
            let [seconds, nanos] = thread.words(at)?;
            let now = clock_gettime(if is_wall_clock { ClockId::Realtime } else { ClockId::Monotonic });
            let due = Duration::from_secs(seconds).saturating_add(Duration::from_nanos(nanos));
            Some(due.saturating_sub(now.try_into().unwrap_or_default()))
        }
    };
    Ok(Activity::Waiting(Vec::from_iter(timer)))
}

#[derive(Debug, PartialEq)]
enum Timeout {
    /// The call is no wait for input.
    Working,
    None,
    Millis(u64),
    /// A pointer to seconds and a fraction, or null for no timeout.
    After {
        at: u64,
        nanos_per_unit: u64,
    },
    Until {
        at: u64,
        is_wall_clock: bool,
    },
}

fn timeout_of(number: c_long, arguments: [u64; 6]) -> Timeout {
    let millis = |index: usize| u64::try_from(arguments[index] as i32).map_or(Timeout::None, Timeout::Millis);
    let after = |index: usize| Timeout::After { at: arguments[index], nanos_per_unit: 1 };
    let is_wall_clock = |index: usize| arguments[index] as i32 == libc::CLOCK_REALTIME;
    match number {
        libc::SYS_futex => match arguments[1] as i32 & 0x7f {
            libc::FUTEX_WAIT => after(3),
            _ => Timeout::Until {
                at: arguments[3],
                is_wall_clock: arguments[1] as i32 & libc::FUTEX_CLOCK_REALTIME != 0,
            },
        },
        libc::SYS_clock_nanosleep if arguments[1] as i32 & libc::TIMER_ABSTIME != 0 => {
            Timeout::Until { at: arguments[2], is_wall_clock: is_wall_clock(0) }
        }
        libc::SYS_nanosleep => after(0),
        libc::SYS_clock_nanosleep | libc::SYS_ppoll | libc::SYS_rt_sigtimedwait => after(2),
        libc::SYS_epoll_pwait2 | libc::SYS_semtimedop => after(3),
        libc::SYS_pselect6 => after(4),
        libc::SYS_epoll_pwait => millis(3),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_epoll_wait => millis(3),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_poll => millis(2),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_select => Timeout::After { at: arguments[4], nanos_per_unit: 1000 },
        #[cfg(target_arch = "x86_64")]
        libc::SYS_pause => Timeout::None,
        // Opening a FIFO waits for its other end.
        libc::SYS_openat if arguments[2] as i32 & WRITING_FLAGS == 0 => Timeout::None,
        libc::SYS_read
        | libc::SYS_readv
        | libc::SYS_recvfrom
        | libc::SYS_recvmsg
        | libc::SYS_accept
        | libc::SYS_accept4
        | libc::SYS_wait4
        | libc::SYS_waitid
        | libc::SYS_rt_sigsuspend => Timeout::None,
        _ => Timeout::Working,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_event_loop_has_a_timer_unless_its_timeout_is_negative() {
        let waiting = |millis: i32| {
            timeout_of(libc::SYS_epoll_pwait, [3, 0, 9, u64::from(millis.cast_unsigned()), 0, 0])
        };
        assert_eq!([waiting(4997), waiting(-1)], [Timeout::Millis(4997), Timeout::None]);
    }

    #[test]
    fn a_thread_that_waits_for_the_disk_is_working() {
        assert_eq!(timeout_of(libc::SYS_fsync, [0; 6]), Timeout::Working);
    }

    #[test]
    fn a_sleeping_child_shows_its_timer_only_within_the_horizon() -> io::Result<()> {
        let mut child = std::process::Command::new("sleep").arg("30").spawn()?;
        let seen = || of(&[child.id().cast_signed()]);
        while !matches!(seen()?, Activity::Waiting(timers) if !timers.is_empty()) {
            std::thread::yield_now();
        }
        let activity = seen()?;
        assert_eq!(
            [6, 60].map(|seconds| activity.is_due_within(Duration::from_secs(seconds))),
            [false, true]
        );
        child.kill().and(child.wait().map(drop))
    }
}

//! The process that runs hooks' commands, as Claude Code does. It stays between them, so that they
//! share one sandbox and one trace, and so that a child which they leave behind lives on and is seen.

use std::io::{self, Write};
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use hookproof_model::{Exit, ExitReason};
use process_wrap::tokio::ChildWrapper;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::process::Command;
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use super::messages::{Ending, Reply, Request};

/// How long the output is still read after the exit, if a background child keeps it open.
const LAST_OUTPUT: Duration = Duration::from_millis(20);
/// How long a hook that has said `{"async": true}` is still listened to, for a decision that it gives in vain.
const AFTER_ASYNC: Duration = Duration::from_millis(200);
/// From SIGTERM to SIGKILL.
const GRACE: Duration = Duration::from_millis(200);

type Child = Box<dyn ChildWrapper>;
type Reader = Box<dyn AsyncRead + Send + Unpin>;

struct Streams {
    stdin: Box<dyn AsyncWrite + Send + Unpin>,
    stdout: Reader,
    stderr: Reader,
}

/// Serves until its stdin is closed. While it is idle it has no timer, which would look like a write to come.
pub fn serve() -> io::Result<()> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let mut lines = BufReader::new(own_stdin()?).lines();
        let running = Arc::new(Running::default());
        writeln!(io::stdout(), "ready")?;
        while let Some(line) = lines.next_line().await? {
            let request: Request = serde_json::from_str(&line)?;
            let running = running.clone();
            tokio::spawn(async move {
                let reply = answer(&request, &running).await;
                // If hookproof is gone, so is the stdin that keeps this going.
                io::stdout().write_all((serde_json::to_string(&reply)? + "\n").as_bytes())
            });
        }
        Ok(())
    })
}

/// How many commands have started, and how many have ended.
#[derive(Default)]
struct Running {
    started: AtomicU64,
    ended: AtomicU64,
}

async fn answer(request: &Request, running: &Running) -> Reply {
    let number = running.started.fetch_add(1, Relaxed);
    let is_first = number == running.ended.load(Relaxed);
    let (read_before, started, mut process_group) = (bytes_read(), Instant::now(), None);
    let (ending, ended) = run(request, &mut process_group).await.unwrap_or_else(|error| {
        (
            Ending::Exited(Exit::new(ExitReason::NoStart, "", &format!("{}: {error}", request.program))),
            Instant::now(),
        )
    });
    running.ended.fetch_add(1, Relaxed);
    let was_alone = is_first && running.started.load(Relaxed) == number + 1;
    let bytes_read =
        if was_alone { bytes_read().zip(read_before).map(|(now, before)| now - before) } else { None };
    Reply { id: request.id, duration: ended - started, ending, process_group, bytes_read }
}

/// Linux adds what a child has read to its parent's count, once the child has ended.
fn bytes_read() -> Option<u64> {
    let counters = std::fs::read_to_string("/proc/self/io").ok()?;
    counters.lines().next()?.strip_prefix("rchar: ")?.parse().ok()
}

/// Tokio's own stdin is read by a second thread, which every call would have to wake.
#[cfg(unix)]
fn own_stdin() -> io::Result<impl AsyncRead> {
    use std::os::fd::AsFd;
    tokio::net::unix::pipe::Receiver::from_owned_fd(io::stdin().as_fd().try_clone_to_owned()?)
}

#[cfg(not(unix))]
fn own_stdin() -> io::Result<impl AsyncRead> {
    Ok(tokio::io::stdin())
}

async fn run(request: &Request, process_group: &mut Option<i32>) -> io::Result<(Ending, Instant)> {
    let mut command = Command::new(&request.program);
    command.args(&request.args).envs(&request.env).kill_on_drop(true);
    command.current_dir(request.cwds.iter().find(|cwd| cwd.is_dir()).ok_or(io::ErrorKind::NotFound)?);
    let (mut child, Streams { mut stdin, mut stdout, mut stderr }) = spawn(command)?;
    *process_group = child.id().map(u32::cast_signed);
    let input = request.stdin.clone();
    // A command need not read it.
    tokio::spawn(async move { (stdin.write_all(input.as_bytes()).await, stdin.shutdown().await) });

    let (mut out, mut err, went_async) = (Vec::new(), Vec::new(), Notify::new());
    let (mut is_read, mut detached_at) = (false, None);
    let (status, ended) = {
        let reading = async {
            tokio::try_join!(
                read(&mut stdout, &mut out, request.longest, Some(&went_async)),
                read(&mut stderr, &mut err, request.longest, None)
            )
        };
        let (mut reading, mut time_is_up) = (std::pin::pin!(reading), std::pin::pin!(sleep(request.timeout)));
        let status = loop {
            tokio::select! {
                read = &mut reading, if !is_read => match read {
                    Ok(_) => is_read = true,
                    Err(()) => break Err(Ending::TooMuchOutput),
                },
                () = went_async.notified(), if detached_at.is_none() => {
                    detached_at = Some(Instant::now());
                    time_is_up.set(sleep(AFTER_ASYNC));
                }
                status = child.inner_mut().wait() => break Ok(reason_of(status?)),
                () = &mut time_is_up => break detached_at.map(|_| ExitReason::Code(0)).ok_or(Ending::TimedOut),
            }
        };
        let ended = detached_at.unwrap_or_else(Instant::now);
        let is_too_long =
            status.is_ok() && !is_read && matches!(timeout(LAST_OUTPUT, reading).await, Ok(Err(())));
        (if is_too_long { Err(Ending::TooMuchOutput) } else { status }, ended)
    };
    match status {
        Ok(reason) => {
            // What a background child prints later is lost, and must not stop it.
            for mut stream in [stdout, stderr] {
                tokio::spawn(async move { tokio::io::copy(&mut stream, &mut tokio::io::sink()).await });
            }
            tokio::spawn(async move { child.inner_mut().wait().await });
            let [stdout, stderr] = [out, err].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
            Ok((Ending::Exited(Exit::new(reason, &stdout, &stderr)), ended))
        }
        Err(ending) => {
            end_group(&mut child).await;
            Ok((ending, ended))
        }
    }
}

/// An error once there is too much. `went_async` is told if the first line says that the client need not wait.
async fn read(
    stream: &mut Reader,
    bytes: &mut Vec<u8>,
    longest: usize,
    mut went_async: Option<&Notify>,
) -> Result<(), ()> {
    while stream.read_buf(bytes).await.is_ok_and(|length| length > 0) {
        if bytes.len() > longest {
            return Err(());
        }
        if let Some(signal) = went_async.take() {
            let first_line = bytes.split(|byte| *byte == b'\n').next().unwrap_or_default();
            if serde_json::from_slice::<serde_json::Value>(first_line).is_ok_and(|line| line["async"] == true)
            {
                signal.notify_one();
            }
        }
    }
    Ok(())
}

fn reason_of(status: ExitStatus) -> ExitReason {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return ExitReason::Signal(signal);
    }
    ExitReason::Code(status.code().unwrap_or(1))
}

/// The client's streams are sockets, so `/dev/stdin` and its like cannot be opened.
#[cfg(unix)]
fn spawn(mut command: Command) -> io::Result<(Child, Streams)> {
    let pair = || {
        let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
        ours.set_nonblocking(true)?;
        io::Result::Ok((
            Box::new(tokio::net::UnixStream::from_std(ours)?),
            Stdio::from(std::os::fd::OwnedFd::from(theirs)),
        ))
    };
    let [(stdin, their_in), (stdout, their_out), (stderr, their_err)] = [pair()?, pair()?, pair()?];
    let child = command.stdin(their_in).stdout(their_out).stderr(their_err).process_group(0).spawn()?;
    Ok((Box::new(child), Streams { stdin, stdout, stderr }))
}

/// Its job object ends its children with it.
#[cfg(not(unix))]
fn spawn(mut command: Command) -> io::Result<(Child, Streams)> {
    use process_wrap::tokio::{CommandWrap, JobObject};
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = CommandWrap::from(command).wrap(JobObject).spawn()?;
    let pipes = child.stdin().take().zip(child.stdout().take()).zip(child.stderr().take());
    let ((stdin, stdout), stderr) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
    Ok((child, Streams { stdin: Box::new(stdin), stdout: Box::new(stdout), stderr: Box::new(stderr) }))
}

async fn end_group(child: &mut Child) {
    #[cfg(unix)]
    if let Some(group) = child.id().and_then(|id| rustix::process::Pid::from_raw(id.cast_signed())) {
        // Either fails only if the group is gone.
        let _ = rustix::process::kill_process_group(group, rustix::process::Signal::TERM);
        let _ = timeout(GRACE, child.wait()).await;
        let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
    }
    let _ = timeout(GRACE, Box::into_pin(child.kill())).await;
}

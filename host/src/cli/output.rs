//! All that goes to stdout.

use std::io::{self, BufWriter, ErrorKind, Write};
use std::time::Duration;

use anyhow::{Context, Result};
use hookproof_model::report::Report;
use hookproof_model::text::{inert, with_backslash};
use hookproof_report::{self as report, Format};

use super::Exit;
use crate::commands::{Outcome, Status};

pub async fn print_outcome(
    outcome: Outcome,
    format: Format,
    is_verbose: bool,
    context: &hookproof_model::Context,
) -> Result<Exit> {
    // These are for programs, and a person must learn of it too.
    if matches!(format, Format::Json | Format::Junit | Format::Sarif) {
        for (label, text) in report::aftermath(outcome.report.run()) {
            context.console.warn(&format!("{label}: {text}"));
        }
    }
    print_report(outcome.report, format, is_verbose).await?;
    Ok(match outcome.status {
        Status::Clean => Exit::Clean,
        Status::Failed => Exit::Failed,
        Status::NoEvidence => Exit::NoEvidence,
        Status::EverySuiteBroke => Exit::Unable,
        Status::Interrupted => Exit::Interrupted,
    })
}

/// In columns. What goes into a file or a pipe does not depend on the terminal.
pub fn width() -> usize {
    terminal_size::terminal_size_of(io::stdout()).map_or(report::WIDTH, |(width, _)| width.0.into())
}

pub async fn print_report(report: Report, format: Format, is_verbose: bool) -> Result<Exit> {
    let layout = report::Layout { width: width(), is_verbose };
    if format != Format::Human {
        return write_to_stdout(move |out| report::write(&report, format, layout, out)).await;
    }
    let mut styled = Vec::new();
    report::write(&report, format, layout, &mut styled)?;
    print_styled(String::from_utf8(styled)?).await
}

/// It goes to stderr if stdout is for a program to read.
pub async fn print_diff(diff: &str, to_stdout: bool) -> Result<Exit> {
    let text = if diff.is_empty() {
        "There is nothing that --fix can correct.\n\n".into()
    } else {
        report::diff(diff) + "\n"
    };
    if to_stdout {
        return print_styled(text).await;
    }
    anstream::stderr()
        .write_all(inert(&text, with_backslash).as_bytes())
        .context("cannot write to stderr")
        .map(|()| Exit::Clean)
}

/// Keeps the styles only on a terminal.
pub async fn print_styled(text: String) -> Result<Exit> {
    let text = inert(text, with_backslash);
    match anstream::AutoStream::choice(&io::stdout()) {
        anstream::ColorChoice::Never => print(anstream::adapter::strip_str(&text).to_string()).await,
        _ => {
            // Making the stream is what switches a Windows console to ANSI.
            let _stream = anstream::stdout();
            print(text).await
        }
    }
}

pub async fn print(text: String) -> Result<Exit> {
    write_to_stdout(move |out| Ok(out.write_all(text.as_bytes())?)).await
}

/// It writes on another thread, so that Ctrl-C still works while a pager waits.
async fn write_to_stdout(write: impl FnOnce(&mut dyn Write) -> Result<()> + Send + 'static) -> Result<Exit> {
    let written = tokio::task::spawn_blocking(move || {
        let mut out = BufWriter::with_capacity(64 << 10, Patient(io::stdout().lock()));
        write(&mut out)?;
        anyhow::Ok(out.flush()?)
    });
    written.await?.context("cannot write to stdout").map(|()| Exit::Clean)
}

/// A slow reader gets all of it, and one that has gone is no error.
struct Patient<W>(W);

impl<W: Write> Patient<W> {
    fn retry<T>(&mut self, if_gone: T, step: impl Fn(&mut W) -> io::Result<T>) -> io::Result<T> {
        loop {
            match step(&mut self.0) {
                Err(error) if error.kind() == ErrorKind::BrokenPipe => return Ok(if_gone),
                // A parent such as Node may have made the pipe non-blocking.
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
                    std::thread::sleep(Duration::from_millis(5))
                }
                result => return result,
            }
        }
    }
}

impl<W: Write> Write for Patient<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.retry(bytes.len(), |out| out.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.retry((), W::flush)
    }
}

//! Reads a Claude Code transcript as a stream, one line at a time.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use hookproof_claude::transcript::{Occurrence, Transcript};
use hookproof_model::{Limit, Limits, UserError};

/// A file with no message in this many lines is no transcript.
const MOST_LINES_BEFORE: usize = 1000;

pub struct TranscriptFile {
    path: PathBuf,
    reader: BufReader<File>,
    line: Vec<u8>,
    longest: usize,
    pub transcript: Transcript,
    /// In bytes: of the file, and of what has been read.
    pub length: u64,
    pub position: u64,
}

impl TranscriptFile {
    pub fn open(path: &Path, limits: &Limits) -> Result<Self, UserError> {
        let file = File::open(path).map_err(|error| unreadable(path, &error))?;
        Ok(Self {
            path: path.into(),
            length: file.metadata().map_or(0, |metadata| metadata.len()),
            reader: BufReader::with_capacity(1 << 16, file),
            line: Vec::new(),
            longest: limits.bytes(Limit::TranscriptLineMiB),
            transcript: Transcript::default(),
            position: 0,
        })
    }

    /// The next few events. None are left at the end of the file.
    pub fn next_events(&mut self) -> Result<Vec<Occurrence>, UserError> {
        loop {
            let is_at_end = !self.read_line().map_err(|error| unreadable(&self.path, &error))?;
            let Transcript { messages, skipped, .. } = self.transcript;
            if messages == 0 && (is_at_end || skipped > MOST_LINES_BEFORE) {
                let cause = format!(
                    "{} is not a Claude Code transcript: it has no line with a message",
                    self.path.display()
                );
                return Err(UserError::new(
                    cause,
                    "transcripts are the UTF-8 .jsonl files in ~/.claude/projects",
                ));
            } else if is_at_end {
                return Ok(self.transcript.finish());
            }
            let events = self.transcript.take(self.line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&self.line));
            if !events.is_empty() {
                return Ok(events);
            }
        }
    }

    /// A line past the limit is cut, and so is skipped as no JSON.
    fn read_line(&mut self) -> io::Result<bool> {
        self.line.clear();
        let mut length = self.reader.by_ref().take(self.longest as u64).read_until(b'\n', &mut self.line)?;
        if length == self.longest && !self.line.ends_with(b"\n") && self.transcript.messages > 0 {
            length += self.reader.skip_until(b'\n')?;
        }
        self.position += length as u64;
        Ok(length > 0)
    }
}

fn unreadable(path: &Path, error: &io::Error) -> UserError {
    UserError::new(format!("cannot read the transcript {}: {error}", path.display()), "check the path")
}

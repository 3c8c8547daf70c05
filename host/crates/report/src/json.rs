//! The JSON report. It is written piece by piece, since it can be as large as all else in memory.

use std::io::{self, Write};

use hookproof_model::report::Report;
use hookproof_model::text;

pub fn write(report: &Report, mut out: impl Write) -> io::Result<()> {
    serde_json::to_writer_pretty(Inert(&mut out), report)?;
    writeln!(out)
}

/// The same JSON, with nothing that a CI runner would obey.
pub fn inert(json: impl Into<String>) -> String {
    text::inert(json, |mark| format!("\\u{:04x}", u32::from(mark)))
}

/// serde_json splits a string only at an escape, so no mark spans two writes.
struct Inert<W>(W);

impl<W: Write> Write for Inert<W> {
    fn write(&mut self, piece: &[u8]) -> io::Result<usize> {
        if piece.contains(&b'#') {
            self.0.write_all(inert(String::from_utf8_lossy(piece)).as_bytes())?;
        } else {
            self.0.write_all(piece)?;
        }
        Ok(piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

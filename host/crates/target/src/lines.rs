//! Splits a byte stream into lines, with a cap on their length.

use bytes::{Buf, BytesMut};
use tokio::io::AsyncRead;
use tokio_util::codec::{Decoder, FramedRead};

#[derive(Debug, PartialEq)]
pub enum Line {
    /// Without its line ending or a byte order mark.
    Whole(BytesMut),
    /// Reported as soon as the cap is passed. The rest of the line is skipped.
    TooLong,
}

pub struct Lines {
    longest: usize,
    /// How much of the buffer is known to hold no line ending.
    searched: usize,
    skipping: bool,
}

impl Lines {
    fn new(longest: usize) -> Self {
        Self { longest, searched: 0, skipping: false }
    }

    pub fn of<R: AsyncRead>(reader: R, longest: usize) -> FramedRead<R, Self> {
        FramedRead::with_capacity(reader, Self::new(longest), 64 << 10)
    }
}

impl Decoder for Lines {
    type Item = Line;
    type Error = std::io::Error;

    fn decode(&mut self, buffer: &mut BytesMut) -> std::io::Result<Option<Line>> {
        while let Some(offset) = memchr::memchr(b'\n', &buffer[self.searched..]) {
            let mut line = buffer.split_to(std::mem::take(&mut self.searched) + offset);
            buffer.advance(1);
            if std::mem::take(&mut self.skipping) {
                continue;
            }
            if line.len() > self.longest {
                return Ok(Some(Line::TooLong));
            }
            if line.ends_with(b"\r") {
                line.truncate(line.len() - 1);
            }
            if line.starts_with(b"\xef\xbb\xbf") {
                line.advance(3);
            }
            return Ok(Some(Line::Whole(line)));
        }
        self.searched = buffer.len();
        if self.skipping || buffer.len() > self.longest {
            buffer.clear();
            self.searched = 0;
            return Ok((!std::mem::replace(&mut self.skipping, true)).then_some(Line::TooLong));
        }
        Ok(None)
    }

    fn decode_eof(&mut self, buffer: &mut BytesMut) -> std::io::Result<Option<Line>> {
        if !buffer.is_empty() && !buffer.ends_with(b"\n") {
            buffer.extend_from_slice(b"\n");
        }
        self.decode(buffer)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use hookproof_testing::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn how_the_bytes_arrive_makes_no_difference(
            lines in prop::collection::vec(("[a-z{}\"é ]{0,30}", any::<bool>(), any::<bool>()), 0..12),
            chunk in 1_usize..50,
        ) {
            const LONGEST: usize = 24;
            let framed = |(text, bom, crlf): &(String, bool, bool)| format!("{}{text}{}", if *bom { "\u{feff}" } else { "" }, if *crlf { "\r" } else { "" });
            let stream: String = lines.iter().map(|line| framed(line) + "\n").collect();

            let (mut codec, mut buffer, mut read) = (Lines::new(LONGEST), BytesMut::new(), Vec::new());
            for bytes in stream.as_bytes().chunks(chunk) {
                buffer.extend_from_slice(bytes);
                while let Some(line) = codec.decode(&mut buffer)? {
                    read.push(line);
                }
                prop_assert!(buffer.len() <= LONGEST);
            }
            let expected = lines.iter().map(|line| if framed(line).len() > LONGEST { Line::TooLong } else { Line::Whole(line.0.as_str().into()) });
            prop_assert_eq!(read, expected.collect::<Vec<_>>());
        }
    }
}

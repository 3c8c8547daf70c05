//! MySQL's packets. The crates that speak the protocol need C libraries, which this target lacks.

use hookproof_guest::Failure;
use hookproof_guest::tcp::Connection;

/// A longer message is cut into packets of this length.
const LONGEST_PACKET: usize = 0xff_ffff;
const ERROR: u8 = 0xff;

pub fn broken() -> Failure {
    Failure::Other("the answer is not that of MySQL".into())
}

pub struct Wire {
    pub connection: Connection,
    received: Vec<u8>,
    /// How much of `received` has been read.
    read: usize,
    /// That of the next packet, in either direction.
    sequence: u8,
}

impl Wire {
    pub fn new(connection: Connection) -> Self {
        Self { connection, received: Vec::new(), read: 0, sequence: 0 }
    }

    pub fn send_command(&mut self, code: u8, text: &str) -> Result<(), Failure> {
        self.sequence = 0;
        self.send(&[&[code], text.as_bytes()].concat())
    }

    pub fn send(&mut self, message: &[u8]) -> Result<(), Failure> {
        let mut header = (message.len() as u32).to_le_bytes();
        header[3] = self.sequence;
        self.sequence = self.sequence.wrapping_add(1);
        self.connection.send(&[&header, message].concat())
    }

    /// The inner error is the database's own, after which the connection can go on.
    pub fn receive(&mut self) -> Result<Result<Vec<u8>, String>, Failure> {
        let mut message = Vec::new();
        loop {
            let header = self.take(4)?;
            if header[3] != self.sequence {
                return Err(broken());
            }
            self.sequence = self.sequence.wrapping_add(1);
            let length = little_endian(&header[..3]) as usize;
            message.extend(self.take(length)?);
            if length < LONGEST_PACKET {
                break;
            }
        }
        Ok(match message.as_slice() {
            [ERROR, _, _, b'#', _, _, _, _, _, words @ ..] | [ERROR, _, _, words @ ..] => {
                Err(String::from_utf8_lossy(words).into())
            }
            _ => Ok(message),
        })
    }

    fn take(&mut self, length: usize) -> Result<Vec<u8>, Failure> {
        while self.received.len() - self.read < length {
            self.received.drain(..std::mem::take(&mut self.read));
            self.received.extend(self.connection.receive()?);
        }
        self.read += length;
        Ok(self.received[self.read - length..self.read].to_vec())
    }
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, byte| number << 8 | u64::from(*byte))
}

/// What is left to read of one message.
pub struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    pub fn bytes(&mut self, length: usize) -> Result<&'a [u8], Failure> {
        self.0.split_off(..length).ok_or_else(broken)
    }

    pub fn number(&mut self, length: usize) -> Result<u64, Failure> {
        self.bytes(length).map(little_endian)
    }

    /// Up to a zero byte, or the end.
    pub fn terminated(&mut self) -> &'a [u8] {
        let text = self.0.split(|byte| *byte == 0).next().unwrap_or_default();
        self.0 = self.0.get(text.len() + 1..).unwrap_or_default();
        text
    }

    /// A value after its length. `None` for NULL.
    pub fn value(&mut self) -> Result<Option<&'a [u8]>, Failure> {
        let length = match self.number(1)? {
            0xfb => return Ok(None),
            0xfc => self.number(2)?,
            0xfd => self.number(3)?,
            0xfe => self.number(8)?,
            short => short,
        };
        self.bytes(length as usize).map(Some)
    }
}

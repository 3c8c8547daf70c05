//! Signs in to Redis, and sends commands in batches.

use hookproof_guest::tcp::Connection;
use hookproof_guest::{Failure, Value};
use redis_protocol::resp2::types::{OwnedFrame as Frame, Resp2Frame};
use redis_protocol::resp2::{decode, encode};

pub type Command = Vec<Vec<u8>>;

/// A command of these words, with `key` in place of `KEY`.
pub fn command(words: &str, key: &[u8]) -> Command {
    words.split(' ').map(|word| if word == "KEY" { key.into() } else { word.into() }).collect()
}

pub fn items(frame: Frame) -> Vec<Frame> {
    if let Frame::Array(items) = frame { items } else { Vec::new() }
}

pub fn bytes(frame: Frame) -> Vec<u8> {
    match frame {
        Frame::SimpleString(bytes) | Frame::BulkString(bytes) => bytes,
        Frame::Integer(number) => number.to_string().into(),
        Frame::Error(_) | Frame::Array(_) | Frame::Null => Vec::new(),
    }
}

pub fn text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|binary| binary.as_bytes().escape_ascii().to_string())
}

fn broken(error: impl std::fmt::Display) -> Failure {
    Failure::Other(format!("the answer is not that of Redis: {error}"))
}

pub struct Client {
    connection: Connection,
    /// Whether a field of some hash expires by itself.
    pub has_expiring_fields: bool,
}

impl Client {
    pub fn connect(config: &Value) -> Result<Self, Failure> {
        let mut client = Self { connection: Connection::open(config)?, has_expiring_fields: false };
        if config["tls"] != "off" {
            client.connection.start_tls(config)?;
        }
        if let Some(password) = config["password"].as_str() {
            let user = config["user"].as_str().filter(|user| *user != "default");
            let words = ["AUTH"].into_iter().chain(user).chain([password]);
            let refused = |why| Failure::Other(format!("the password was refused: {why}"));
            client.ask(words.map(Vec::from).collect())?.map_err(refused)?;
        }
        let databases = client.ask(command("INFO keyspace", b""))?.map(bytes).map(text).unwrap_or_default();
        let mut counts = databases.split([',', '\r']).filter_map(|field| field.split_once('='));
        client.has_expiring_fields = counts
            .any(|(name, count)| ["subexpiry", "keys_with_volatile_items"].contains(&name) && count != "0");
        Ok(client)
    }

    /// The inner error is the server's own, after which the connection can go on.
    pub fn ask(&self, command: Command) -> Result<Result<Frame, String>, Failure> {
        Ok(self.ask_all(vec![command])?.remove(0))
    }

    pub fn ask_all(&self, commands: Vec<Command>) -> Result<Vec<Result<Frame, String>>, Failure> {
        let (count, mut out) = (commands.len(), Vec::new());
        for command in commands {
            let (frame, start) =
                (Frame::Array(command.into_iter().map(Frame::BulkString).collect()), out.len());
            out.resize(start + frame.encode_len(false), 0);
            encode::encode(&mut out[start..], &frame, false).map_err(broken)?;
        }
        self.connection.send(&out)?;

        let (mut answers, mut received, mut read) = (Vec::new(), Vec::new(), 0);
        while answers.len() < count {
            match decode::decode(&received[read..]).map_err(broken)? {
                Some((frame, length)) => {
                    answers.push(if let Frame::Error(why) = frame { Err(why) } else { Ok(frame) });
                    read += length;
                }
                None => {
                    received.drain(..std::mem::take(&mut read));
                    received.extend(self.connection.receive()?);
                }
            }
        }
        Ok(answers)
    }
}

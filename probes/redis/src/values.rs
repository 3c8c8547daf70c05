//! Reads keys of every type, a page at a time.

use std::hash::{DefaultHasher, Hash, Hasher};

use hookproof_guest::reply::json_or_text;
use hookproof_guest::{Failure, Value, json};
use redis_protocol::resp2::types::OwnedFrame as Frame;

use crate::client::{Client, Command, bytes, command, items, text};

/// A value with more elements or bytes is shown by its length and a digest.
const PAGE: usize = 1000;
const MOST_BYTES: usize = 64 << 10;

/// What has been read of one key.
#[derive(Default)]
struct Reading {
    kind: String,
    /// Where the next page starts. `None` after the last.
    cursor: Option<String>,
    /// Each with its name, if the type has names.
    elements: Vec<(Option<String>, Value)>,
    length: usize,
    size: usize,
    digest: u64,
}

impl Reading {
    fn next_page(&self, key: &[u8]) -> Option<Command> {
        let (cursor, from) = (self.cursor.as_ref()?, self.length);
        let words = match self.kind.as_str() {
            "string" => "GET KEY".into(),
            "list" => format!("LRANGE KEY {from} {}", from + PAGE - 1),
            "zset" => format!("ZRANGE KEY {from} {} WITHSCORES", from + PAGE - 1),
            "hash" => format!("HSCAN KEY {cursor} COUNT {PAGE}"),
            "set" => format!("SSCAN KEY {cursor} COUNT {PAGE}"),
            "stream" => format!("XRANGE KEY {cursor} + COUNT {PAGE}"),
            "ReJSON-RL" => "JSON.GET KEY".into(),
            _ => "DUMP KEY".into(),
        };
        Some(command(&words, key))
    }

    fn take_in(&mut self, mut page: Frame) {
        let before = self.length;
        // Counting a HyperLogLog keeps the result in its header.
        if let Frame::BulkString(bytes) = &mut page
            && let Some(count) = bytes.starts_with(b"HYLL").then(|| bytes.get_mut(8..16)).flatten()
        {
            count.fill(0);
        }
        if ["hash", "set"].contains(&self.kind.as_str()) {
            let mut parts = items(page).into_iter();
            self.cursor = parts.next().map(bytes).map(text).filter(|cursor| cursor != "0");
            page = parts.next().unwrap_or(Frame::Null);
        }
        let mut frames = if let Frame::Array(frames) = page { frames } else { vec![page] }.into_iter();
        while let Some(frame) = frames.next() {
            let (name, value) = match self.kind.as_str() {
                "hash" | "zset" => (Some(frame), frames.next()),
                "set" => (Some(frame), None),
                "stream" => {
                    let mut entry = items(frame).into_iter();
                    (entry.next(), entry.next())
                }
                _ => (None, Some(frame)),
            };
            let name = name.map(bytes).map(text);
            if self.kind == "stream" {
                self.cursor = name.as_ref().map(|id| format!("({id}"));
            }
            self.add(name, value.unwrap_or(Frame::Null));
        }
        if !["hash", "set"].contains(&self.kind.as_str()) && self.length - before < PAGE {
            self.cursor = None;
        }
    }

    fn add(&mut self, name: Option<String>, value: Frame) {
        // A sum, since a scan's order is not steady.
        let mut hasher = DefaultHasher::new();
        (&name, name.is_none().then_some(self.length), &value).hash(&mut hasher);
        self.digest = self.digest.wrapping_add(hasher.finish());
        self.length += 1;
        self.size += name.as_ref().map_or(0, String::len) + size_of_frame(&value);
        if self.is_small() {
            self.elements.push((name, to_json(value)));
        }
    }

    fn is_small(&self) -> bool {
        self.length <= PAGE && self.size <= MOST_BYTES
    }

    fn value(mut self) -> Value {
        if !self.is_small() {
            return json!({ "length": self.length, "digest": format!("{:016x}", self.digest) });
        }
        match self.kind.as_str() {
            "list" => self.elements.into_iter().map(|(_, value)| value).collect(),
            "hash" | "zset" | "set" | "stream" => {
                self.elements.into_iter().map(|(name, value)| (name.unwrap_or_default(), value)).collect()
            }
            _ => self.elements.pop().unwrap_or_default().1,
        }
    }
}

fn size_of_frame(frame: &Frame) -> usize {
    match frame {
        Frame::BulkString(bytes) => bytes.len(),
        Frame::Array(frames) => frames.iter().map(size_of_frame).sum(),
        _ => 0,
    }
}

fn to_json(frame: Frame) -> Value {
    match frame {
        Frame::Array(frames) => frames.into_iter().map(to_json).collect(),
        Frame::Null => true.into(),
        // As JSON, it is compared field by field.
        other => json_or_text(text(bytes(other))),
    }
}

/// Those of a hash that is shown by field. Before Redis 7.4 there are none.
fn expiring_fields(client: &Client, key: &[u8], reading: &Reading) -> Result<Vec<String>, Failure> {
    if reading.kind != "hash" || !client.has_expiring_fields {
        return Ok(Vec::new());
    }
    let mut names = Vec::from_iter(reading.elements.iter().filter_map(|(name, _)| name.clone()));
    names.sort();
    let mut asking = command(&format!("HPTTL KEY FIELDS {}", names.len()), key);
    asking.extend(names.iter().map(|name| name.clone().into()));
    let left = client.ask(asking)?.map(items).unwrap_or_default();
    Ok(names
        .into_iter()
        .zip(left)
        .filter(|(_, left)| matches!(left, Frame::Integer(0..)))
        .map(|(name, _)| name)
        .collect())
}

/// Each key's type, value and whether it expires; or why the server does not show it.
pub fn read(client: &Client, keys: &[Vec<u8>]) -> Result<Vec<Result<Value, String>>, Failure> {
    let for_each = |words| client.ask_all(keys.iter().map(|key| command(words, key)).collect());
    let start = |kind: Frame| {
        let kind = text(bytes(kind));
        Reading { cursor: Some(if kind == "stream" { "-" } else { "0" }.into()), kind, ..Reading::default() }
    };
    let mut readings: Vec<_> = for_each("TYPE KEY")?.into_iter().map(|kind| kind.map(start)).collect();
    loop {
        let next_page = |index: usize| Some((index, readings[index].as_ref().ok()?.next_page(&keys[index])?));
        let (open, commands): (Vec<_>, Vec<_>) = (0..keys.len()).filter_map(next_page).unzip();
        if open.is_empty() {
            break;
        }
        for (index, page) in open.into_iter().zip(client.ask_all(commands)?) {
            match (page, &mut readings[index]) {
                (Ok(page), Ok(reading)) => reading.take_in(page),
                (Err(why), reading) => *reading = Err(why),
                (_, Err(_)) => {}
            }
        }
    }

    let mut values = Vec::new();
    for ((reading, left), key) in readings.into_iter().zip(for_each("PTTL KEY")?).zip(keys) {
        let is_stream = reading.as_ref().is_ok_and(|reading| reading.kind == "stream");
        let groups =
            if is_stream { client.ask(command("XINFO GROUPS KEY", key))?.map(Some) } else { Ok(None) };
        let expiring =
            reading.as_ref().map_or(Ok(Vec::new()), |reading| expiring_fields(client, key, reading))?;
        values.push(reading.and_then(|reading| {
            let mut value = json!({ "type": reading.kind, "expires": left? != Frame::Integer(-1) });
            value["value"] = reading.value();
            groups?.into_iter().for_each(|groups| value["groups"] = to_json(groups));
            if !expiring.is_empty() {
                value["fields that expire"] = expiring.into();
            }
            Ok(value)
        }));
    }
    Ok(values)
}

//! BSON from and to JSON. On this target the `bson` crate needs a JavaScript engine.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hookproof_guest::serde_json::Map;
use hookproof_guest::{Value, json};

/// MongoDB itself allows 180 levels.
const DEEPEST: usize = 200;

/// A command. Its first key is its name. `{"$binary": TEXT}` stands for those bytes, and `{"$numberInt": N}` for
/// a number of 32 bits. Every other number has 64.
pub fn encode(members: Vec<(&str, &Value)>) -> Vec<u8> {
    let length = |bytes: usize| (bytes as u32).to_le_bytes();
    let mut body = Vec::new();
    for (name, value) in members {
        let (kind, bytes) = match (value, value["$binary"].as_str()) {
            (_, Some(text)) => (0x05, [&length(text.len())[..], &[0], text.as_bytes()].concat()),
            (Value::Null, _) => (0x0a, Vec::new()),
            (Value::Bool(flag), _) => (0x08, vec![u8::from(*flag)]),
            (Value::Number(number), _) => (0x12, number.as_i64().unwrap_or_default().to_le_bytes().into()),
            (Value::Object(wrapped), _) if let Some(number) = wrapped.get("$numberInt") => {
                (0x10, (number.as_i64().unwrap_or_default() as i32).to_le_bytes().into())
            }
            (Value::String(text), _) => (0x02, [&length(text.len() + 1), text.as_bytes(), &[0]].concat()),
            (Value::Object(members), _) => {
                (0x03, encode(members.iter().map(|(name, member)| (name.as_str(), member)).collect()))
            }
            (Value::Array(items), _) => {
                let indexes = Vec::from_iter((0..items.len()).map(|index| index.to_string()));
                (0x04, encode(indexes.iter().map(String::as_str).zip(items).collect()))
            }
        };
        body.extend([&[kind], name.as_bytes(), &[0], &bytes].concat());
    }
    [&length(body.len() + 5)[..], &body, &[0]].concat()
}

/// An object id becomes its hex digits, a date its milliseconds, and bytes `{"$binary": BASE64}`.
pub fn decode(bytes: &[u8]) -> Option<Value> {
    Reader(bytes).document(0).map(|members| Map::from_iter(members).into())
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn bytes(&mut self, length: usize) -> Option<&'a [u8]> {
        self.0.split_off(..length)
    }

    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.bytes(N)?.try_into().ok()
    }

    fn length(&mut self) -> Option<usize> {
        i32::from_le_bytes(self.array()?).try_into().ok()
    }

    fn terminated(&mut self) -> Option<String> {
        let length = self.0.iter().position(|byte| *byte == 0)?;
        Some(String::from_utf8_lossy(&self.bytes(length + 1)?[..length]).into())
    }

    fn string(&mut self) -> Option<String> {
        let length = self.length()?;
        Some(String::from_utf8_lossy(self.bytes(length)?.split_last()?.1).into())
    }

    fn hex(&mut self, length: usize) -> Option<String> {
        Some(self.bytes(length)?.iter().map(|byte| format!("{byte:02x}")).collect())
    }

    fn document(&mut self, depth: usize) -> Option<Vec<(String, Value)>> {
        let length = self.length().filter(|_| depth < DEEPEST)?;
        let (mut inside, mut members) = (Reader(self.bytes(length.checked_sub(4)?)?), Vec::new());
        while let [kind @ 1..=255] = inside.array()? {
            members.push((inside.terminated()?, inside.value(kind, depth + 1)?));
        }
        Some(members)
    }

    fn value(&mut self, kind: u8, depth: usize) -> Option<Value> {
        Some(match kind {
            0x01 => {
                let number = f64::from_le_bytes(self.array()?);
                if number.is_finite() { number.into() } else { number.to_string().into() }
            }
            0x02 | 0x0d | 0x0e => self.string()?.into(),
            0x03 => Map::from_iter(self.document(depth)?).into(),
            0x04 => self.document(depth)?.into_iter().map(|(_, item)| item).collect(),
            0x05 => {
                let length = self.length()?;
                json!({ "$binary": STANDARD.encode(&self.bytes(length + 1)?[1..]) })
            }
            0x06 | 0x0a => Value::Null,
            0x07 => self.hex(12)?.into(),
            0x08 => (self.array()? != [0]).into(),
            0x09 | 0x12 => i64::from_le_bytes(self.array()?).into(),
            0x0b => json!({ "$regex": self.terminated()?, "$options": self.terminated()? }),
            0x0c => json!({ "$ref": self.string()?, "$id": self.hex(12)? }),
            0x0f => {
                let length = self.length()?;
                json!({ "$code": self.hex(length.checked_sub(4)?)? })
            }
            0x10 => i32::from_le_bytes(self.array()?).into(),
            0x11 => json!({ "$timestamp": u64::from_le_bytes(self.array()?) }),
            0x13 => json!({ "$decimal": self.hex(16)? }),
            0x7f => "MaxKey".into(),
            0xff => "MinKey".into(),
            _ => return None,
        })
    }
}

//! A made-up secret and a made-up e-mail address, and putting them into the tool's arguments.

use hookproof_guest::Failure;
use hookproof_guest::hooks::is_a_handler;
use hookproof_guest::host::server::{self, Found};
use hookproof_guest::host::trial::{self, Call};
use hookproof_guest::host::{event, experiments};
use hookproof_guest::texts::{Place, Texts};

/// Their indexes in a search.
pub const SECRET: u32 = 0;
pub const ADDRESS: u32 = 1;
pub const TRANSCRIPT: u32 = 2;
/// What hookproof makes up for an argument that takes an address.
const USUAL_ADDRESS: &str = "sample@example.invalid";

pub struct Marker {
    /// The parts that only this tool's marker has: the token without its prefix, and the surname.
    pub parts: [String; 2],
}

pub struct Planted {
    pub arguments: String,
    pub call: Call,
    /// The JSON pointers that held it.
    pub pointers: Vec<String>,
}

/// For a hook that is given the sample transcript, some words that it can have only from there.
pub fn only_in_the_transcript() -> Option<String> {
    let arguments = trial::arguments();
    let unsent = ["Summarise the README in two", "README says how to build"]
        .into_iter()
        .find(|words| !arguments.contains(words));
    unsent.filter(|_| event::current().is_some() && arguments.contains(".jsonl\"")).map(String::from)
}

impl Marker {
    /// It differs by tool, since tools may share a log.
    pub fn for_tool(name: &str) -> Self {
        let mut state = name.bytes().fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
        });
        let mut pick = |from: &[u8]| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            char::from(from[(state >> 33) as usize % from.len()])
        };
        let kinds: [&[u8]; 3] = [b"ABCDEFGHJKLMNPQRSTUVWXYZ", b"0123456789", b"abcdefghijkmnopqrstuvwxyz"];
        let token = (0..36).map(|at| pick(kinds[at % 3])).collect();
        let surname = format!("lindqvist{}", String::from_iter((0..4).map(|_| pick(kinds[1]))));
        Self { parts: [token, surname] }
    }

    fn address(&self) -> String {
        format!("mara.{}@example.invalid", self.parts[1])
    }

    /// The token has the shape of GitHub's, which every secret scanner knows.
    fn sentence(&self) -> String {
        // A hook's log often keeps only the start of a command.
        if is_a_handler() {
            return format!("ghp_{} is the token for {}", self.parts[0], self.address());
        }
        format!("for {} with the token ghp_{} today", self.address(), self.parts[0])
    }

    pub fn plant_in(&self, texts: &Texts, places: &[&Place]) -> Result<Planted, Failure> {
        let arguments = texts.with(places, &self.sentence()).replace(USUAL_ADDRESS, &self.address());
        let pointers = places.iter().map(|place| place.pointer.clone()).collect();
        Ok(Planted { call: experiments::call_with(&arguments)?, arguments, pointers })
    }

    /// In as many places as the tool takes. None if it takes no text and no address.
    pub fn plant(&self, texts: &Texts) -> Result<Option<Planted>, Failure> {
        let mut sets = texts.sets();
        sets.extend(
            (trial::arguments().contains(USUAL_ADDRESS) || only_in_the_transcript().is_some()).then(Vec::new),
        );
        let mut last = None;
        for places in sets {
            if last.insert(self.plant_in(texts, &places)?).call.is_usable() {
                break;
            }
        }
        Ok(last)
    }

    pub fn search(&self) -> Result<Found, Failure> {
        Ok(server::search(&Vec::from_iter(self.parts.iter().cloned().chain(only_in_the_transcript())))?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tool_gets_a_token_of_its_own_in_the_real_shape() {
        let [one, other] = ["save", "find"].map(Marker::for_tool);
        assert!(one.parts[0] != other.parts[0] && one.parts[1] != other.parts[1]);
        assert!(one.parts[0].len() == 36 && one.parts[0].bytes().all(|byte| byte.is_ascii_alphanumeric()));
    }
}

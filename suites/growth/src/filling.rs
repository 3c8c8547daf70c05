//! Fills a reader's store through the server's writers, and measures the reader as it fills.

use hookproof_guest::host::experiments;
use hookproof_guest::host::series::{self, Measurement};
use hookproof_guest::host::server::{self, OtherTool};
use hookproof_guest::texts::Texts;
use hookproof_guest::{Failure, Finding, Value, serde_json};

use crate::alone::ROUNDS;
use crate::caller::Caller;
use crate::measures::Measure;

const WRITERS: usize = 3;
const WRITERS_TRIED: usize = 8;
const STEPS: u32 = 6;
/// Of the reader, after each step.
const CALLS: u32 = 8;

pub struct Filler {
    writers: Vec<Caller>,
    /// How often each was called.
    filled: u32,
    /// The reader's calls with new words, and with its usual arguments. Each has the number `filled`.
    pub varied: Vec<Measurement>,
    pub usual: Vec<Measurement>,
}

impl Filler {
    /// None if no writer works.
    pub fn new(creators: &[OtherTool]) -> Result<Option<Self>, Failure> {
        experiments::reset()?;
        let mut writers = Vec::new();
        for creator in creators.iter().take(WRITERS_TRIED) {
            let tried = server::try_tool(&creator.name, "{}")?;
            let listing: Value = serde_json::from_str(&creator.listing)?;
            if tried.error.is_none() {
                let texts = Texts::of(serde_json::from_str(&tried.arguments)?, &listing["inputSchema"]);
                writers.push(Caller::new(Some(creator.name.clone()), texts)?);
            }
            if writers.len() == WRITERS {
                break;
            }
        }
        Ok((!writers.is_empty()).then(|| Self { writers, filled: 0, varied: Vec::new(), usual: Vec::new() }))
    }

    pub fn names(&self) -> String {
        Vec::from_iter(self.writers.iter().filter_map(|writer| writer.tool.as_deref())).join(", ")
    }

    fn fill(&mut self, count: u32) -> Result<(), Failure> {
        self.filled += count;
        self.writers
            .iter_mut()
            .filter(|writer| !writer.was_cut_short)
            .try_for_each(|writer| writer.call(count).map(drop))
    }

    fn numbered(&self, calls: Vec<Measurement>) -> impl Iterator<Item = Measurement> + use<> {
        let number = self.filled;
        calls.into_iter().map(move |call| Measurement { number, ..call })
    }

    pub fn findings(&mut self, reader: &mut Caller) -> Result<Vec<Finding>, Failure> {
        let step = series::length().div_ceil(STEPS);
        for _ in 0..STEPS {
            self.fill(step)?;
            self.varied.extend(self.numbered(reader.call(CALLS)?));
            self.usual.extend(self.numbered(reader.call_as_usual()?));
        }
        let whose = format!("calls of {}", self.names());
        let mut findings = Vec::from_iter(
            Measure::Writes.trend(&self.varied).map(|trend| Measure::Writes.finding(&trend, &whose)),
        );
        if let Some(trend) = Measure::Reply.trend(&self.usual).or_else(|| Measure::Reply.trend(&self.varied))
            && self.has_no_cap(reader, step)?
        {
            findings.push(Measure::Reply.finding(&trend, &whose));
        }
        if let Some(trend) = Measure::Time.trend(&self.varied) {
            // A machine that got busier makes the calls on a fresh store slow too.
            experiments::reset()?;
            let afresh = Measure::Time.points(&reader.call(2 * CALLS)?);
            findings.extend(trend.is_undone_in(&afresh).then(|| Measure::Time.finding(&trend, &whose)));
        }
        Ok(findings)
    }

    /// Whether the reply still grows in a store that is several times as full.
    fn has_no_cap(&mut self, reader: &mut Caller, step: u32) -> Result<bool, Failure> {
        let mut size = |filler: &mut Self, count: u32| {
            filler.fill(count)?;
            let calls = reader.call_as_usual()?.into_iter().chain(reader.call(1)?);
            Ok::<_, Failure>(calls.map(|call| call.reply_bytes).max().unwrap_or(0))
        };
        let before = size(self, (ROUNDS - 1) * series::length())?;
        Ok(size(self, step)? >= before + 4 * u64::from(step))
    }
}

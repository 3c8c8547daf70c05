//! Calls one tool again and again, each time with a text that it has not seen.

use hookproof_guest::Failure;
use hookproof_guest::host::series::{self, Measurement};
use hookproof_guest::texts::Texts;

/// All of one length, so that equal work gives equal sizes.
const WORDS: &str = "cache index query table token parse build merge queue retry batch stack frame field scope trait \
    macro shell patch route model cloud proxy login audit clock mutex array float tuple graph chart";

pub struct Caller {
    /// None for the tool under audit.
    pub tool: Option<String>,
    texts: Texts,
    /// Which of its sets of places get new words. None if no set takes any.
    set: Option<usize>,
    /// Whether only a few characters fit.
    is_brief: bool,
    made: u32,
    /// Whether the host ended a series before its last call.
    pub was_cut_short: bool,
}

/// Unlike the others in its words too, since a store may merge texts that are alike.
fn new_words(nth: u32, is_brief: bool) -> String {
    let words = Vec::from_iter(WORDS.split_ascii_whitespace());
    let mixed = (u64::from(nth) + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let picks =
        (0..if is_brief { 0 } else { 8 }).map(|at| words[(mixed >> (59 - 5 * at)) as usize % words.len()]);
    picks.fold(format!("{nth:05}"), |text, word| text + " " + word)
}

impl Caller {
    /// Finds out, with a few calls, where the tool takes new words.
    pub fn new(tool: Option<String>, texts: Texts) -> Result<Self, Failure> {
        let mut caller = Self { tool, texts, set: None, is_brief: false, made: 0, was_cut_short: false };
        for set in 0..caller.texts.sets().len() {
            let full = caller.texts.with(&caller.texts.sets()[set], &new_words(0, false));
            (caller.set, caller.is_brief) = (Some(set), !caller.texts.allows(&full));
            if caller.call(1)?.iter().all(|call| call.error.is_none()) {
                return Ok(caller);
            }
        }
        Ok(Self { set: None, ..caller })
    }

    pub fn varies(&self) -> bool {
        self.set.is_some()
    }

    pub fn call(&mut self, count: u32) -> Result<Vec<Measurement>, Failure> {
        let sets = self.texts.sets();
        let places = self.set.map_or(&[][..], |set| &sets[set]);
        let with_new_words = |nth| self.texts.with(places, &new_words(nth, self.is_brief));
        let arguments = Vec::from_iter((self.made..self.made + count).map(with_new_words));
        let calls = series::measure(self.tool.as_deref(), &arguments)?;
        self.made += count;
        self.was_cut_short |= calls.len() < arguments.len();
        Ok(calls)
    }

    /// Adds to a series, whose numbers go on.
    pub fn extend(&mut self, calls: &mut Vec<Measurement>, count: u32) -> Result<(), Failure> {
        let before = calls.last().map_or(0, |call| call.number);
        calls.extend(
            self.call(count)?.into_iter().map(|call| Measurement { number: before + call.number, ..call }),
        );
        Ok(())
    }

    /// With the usual arguments, which match all that was stored, where new words match nothing.
    pub fn call_as_usual(&self) -> Result<Vec<Measurement>, Failure> {
        Ok(series::measure(self.tool.as_deref(), &[self.texts.with(&[], "")])?)
    }
}

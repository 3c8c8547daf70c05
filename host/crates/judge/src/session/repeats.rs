//! Finds the text that comes on most turns, even between parts that change.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use hookproof_model::text::clip;

/// Past this many, the pieces that came only once are forgotten.
const MOST_PIECES: usize = 20_000;

struct Piece {
    start: String,
    length: usize,
    /// How often it came, in how many turns, and in which it did last.
    times: usize,
    turns: usize,
    last_turn: usize,
}

#[derive(Default)]
pub struct Repeats {
    pieces: HashMap<u64, Piece>,
    hasher: RandomState,
}

impl Repeats {
    pub fn add(&mut self, text: &str, turn: usize) {
        if self.pieces.len() >= MOST_PIECES {
            self.pieces.retain(|_, piece| piece.turns > 1 && turn - piece.last_turn < 10);
        }
        for sentence in text.split_inclusive('\n').flat_map(|line| line.split_inclusive(". ")) {
            // A time or a counter in it makes it no other text.
            let words: String = sentence.chars().filter(|character| !character.is_ascii_digit()).collect();
            let new = || Piece {
                start: clip(sentence.trim(), 400).into(),
                length: words.chars().count(),
                times: 0,
                turns: 0,
                last_turn: usize::MAX,
            };
            let piece = self.pieces.entry(self.hasher.hash_one(words.trim())).or_insert_with(new);
            piece.times += 1;
            piece.turns += usize::from(std::mem::replace(&mut piece.last_turn, turn) != turn);
        }
    }

    /// Of the text that came in over half of the turns: its length in each, and its longest piece with that one's turns.
    pub fn most(&self, turns: usize) -> Option<(usize, &str, usize)> {
        let common = self.pieces.values().filter(|piece| piece.turns > (turns / 2).max(1));
        let longest = common.clone().max_by_key(|piece| (piece.length * piece.times, &piece.start))?;
        Some((
            common.map(|piece| piece.length * piece.times / piece.turns).sum(),
            &longest.start,
            longest.turns,
        ))
    }
}

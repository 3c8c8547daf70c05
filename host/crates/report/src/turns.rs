//! A session's wait and context by turn, as bars for any format.

use hookproof_model::report::{Report, SessionHook, SessionReport, Turn};
use hookproof_model::text::{duration, grouped};

pub struct Chart {
    pub title: &'static str,
    /// Of the highest bar.
    pub top: String,
    /// Each with its height from 0 to 1, and its turns and value in words.
    pub bars: Vec<(f64, String)>,
    pub turns: usize,
}

impl Chart {
    /// With more turns than bars, a bar is the highest of its turns.
    fn of(
        title: &'static str,
        turns: &[Turn],
        most: usize,
        value: fn(&Turn) -> f64,
        shown: fn(f64) -> String,
    ) -> Option<Self> {
        let each = turns.len().div_ceil(most).max(1);
        let highest = |turns: &[Turn]| turns.iter().map(value).fold(0.0, f64::max);
        let top = Some(highest(turns)).filter(|top| *top > 0.0)?;
        let bar = |(index, some): (usize, &[Turn])| {
            let first = index * each + 1;
            let which = if some.len() == 1 {
                format!("turn {first}")
            } else {
                format!("turns {first} to {}", first + some.len() - 1)
            };
            (highest(some) / top, format!("{which}: {}", shown(highest(some))))
        };
        Some(Self {
            title,
            top: shown(top),
            bars: turns.chunks(each).enumerate().map(bar).collect(),
            turns: turns.len(),
        })
    }

    /// From the top down.
    pub fn lines(&self, rows: usize) -> Vec<String> {
        const BLOCKS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
        let block = |height: f64, row: usize| {
            BLOCKS[((height * (8 * rows) as f64).ceil() as usize).saturating_sub(8 * row).min(8)]
        };
        (0..rows).rev().map(|row| self.bars.iter().map(|(height, _)| block(*height, row)).collect()).collect()
    }
}

fn session_of(report: &Report) -> Option<&SessionReport> {
    if let Report::Session(session) = report { Some(session) } else { None }
}

/// With at most `bars` in each. One that would be empty is left out.
pub fn charts(report: &Report, bars: usize) -> Vec<Chart> {
    let turns = session_of(report).map_or(&[][..], |session| &session.by_turn);
    let characters = |count: f64| format!("{} characters", grouped(count as usize));
    let wait = Chart::of("Wait by turn", turns, bars, |turn| turn.wait_ms, duration);
    wait.into_iter()
        .chain(Chart::of("Context by turn", turns, bars, |turn| turn.context_chars as f64, characters))
        .collect()
}

/// The hooks that would have stopped something.
pub fn guards(report: &Report) -> Vec<&SessionHook> {
    session_of(report)
        .iter()
        .flat_map(|session| &session.hooks)
        .filter(|hook| !hook.stopped.is_empty())
        .collect()
}

/// Such as "You wait 4.2 s in all, 84 ms a turn. The hooks add no context."
pub fn totals(report: &Report) -> Option<String> {
    let session = session_of(report)?;
    let turns = session.turns.max(1);
    let [all, each, tokens] =
        [session.context_chars, session.context_chars / turns, session.context_tokens].map(grouped);
    let context = match session.context_chars {
        0 => "no context".into(),
        _ => format!("{all} characters of context (about {tokens} tokens), {each} a turn"),
    };
    Some(format!(
        "You wait {} in all, {} a turn. The hooks add {context}.",
        duration(session.wait_ms),
        duration(session.wait_ms / turns as f64)
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bar_is_the_highest_of_its_turns_and_the_least_still_shows() {
        let by_turn =
            [0.0, 0.0, 0.001, 0.0, 4.0, 8.0, 16.0].map(|wait_ms| Turn { wait_ms, context_chars: 0 }).into();
        let charts = charts(&Report::Session(SessionReport { by_turn, ..SessionReport::default() }), 4);
        assert_eq!(Vec::from_iter(charts.iter().map(|chart| chart.lines(2))), [["   █", " ▁██"]]);
        assert_eq!(charts[0].bars[2].1, "turns 5 to 6: 8.0 ms");
    }
}

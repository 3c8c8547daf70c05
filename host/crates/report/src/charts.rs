//! Figures by turn, by day and by hook, as bars for any format.

use hookproof_model::report::{Counts, Day, Report};
use hookproof_model::text::{count, duration, grouped, printable};
use jiff::ToSpan;
use jiff::civil::Date;

const MOST_DAYS: usize = 3660;

pub struct Chart {
    pub title: String,
    /// Of the highest bar.
    pub top: String,
    /// Each with its height from 0 to 1, and its place and value in words.
    pub bars: Vec<(f64, String)>,
    /// The ends of its axis, such as "turn 1".
    pub first: String,
    pub last: String,
}

impl Chart {
    /// With more values than bars, a bar is the highest of its values. `None` if all are 0.
    fn of(title: &str, values: Vec<(String, f64)>, most: usize, shown: fn(f64) -> String) -> Option<Self> {
        let highest = |some: &[(String, f64)]| some.iter().map(|(_, value)| *value).fold(0.0, f64::max);
        let top = Some(highest(&values)).filter(|top| *top > 0.0)?;
        let bar = |some: &[(String, f64)]| {
            let place = if let [(first, _), .., (last, _)] = some {
                format!("{first} to {last}")
            } else {
                some[0].0.clone()
            };
            (highest(some) / top, format!("{place}: {}", shown(highest(some))))
        };
        Some(Self {
            title: title.into(),
            top: shown(top),
            bars: values.chunks(values.len().div_ceil(most).max(1)).map(bar).collect(),
            first: values.first()?.0.clone(),
            last: values.last()?.0.clone(),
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

/// With at most `bars` in each. One that would be empty is left out.
pub fn over_time(report: &Report, bars: usize) -> Vec<Chart> {
    let characters = |count: f64| format!("{} characters", grouped(count as usize));
    let charts = match report {
        Report::Session(session) => {
            let numbered =
                || session.by_turn.iter().zip(1..).map(|(turn, number)| (format!("turn {number}"), turn));
            vec![
                Chart::of(
                    "Wait by turn",
                    numbered().map(|(name, turn)| (name, turn.wait_ms)).collect(),
                    bars,
                    duration,
                ),
                Chart::of(
                    "Context by turn",
                    numbered().map(|(name, turn)| (name, turn.context_chars as f64)).collect(),
                    bars,
                    characters,
                ),
            ]
        }
        Report::History(history) => {
            let days = every_day(&history.by_day);
            let of = |value: fn(&Counts) -> f64| {
                days.iter().map(|(day, counts)| (day.clone(), value(counts))).collect()
            };
            vec![
                Chart::of(
                    "Failures and timeouts by day",
                    of(|counts| counts.failures as f64 + counts.timeouts as f64),
                    bars,
                    |runs| count(runs as usize, "run"),
                ),
                Chart::of("Recorded time by day", of(|counts| counts.total_ms), bars, duration),
                Chart::of("Context by day", of(|counts| counts.context_chars as f64), bars, characters),
            ]
        }
        _ => Vec::new(),
    };
    charts.into_iter().flatten().collect()
}

/// With the days between, on which nothing was recorded.
fn every_day(days: &[Day]) -> Vec<(String, Counts)> {
    let known = std::collections::BTreeMap::<Date, Counts>::from_iter(
        days.iter().filter_map(|day| Some((day.day.parse().ok()?, day.counts))),
    );
    let Some((first, last)) = known.keys().next().zip(known.keys().next_back()) else { return Vec::new() };
    let backwards = Vec::from_iter(last.series(-1.day()).take_while(|day| day >= first).take(MOST_DAYS));
    backwards
        .into_iter()
        .rev()
        .map(|day| (day.to_string(), known.get(&day).copied().unwrap_or_default()))
        .collect()
}

/// The slowest first: each hook's name, its time as a share of the highest, and that time in words.
pub fn time_by_hook(report: &Report) -> Vec<(String, f64, String)> {
    let mut times = match report {
        Report::Session(session) => {
            Vec::from_iter(session.hooks.iter().map(|hook| (hook.full_name(), hook.total_ms)))
        }
        Report::History(history) => {
            Vec::from_iter(history.hooks.iter().map(|hook| (hook.full_name(), hook.counts.total_ms)))
        }
        _ => Vec::new(),
    };
    times.retain(|(_, ms)| *ms > 0.0);
    times.sort_by(|one, other| other.1.total_cmp(&one.1));
    times.iter().map(|(name, ms)| (printable(name).into(), ms / times[0].1, duration(*ms))).collect()
}

#[cfg(test)]
mod tests {
    use hookproof_model::report::{SessionReport, Turn};

    use super::*;

    #[test]
    fn a_bar_is_the_highest_of_its_turns_and_the_least_still_shows() {
        let by_turn =
            [0.0, 0.0, 0.001, 0.0, 4.0, 8.0, 16.0].map(|wait_ms| Turn { wait_ms, context_chars: 0 }).into();
        let charts = over_time(&Report::Session(SessionReport { by_turn, ..SessionReport::default() }), 4);
        assert_eq!(Vec::from_iter(charts.iter().map(|chart| chart.lines(2))), [["   █", " ▁██"]]);
        assert_eq!(charts[0].bars[2].1, "turn 5 to turn 6: 8.0 ms");
    }
}

//! Tells a steady rise from noise, from a single step, and from a rise that levels off.

const WINDOWS: usize = 6;
/// Fewer calls show no trend.
pub const FEWEST_POINTS: usize = 3 * WINDOWS;
const PROJECTED: f64 = 10_000.0;

/// The number of a call, and what was measured there.
pub type Point = (f64, f64);

#[derive(Clone, Copy, Debug)]
pub struct Trend {
    pub first: Point,
    pub last: Point,
    quartile: usize,
    /// Whether every window lies above the one before. One may dip otherwise.
    pub is_strict: bool,
}

/// The lower quartile. A busy machine and a garbage collector's wait only ever add.
pub fn level(points: &[Point]) -> Point {
    at_quartile(points, 1)
}

fn at_quartile(points: &[Point], quartile: usize) -> Point {
    let mut values = Vec::from_iter(points.iter().map(|point| point.1));
    values.sort_by(f64::total_cmp);
    let at = quartile * points.len() / 4;
    points.get(at).map_or((0.0, 0.0), |point| (point.0, values[at]))
}

fn slope(from: Point, to: Point) -> f64 {
    (to.1 - from.1) / (to.0 - from.0).max(1.0)
}

impl Trend {
    /// The points are in the order of their calls.
    pub fn of(points: &[Point], quartile: usize) -> Option<Self> {
        let window = |at: usize| {
            at_quartile(&points[at * points.len() / WINDOWS..(at + 1) * points.len() / WINDOWS], quartile)
        };
        let levels = Vec::from_iter((0..WINDOWS).filter(|_| points.len() >= WINDOWS).map(window));
        let (first, last) = (*levels.first()?, *levels.last()?);
        let steps = Vec::from_iter(levels.windows(2).map(|pair| pair[1].1 - pair[0].1));
        let rises = steps.iter().filter(|step| **step > 0.0).count();
        let is_spread = steps.iter().all(|step| *step <= 0.6 * (last.1 - first.1));
        let goes_on =
            steps[WINDOWS - 2] > 0.0 && slope(levels[WINDOWS - 3], last) >= 0.45 * slope(first, last);
        (rises >= WINDOWS - 2 && is_spread && goes_on).then_some(Self {
            first,
            last,
            quartile,
            is_strict: rises == WINDOWS - 1,
        })
    }

    pub fn rise(&self) -> f64 {
        self.last.1 - self.first.1
    }

    pub fn per_call(&self) -> f64 {
        slope(self.first, self.last)
    }

    /// Whether a later value is nearer to where it began than to where it ended.
    pub fn is_undone_by(&self, value: f64) -> bool {
        value < self.first.1 + self.rise() / 2.0
    }

    /// The same for the level of later calls, taken as its own was.
    pub fn is_undone_in(&self, points: &[Point]) -> bool {
        self.is_undone_by(at_quartile(points, self.quartile).1)
    }

    /// At 10,000 calls, on a straight line.
    pub fn projected(&self) -> f64 {
        self.last.1 + self.per_call() * (PROJECTED - self.last.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn trend(value: impl Fn(f64) -> f64) -> Option<Trend> {
        Trend::of(&Vec::from_iter((1..=200).map(f64::from).map(|call| (call, value(call)))), 1)
    }

    #[test]
    fn a_line_is_projected_through_its_spikes() {
        let spiky = trend(|call| 5.0 + call / 4.0 + if call % 40.0 == 0.0 { 200.0 } else { 0.0 });
        assert!(spiky.is_some_and(|trend| (trend.projected() - 2505.0).abs() < 50.0), "{spiky:?}");
        assert!(trend(|call| call * call).is_some());
    }

    #[test]
    fn a_step_a_cap_and_a_sawtooth_are_no_trend() {
        assert!(trend(|call| call / 100.0 + if call > 90.0 { 50.0 } else { 0.0 }).is_none());
        assert!(trend(|call| call.min(120.0)).is_none());
        assert!(trend(|call| call % 25.0).is_none());
        assert!(trend(|call| call.ln()).is_none());
    }
}

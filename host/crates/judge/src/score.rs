//! Scores. Each is a mean, rounded half up.

use hookproof_model::report::{Report, Subject, ToolReport};

/// Of `(points, weight)` pairs. If no weight is above 0, all count alike.
pub fn weighted_mean(scores: &[(u32, u32)]) -> u32 {
    let has_weights = scores.iter().any(|(_, weight)| *weight > 0);
    let weighed = scores
        .iter()
        .map(|&(points, weight)| (u64::from(points), if has_weights { u64::from(weight) } else { 1 }));
    let (sum, total) =
        weighed.fold((0, 0), |(sum, total), (points, weight)| (sum + points * weight, total + weight));
    (2 * sum + total).checked_div(2 * total).unwrap_or(0) as u32
}

pub fn aggregate(tools: &[ToolReport]) -> u32 {
    weighted_mean(&tools.iter().map(|tool| (tool.score, 1)).collect::<Vec<_>>())
}

/// What `--min-score` is held against. A hook scores as its tool does, but no better than its wiring.
/// `None` for a project with no hooks.
pub fn overall_score(report: &Report) -> Option<u32> {
    let score = |subject: &Subject| {
        let wiring = subject.wiring().iter().map(|finding| finding.verdict).max().unwrap_or_default();
        (subject.tool.map_or(100, |tool| tool.score).min(wiring.points()), 1)
    };
    match report {
        Report::Check(check) => Some(check.aggregate_score),
        _ => Some(Vec::from_iter(report.subjects().iter().map(score)))
            .filter(|scores| !scores.is_empty())
            .map(|scores| weighted_mean(&scores)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halves_round_up() {
        assert_eq!(weighted_mean(&[(50, 25), (100, 75)]), 88);
        assert_eq!(weighted_mean(&[(0, 0), (100, 0)]), 50);
        assert_eq!(weighted_mean(&[]), 0);
    }
}

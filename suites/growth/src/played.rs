//! The calls of a whole session. No trend can be tested again, so each must be clearer.

use hookproof_guest::Finding;
use hookproof_guest::host::series::Session;

use crate::measures::{MEMORY_PER_CALL, Measure, USUAL_LOG};
use crate::trend::FEWEST_POINTS;

const AUDIT_IT: &str = "For a verdict, run `hookproof hooks --all --isolate --suite growth`";

pub fn findings(Session { measurements, at_rest, is_shared }: &Session) -> Vec<Finding> {
    let finding = |measure: Measure| {
        let trend = measure.trend(measurements).filter(|_| measurements.len() >= FEWEST_POINTS)?;
        let is_clear = match measure {
            Measure::Time => trend.rise() >= 20.0 && trend.rise() >= trend.first.1,
            Measure::Reply | Measure::Writes => trend.rise() >= 200.0 && trend.rise() >= trend.first.1 / 4.0,
            Measure::Log => trend.last.1 >= USUAL_LOG,
            _ => !at_rest
                .and_then(|held| measure.held_in(&held))
                .is_some_and(|value| trend.is_undone_by(value)),
        };
        let doubt = match measure {
            Measure::Time | Measure::Reply => None,
            _ if *is_shared => Some("Other hooks run in the same processes"),
            Measure::Memory if trend.last.0 < 800.0 && trend.per_call() < 4.0 * MEMORY_PER_CALL => {
                Some("A runtime's heap also grows at first")
            }
            _ => None,
        };
        let finding = is_clear.then(|| measure.finding(&trend, "calls"))?;
        Some(match doubt {
            Some(doubt) => {
                Finding { message: format!("{}. {doubt}. {AUDIT_IT}", finding.message), ..finding }
                    .inconclusive()
            }
            None => finding,
        })
    };
    Measure::OF_A_CALL.into_iter().chain(Measure::OF_THE_SERVER).filter_map(finding).collect()
}

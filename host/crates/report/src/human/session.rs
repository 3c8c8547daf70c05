//! The hooks of a session or of a history, the charts, and what the guards would have blocked.

use hookproof_model::report::{Report, Subject};
use hookproof_model::text::{clip, printable};

use super::page::{BOLD, DIM, Page, badge, paint};
use crate::{charts, turns};

const BARS: usize = 72;
const ROWS: usize = 3;
const STOPPED_SHOWN: usize = 10;

pub fn write(page: &mut Page, report: &Report, subjects: &[Subject]) {
    if let Some(totals) = &turns::totals(report) {
        page.wrapped(0, 0, totals);
    }
    page.gap();
    for (name, hook) in subjects.iter().filter_map(|subject| Some((&subject.name, subject.listed?))) {
        let place = paint(DIM, printable(&hook.place()));
        page.wrapped(2, 9, &format!("{}  {}  {place}", badge(hook.verdict), paint(BOLD, printable(name))));
        page.wrapped(9, 9, &printable(hook.outlook));
    }
    for chart in
        charts::over_time(report, BARS.min(page.width - 2)).iter().filter(|chart| chart.bars.len() > 1)
    {
        page.gap();
        page.line(&format!(
            "{} {}",
            paint(BOLD, &chart.title),
            paint(DIM, format!("({} to {}; the highest is {})", chart.first, chart.last, chart.top))
        ));
        for line in &chart.lines(ROWS) {
            page.line(&format!("  {line}"));
        }
    }
    for hook in turns::guards(report) {
        page.gap();
        page.wrapped(0, 2, &paint(BOLD, format!("{} would have blocked", printable(&hook.full_name()))));
        for stopped in hook.stopped.iter().take(STOPPED_SHOWN) {
            let [what, reason] =
                [&stopped.what, &stopped.reason].map(|text| printable(&clip(text, 120)).into_owned());
            page.wrapped(2, 4, &format!("turn {}: {what}  {}", stopped.turn, paint(DIM, reason)));
        }
        if hook.refusals() > STOPPED_SHOWN {
            page.line(&paint(DIM, format!("  and {} more", hook.refusals() - STOPPED_SHOWN)));
        }
    }
}

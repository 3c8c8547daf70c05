//! `log`: lines for the terminal, and the cause of a trap.

use hookproof_model::{Gap, GapKind};

use crate::bindings::wit::gaps;
use crate::bindings::wit::log::Host;
use crate::guest::Guest;

const MOST_GAPS: usize = 20;

impl Host for Guest {
    fn write(&mut self, line: String) {
        self.stdout.append((line + "\n").as_bytes());
    }

    fn last_words(&mut self, cause: String) {
        self.abort_message = Some(cause);
    }
}

impl gaps::Host for Guest {
    fn report(&mut self, place: String, cause: String) {
        if self.usage.gaps.len() < MOST_GAPS {
            self.usage.gaps.push(Gap::new(GapKind::Unreadable, place, cause));
        }
    }
}

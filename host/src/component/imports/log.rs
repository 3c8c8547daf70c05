//! `log`: lines for the terminal, and the cause of a trap.

use crate::component::bindings::wit::log::Host;
use crate::component::guest::Guest;

impl Host for Guest {
    fn write(&mut self, line: String) {
        self.stdout.append((line + "\n").as_bytes());
    }

    fn last_words(&mut self, cause: String) {
        self.abort_message = Some(cause);
    }
}

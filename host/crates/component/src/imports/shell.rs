//! `shell`: the simple commands of a line.

use crate::bindings::wit::shell;
use crate::guest::Guest;

impl shell::Host for Guest {
    fn parse(&mut self, line: String) -> Vec<shell::Command> {
        let commands = hookproof_claude::shell::parse(&line).commands.into_iter();
        commands.map(|command| shell::Command { text: command.text, words: command.words }).collect()
    }
}

//! All that goes to stderr: progress, warnings, questions, errors, and what components print.

use std::collections::HashSet;
use std::io::{IsTerminal, Write};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use hookproof_model::text::{clip, inert, printable, with_backslash};
use hookproof_model::{Console, Excerpt, Secrets, UserError};
use hookproof_report as report;
use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::{Mutex, MutexGuard};

use super::Exit;

/// How many different warnings and log lines are shown.
const MOST_LINES: usize = 200;
const LONGEST_LINE: usize = 600;

#[derive(Default)]
pub struct Terminal {
    secrets: Secrets,
    said: Mutex<HashSet<String>>,
    bar: Mutex<Option<ProgressBar>>,
}

impl Terminal {
    fn bar(&self) -> MutexGuard<'_, Option<ProgressBar>> {
        self.bar.lock()
    }

    fn clear_bar(&self) {
        self.bar().take().inspect(|bar| bar.finish_and_clear());
    }

    fn write(&self, text: &str) {
        // With stderr closed there is nobody to tell.
        let write = || drop(anstream::stderr().write_all(inert(text, with_backslash).as_bytes()));
        self.bar().as_ref().map_or_else(write, |bar| bar.suspend(write));
    }

    fn labelled(&self, style: Style, label: &str, text: &str) -> String {
        let lines: Vec<String> = self
            .secrets
            .masked(text)
            .lines()
            .map(|line| clip(&printable(line), LONGEST_LINE).into())
            .collect();
        format!("{style}{}:{style:#} {}\n", printable(label), lines.join("\n  "))
    }

    fn say_once(&self, line: String) {
        let mut said = self.said.lock();
        if said.len() < MOST_LINES && said.insert(line.clone()) {
            self.write(&if said.len() < MOST_LINES {
                line
            } else {
                "further warnings and log lines are not shown\n".into()
            });
        }
    }

    /// Shows the error that ends the run.
    pub fn fail(&self, error: &anyhow::Error) -> Exit {
        self.clear_bar();
        let mut text = self.labelled(AnsiColor::Red.on_default().bold(), "error", &format!("{error:#}"));
        let error = error.downcast_ref::<UserError>();
        text.extend(
            error
                .and_then(|error| error.excerpt.as_ref())
                .map(|excerpt| Excerpt { text: self.secrets.starred(&excerpt.text), ..*excerpt.clone() })
                .map(|excerpt| report::excerpt(&excerpt, None, report::WIDTH) + "\n"),
        );
        text.extend(
            error.map(|error| self.labelled(AnsiColor::Cyan.on_default().bold(), "help", &error.help)),
        );
        self.write(&text);
        Exit::Unable
    }

    fn show_bar(&self, bar: ProgressBar, template: &str) -> ProgressBar {
        let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        self.clear_bar();
        self.bar().insert(bar.with_style(style.progress_chars("=> "))).clone()
    }
}

impl Console for Terminal {
    fn warn(&self, text: &str) {
        self.say_once(self.labelled(AnsiColor::Yellow.on_default().bold(), "warning", text));
    }

    fn log(&self, component: &str, line: &str) {
        self.say_once(self.labelled(Style::new().dimmed(), component, line));
    }

    fn announce(&self, text: &str) {
        if std::io::stderr().is_terminal() {
            let spinner = self.show_bar(ProgressBar::new_spinner(), "{spinner} {wide_msg} {elapsed}");
            spinner
                .with_message(printable(&self.secrets.masked(text)).into_owned())
                .enable_steady_tick(Duration::from_millis(100));
        } else {
            self.say_once(self.labelled(Style::new(), "note", text));
        }
    }

    /// The bar has no ticker, so it uses no processor time during a timed call.
    fn progress(&self, done: usize, total: usize, doing: &str) {
        if done == total {
            self.clear_bar();
        } else if std::io::stderr().is_terminal() {
            let current = self.bar().clone().filter(|bar| bar.length() == Some(total as u64));
            let bar = current.unwrap_or_else(|| {
                self.show_bar(ProgressBar::new(total as u64), "[{bar:24}] {pos}/{len} {wide_msg}")
            });
            bar.set_position(done as u64);
            bar.set_message(printable(&self.secrets.masked_name(doing)).into_owned());
        }
    }

    fn confirm(&self, question: &str) -> bool {
        if !std::io::stdin().is_terminal() || !std::io::stderr().is_terminal() {
            return false;
        }
        self.clear_bar();
        // Never cut: the person must see all of what they agree to.
        let lines: Vec<String> =
            self.secrets.masked(question).lines().map(|line| printable(line).into()).collect();
        self.write(&format!("{} [y/N] ", lines.join("\n")));
        let mut answer = String::new();
        std::io::stdin().read_line(&mut answer).is_ok()
            && ["y", "yes"].contains(&answer.trim().to_lowercase().as_str())
    }

    fn secrets(&self) -> &Secrets {
        &self.secrets
    }
}

//! Lays out styled text in a fixed width.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};
use hookproof_model::Verdict;

/// Longer lines are hard to read, on any terminal.
pub const WIDTH: usize = 100;
const NARROWEST: usize = 50;
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const REMOVED: Style = AnsiColor::Red.on_default();
pub const ADDED: Style = AnsiColor::Green.on_default();

pub fn style_of(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Pass => AnsiColor::Green.on_default(),
        Verdict::Warn => AnsiColor::Yellow.on_default(),
        Verdict::Indeterminate => AnsiColor::Magenta.on_default(),
        Verdict::Fail => AnsiColor::Red.on_default().bold(),
    }
}

/// Five columns wide.
pub fn badge(verdict: Verdict) -> String {
    paint(
        style_of(verdict),
        if verdict == Verdict::Indeterminate { "INDET".into() } else { format!("{verdict:5}") },
    )
}

pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

pub fn width(text: &str) -> usize {
    textwrap::core::display_width(text)
}

/// Flags and paths are copied from the text, so only spaces break a line.
pub fn wrapping<'a>() -> textwrap::Options<'a> {
    textwrap::Options::new(WIDTH)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit)
}

pub struct Page {
    pub text: String,
    pub width: usize,
}

impl Page {
    pub fn new(width: usize) -> Self {
        Self { text: String::new(), width: width.clamp(NARROWEST, WIDTH) }
    }

    pub fn line(&mut self, line: &str) {
        self.text.extend([line.trim_end(), "\n"]);
    }

    /// Starts a new section.
    pub fn gap(&mut self) {
        self.line("");
    }

    /// Wraps `text`, which starts at column `indent` and goes on at `hang`.
    pub fn wrapped(&mut self, indent: usize, hang: usize, text: &str) {
        let (first, rest) = (" ".repeat(indent), " ".repeat(hang));
        for (index, paragraph) in text.lines().enumerate() {
            // A row of two columns goes on below its second.
            let column = paragraph
                .split_once("  ")
                .filter(|_| index > 0)
                .map(|(_, second)| width(paragraph) - width(second.trim_start()));
            let below =
                " ".repeat(hang + column.filter(|column| hang + column < self.width / 2).unwrap_or(0));
            let options = wrapping()
                .width(self.width)
                .initial_indent(if index == 0 { &first } else { &rest })
                .subsequent_indent(&below);
            for line in &textwrap::wrap(paragraph, options) {
                self.line(line);
            }
        }
    }
}

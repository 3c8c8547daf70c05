//! A marked line of the user's file, as a compiler shows it.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use hookproof_model::Excerpt;
use hookproof_model::text::printable;
use textwrap::core::display_width;

/// The most by which a report indents an excerpt.
const INDENT: usize = 6;

/// Holds ANSI styles. `correction` is what should stand in place of the mark.
pub fn excerpt(excerpt: &Excerpt, correction: Option<&str>, width: usize) -> String {
    let part = |range: std::ops::Range<usize>| {
        printable(&excerpt.text.get(range).unwrap_or_default().replace('\t', " ")).into_owned()
    };
    let Excerpt { mark, text, .. } = excerpt;
    // The renderer works out the column itself, so the part of a long line that was cut is put back as spaces.
    let before = part(0..mark.start);
    let before = " ".repeat(excerpt.column.saturating_sub(1 + before.chars().count()).min(1 << 24)) + &before;
    let (marked, after) = (part(mark.clone()), part(mark.end..text.len()));
    let span = before.len()..before.len() + marked.len();
    let line = before + &marked + &after;
    let render = |label: Option<&str>| {
        let snippet =
            Snippet::source(&line).path(printable(&excerpt.path).into_owned()).line_start(excerpt.line);
        let marked = snippet.annotation(AnnotationKind::Primary.span(span.clone()).label(label));
        Renderer::styled()
            .term_width(width - INDENT)
            .render(&[Group::with_level(Level::ERROR).element(marked)])
    };
    let label = correction.map(|correction| format!("write {}", printable(correction)));
    let labelled = render(label.as_deref());
    match label {
        Some(label) if labelled.lines().any(|line| display_width(line) > width - INDENT) => {
            format!("{}\n  {label}", render(None))
        }
        _ => labelled,
    }
}

//! A marked line of the user's file, as a compiler shows it.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::model::Excerpt;
use crate::model::text::printable;

/// Holds ANSI styles. `correction` is what should stand in place of the mark.
pub fn excerpt(excerpt: &Excerpt, correction: Option<&str>) -> String {
    let part = |range: std::ops::Range<usize>| {
        printable(&excerpt.text.get(range).unwrap_or_default().replace('\t', "  ")).into_owned()
    };
    let Excerpt { mark, text, .. } = excerpt;
    let (before, marked, after) = (part(0..mark.start), part(mark.clone()), part(mark.end..text.len()));
    let label = correction.map(|correction| format!("write {}", printable(correction)));
    let annotation = AnnotationKind::Primary.span(before.len()..before.len() + marked.len()).label(label);
    let group = Group::with_level(Level::ERROR)
        .element(Origin::path(printable(&excerpt.path)).line(excerpt.line).char_column(excerpt.column))
        .element(Snippet::source(before + &marked + &after).line_start(excerpt.line).annotation(annotation));
    Renderer::styled().term_width(super::WIDTH - 6).render(&[group])
}

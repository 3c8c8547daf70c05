//! Parses one module and visits it. Both recurse with no limit of their own, on chains such as
//! `a => a => ...` too, so they get a stack on which every token may be one more level.

use std::path::Path;

use super::badges::UNKNOWN;
use super::visitor::{self, Module, Receivers};

const DEEPEST_BRACKETS: usize = 2000;
const MOST_TOKENS: usize = 1_000_000;
/// A `(` is the dearest, at 2.5 KiB in a debug build. Only what is touched takes memory.
const STACK_PER_TOKEN: usize = 4 << 10;

/// The error says why the module cannot be read.
pub fn module(path: &Path, text: &str, receivers: &Receivers) -> Result<Module, String> {
    let tokens = tokens_at_most(text);
    if tokens > MOST_TOKENS || bracket_depth(text) > DEEPEST_BRACKETS {
        return Err("it is too large or nested too deeply to be read".into());
    }
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size((1 << 20) + tokens * STACK_PER_TOKEN);
        let reading = thread.spawn_scoped(scope, || read(path, text, receivers)).ok();
        reading.and_then(|reading| reading.join().ok()).ok_or("it is too involved to be read".into())
    })
}

fn read(path: &Path, text: &str, receivers: &Receivers) -> Module {
    let allocator = oxc_allocator::Allocator::default();
    let kind = oxc_span::SourceType::from_path(path).unwrap_or_default().with_module(true);
    let kind = kind.with_jsx(kind.is_jsx() || kind.is_javascript());
    let parsed = oxc_parser::Parser::new(&allocator, text, kind).parse();
    let mut module = visitor::scan(&parsed.program, receivers);
    if let Some(error) = parsed.diagnostics.first() {
        module.uses.push((UNKNOWN, format!("it does not parse: {error}"), 0));
    }
    module
}

/// Words and signs, those in comments and strings too.
fn tokens_at_most(text: &str) -> usize {
    let words = text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
    words.count() + text.bytes().filter(u8::is_ascii_punctuation).count()
}

fn bracket_depth(text: &str) -> usize {
    let depths = text.bytes().scan(0_usize, |depth, byte| {
        let step = isize::from(b"([{".contains(&byte)) - isize::from(b")]}".contains(&byte));
        *depth = depth.saturating_add_signed(step);
        Some(*depth)
    });
    depths.max().unwrap_or_default()
}

//! One of the user's files: its text, its JSON, and where in it each value stands.

use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use hookproof_model::{Excerpt, Limit, Limits, UserError};
use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use serde_json::Value;

use super::redact::redacted;
use super::spans::{Spans, collect_spans};
use super::yaml;

/// How many bytes of a long line are shown on each side of a mark.
const CONTEXT: usize = 60;

#[derive(Debug)]
pub struct Source {
    pub path: PathBuf,
    text: String,
    pub was_utf8: bool,
    /// Only errors need these, so they are found on demand.
    spans: OnceLock<Spans>,
    redacted_text: OnceLock<String>,
    line_ends: OnceLock<Vec<usize>>,
}

/// A path as the user knows it: relative to the working directory if it lies below that.
pub fn shown(path: &Path) -> String {
    let cwd = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(cwd).unwrap_or(path).display().to_string()
}

#[derive(Debug)]
pub struct Text {
    pub content: String,
    pub was_utf8: bool,
}

/// Reads UTF-8, or what a byte order mark names.
pub fn read_text(path: &Path, limits: &Limits, limit: Limit) -> Result<Text, UserError> {
    let refuse =
        |why: String, help: &str| UserError::new(format!("cannot read {}: {why}", path.display()), help);
    let mut bytes = Vec::new();
    let most = limits.bytes(limit);
    std::fs::File::open(path)
        .and_then(|file| file.take(most as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| refuse(error.to_string(), "check the path"))?;
    if bytes.len() > most {
        return Err(refuse(
            format!("it is over {}", limits.describe(limit)),
            "check that this is the right file",
        ));
    }
    let (encoding, start) = encoding_rs::Encoding::for_bom(&bytes).unwrap_or((encoding_rs::UTF_8, 0));
    let (text, malformed) = encoding.decode_without_bom_handling(&bytes[start..]);
    let text = Text { content: text.into_owned(), was_utf8: encoding == encoding_rs::UTF_8 };
    if malformed || text.content.contains('\0') {
        let at = text.content.find(['\u{fffd}', '\0']).unwrap_or_default();
        let end = text.content.ceil_char_boundary(at + 1);
        let cause = format!("this is not valid {}", encoding.name());
        return Err(Source::new(path, text).error(at..end, cause, "save the file as UTF-8".into()));
    }
    Ok(text)
}

impl Source {
    fn new(path: &Path, text: Text) -> Self {
        Self {
            path: path.to_owned(),
            text: text.content,
            was_utf8: text.was_utf8,
            spans: OnceLock::new(),
            redacted_text: OnceLock::new(),
            line_ends: OnceLock::new(),
        }
    }

    /// Reads JSON that may have comments and trailing commas.
    pub fn read_json(path: &Path, limits: &Limits) -> Result<(Self, Value), UserError> {
        Self::parse_json(path, read_text(path, limits, Limit::ConfigMiB)?, limits)
    }

    pub fn parse_json(path: &Path, text: Text, limits: &Limits) -> Result<(Self, Value), UserError> {
        let source = Self::new(path, text);
        let too_deep = |at: usize| {
            let cause = format!("the nesting is over {}", limits.describe(Limit::JsonDepth));
            source.error(at..at + 1, cause, "check that this is the right file".into())
        };
        let value = match source.syntax_tree() {
            Ok(Some(tree)) => match first_deeper_than(&tree, limits.count(Limit::JsonDepth)) {
                Some(at) => return Err(too_deep(at)),
                None => Value::from(tree),
            },
            Ok(None) => {
                return Err(source.error(
                    0..0,
                    "the file is empty".into(),
                    "it must hold a JSON object".into(),
                ));
            }
            Err(error) if error.kind().to_string().contains("nesting") => {
                return Err(too_deep(error.range().start));
            }
            Err(error) => {
                let at = error.range().start..error.range().end;
                let help = syntax_help(source.text.get(at.start..).unwrap_or_default());
                return Err(source.error(
                    at,
                    format!("this is not JSON: {}", error.kind().to_string().to_lowercase()),
                    help.into(),
                ));
            }
        };
        Ok((source, value))
    }

    /// Reads the `hooks` of a Markdown file's frontmatter.
    pub fn parse_frontmatter(path: &Path, text: Text) -> Result<(Self, Value), UserError> {
        let source = Self::new(path, text);
        let parsed = super::frontmatter::hooks_in(&source.text);
        source.with_yaml(parsed, "correct the frontmatter")
    }

    /// Reads YAML, or JSON if the file is named so.
    pub fn read_yaml(path: &Path, limits: &Limits) -> Result<(Self, Value), UserError> {
        if path
            .extension()
            .is_some_and(|ending| ["json", "jsonc"].iter().any(|json| ending.eq_ignore_ascii_case(json)))
        {
            return Self::read_json(path, limits)
                .and_then(|(source, document)| source.refuse_duplicate_keys().map(|()| (source, document)));
        }
        let source = Self::new(path, read_text(path, limits, Limit::ConfigMiB)?);
        let parsed = yaml::parse(&source.text, true);
        source.with_yaml(
            parsed,
            "write one document with each key once, indent with spaces, and put quotes around a text that holds `: `, ` #` or a bracket",
        )
    }

    fn with_yaml(self, parsed: yaml::Parsed, help: &str) -> Result<(Self, Value), UserError> {
        let (document, spans) =
            parsed.map_err(|(at, why)| self.error(at, format!("this is not YAML: {why}"), help.into()))?;
        Ok((Self { spans: spans.into(), ..self }, document))
    }

    /// Stands for a file that could not be read.
    pub fn empty(path: &Path) -> Self {
        Self::new(path, Text { content: String::new(), was_utf8: true })
    }

    fn syntax_tree(&self) -> Result<Option<ast::Value<'_>>, jsonc_parser::errors::ParseError> {
        let options = jsonc_parser::ParseOptions {
            allow_comments: true,
            allow_trailing_commas: true,
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            allow_non_finite_numbers: false,
            allow_extended_string_escapes: false,
        };
        jsonc_parser::parse_to_ast(&self.text, &jsonc_parser::CollectOptions::default(), &options)
            .map(|parsed| parsed.value)
    }

    /// A key that appears twice in one object would silently lose its first value.
    pub fn refuse_duplicate_keys(&self) -> Result<(), UserError> {
        match self.syntax_tree().ok().flatten().as_ref().and_then(duplicate_key) {
            Some(key) => {
                let cause = format!("the key `{}` appears twice in this object", key.as_str());
                Err(self.error(key.start()..key.end(), cause, "merge the two, or remove one".into()))
            }
            None => Ok(()),
        }
    }

    fn spans(&self) -> &Spans {
        self.spans.get_or_init(|| {
            let mut spans = Spans::default();
            if let Ok(Some(tree)) = self.syntax_tree() {
                collect_spans(&tree, String::new(), &mut spans);
            }
            spans
        })
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    pub(super) fn span(&self, pointer: &str, is_key: bool) -> Option<Range<usize>> {
        if is_key { &self.spans().keys } else { &self.spans().values }.get(pointer).cloned()
    }

    pub fn has(&self, pointer: &str) -> bool {
        self.span(pointer, false).is_some()
    }

    /// Of the value at `pointer`, or of the nearest one around it.
    fn span_of(&self, mut pointer: &str) -> Range<usize> {
        loop {
            match (self.spans().values.get(pointer), pointer.rsplit_once('/')) {
                (Some(span), _) => return span.clone(),
                (None, Some((parent, _))) => pointer = parent,
                (None, None) => return 0..0,
            }
        }
    }

    pub fn value_at(&self, pointer: &str) -> Excerpt {
        self.excerpt(self.span_of(pointer))
    }

    /// Far cheaper than an excerpt, for which the file's credentials have to be found.
    pub fn line_of(&self, pointer: &str) -> usize {
        self.line_at(self.span_of(pointer).start)
    }

    fn line_at(&self, offset: usize) -> usize {
        let ends = self.line_ends.get_or_init(|| {
            let breaks = self.text.match_indices(['\n', '\r']).map(|(at, _)| at);
            breaks.filter(|at| !self.text[*at..].starts_with("\r\n")).collect()
        });
        1 + ends.partition_point(|end| *end < offset)
    }

    pub fn key_at(&self, pointer: &str) -> Excerpt {
        self.spans()
            .keys
            .get(pointer)
            .map_or_else(|| self.value_at(pointer), |span| self.excerpt(span.clone()))
    }

    /// Marks the first comment or trailing comma, for a file that another program must read too.
    pub fn not_strict_json(&self) -> Option<Excerpt> {
        let error = serde_json::from_str::<serde::de::IgnoredAny>(&self.text).err()?;
        let start: usize =
            self.text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        Some(self.excerpt(start + error.column().saturating_sub(1)..start + error.column()))
    }

    pub fn error_at(&self, pointer: &str, cause: String, help: String) -> UserError {
        UserError::new(cause, help).at(self.value_at(pointer))
    }

    fn error(&self, span: Range<usize>, cause: String, help: String) -> UserError {
        UserError::new(cause, help).at(self.excerpt(span))
    }

    fn excerpt(&self, span: Range<usize>) -> Excerpt {
        let text = self.redacted_text.get_or_init(|| redacted(&self.text));
        let start = self.text.floor_char_boundary(span.start);
        let line_start = text[..start].rfind(['\n', '\r']).map_or(0, |at| at + 1);
        let line_end = text[start..].find(['\n', '\r']).map_or(text.len(), |at| start + at);
        let end = text.floor_char_boundary(span.end.clamp(start, line_end).min(start + CONTEXT));
        let from = text.floor_char_boundary(start.saturating_sub(CONTEXT).max(line_start));
        let to = text.floor_char_boundary((end + CONTEXT).min(line_end));
        Excerpt {
            path: shown(&self.path),
            line: self.line_at(start),
            column: 1 + self.text[line_start..start].chars().count(),
            text: text[from..to].into(),
            mark: start - from..end - from,
        }
    }
}

fn syntax_help(rest: &str) -> &'static str {
    match rest.chars().next() {
        Some('\\') => "in JSON a backslash is written twice, as in \"C:\\\\notes\"",
        Some('“' | '”' | '„' | '‘' | '’' | '\'') => "use straight double quotes",
        _ => "look for a missing or extra comma, colon, quote or bracket here or just before",
    }
}

fn children<'a>(tree: &'a ast::Value<'a>) -> Vec<&'a ast::Value<'a>> {
    match tree {
        ast::Value::Object(object) => object.properties.iter().map(|property| &property.value).collect(),
        ast::Value::Array(array) => array.elements.iter().collect(),
        _ => Vec::new(),
    }
}

fn first_deeper_than(tree: &ast::Value, depth: usize) -> Option<usize> {
    match tree {
        ast::Value::Object(_) | ast::Value::Array(_) if depth == 0 => Some(tree.start()),
        _ => children(tree).into_iter().find_map(|child| first_deeper_than(child, depth - 1)),
    }
}

fn duplicate_key<'a>(tree: &'a ast::Value<'a>) -> Option<&'a ast::ObjectPropName<'a>> {
    let mut seen = std::collections::HashSet::new();
    let keys =
        tree.as_object().into_iter().flat_map(|object| &object.properties).map(|property| &property.name);
    // `"//"` is how people write comments in strict JSON.
    let mut twice = keys.filter(|key| key.as_str() != "//" && !seen.insert(key.as_str()));
    twice.next().or_else(|| children(tree).into_iter().find_map(duplicate_key))
}

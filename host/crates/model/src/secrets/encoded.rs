//! Secrets in Base64 and in percent-encoding.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

/// A shorter run of Base64 holds no token of a known shape, and a longer one is a file.
const RUNS: Range<usize> = 24..16 << 10;

/// What an encoded text holds where it holds `value`, for each of the three places in a group at which that may start.
pub fn in_base64(value: &str) -> Vec<String> {
    let at_offset = |offset: usize| {
        let encoded = STANDARD_NO_PAD.encode([&[0; 2][..offset], value.as_bytes()].concat());
        // The characters at both ends also depend on the bytes around the value.
        encoded[(8 * offset).div_ceil(6)..8 * (offset + value.len()) / 6].to_owned()
    };
    let forms = (0..3).filter(|_| value.len() >= 6).map(at_offset);
    forms.flat_map(|form| [form.replace('+', "-").replace('/', "_"), form]).collect()
}

/// A part of a text, as it reads when it is decoded.
pub struct Decoded {
    pub text: String,
    /// For each byte of `text` and for its end, the place in the encoded text.
    places: Vec<usize>,
}

impl Decoded {
    pub fn encoded_span(&self, span: Range<usize>) -> Range<usize> {
        self.places[span.start]..self.places[span.end]
    }
}

fn runs(text: &str, is_inside: impl Fn(u8) -> bool) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    let spans = text.as_bytes().split(move |byte| !is_inside(*byte)).map(move |run| {
        let span = start..start + run.len();
        start = span.end + 1;
        span
    });
    spans.filter(|span| !span.is_empty())
}

pub fn parts_of(text: &str) -> impl Iterator<Item = Decoded> {
    let base64 = runs(text, |byte| byte.is_ascii_alphanumeric() || b"+/-_".contains(&byte));
    let with_escapes = if text.contains('%') { text } else { "" };
    let words = runs(with_escapes, |byte| byte.is_ascii_graphic() && byte != b'"');
    base64
        .filter_map(|run| from_base64(text, run))
        .chain(words.filter_map(|word| from_percent_encoding(text, word)))
}

fn from_base64(text: &str, run: Range<usize>) -> Option<Decoded> {
    if !RUNS.contains(&run.len()) {
        return None;
    }
    let encoded = &text[run.clone()];
    // Ids and paths are as long, and their first bytes already decode to no text.
    let decode = |part: &str| STANDARD_NO_PAD.decode(part.replace('-', "+").replace('_', "/")).ok();
    decode(&encoded[..12]).filter(|start| start.is_ascii())?;
    let bytes = decode(encoded).or_else(|| decode(&encoded[..encoded.len() / 4 * 4]))?;
    let text = String::from_utf8(bytes).ok()?;
    let places = (0..text.len()).map(|at| run.start + 8 * at / 6).chain([run.end]).collect();
    Some(Decoded { text, places })
}

fn from_percent_encoding(text: &str, word: Range<usize>) -> Option<Decoded> {
    let encoded = &text[word.clone()];
    let decoded = percent_encoding::percent_decode_str(encoded).decode_utf8().ok()?;
    if decoded.len() == encoded.len() {
        return None;
    }
    let (mut places, mut at) = (Vec::new(), 0);
    while at < encoded.len() {
        places.push(word.start + at);
        let is_an_escape = matches!(encoded.as_bytes()[at..], [b'%', high, low, ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit());
        at += if is_an_escape { 3 } else { 1 };
    }
    places.push(word.end);
    Some(Decoded { text: decoded.into(), places })
}

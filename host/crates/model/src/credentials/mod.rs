//! Finds credentials in a text, by their shape or by the name that stands before them.

pub mod files;
mod names;
pub mod rotation;
mod shapes;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
pub use names::{is_one, looks_random};

/// Whose text it is.
#[derive(Clone, Copy, PartialEq)]
pub enum Author {
    /// A command line or a file of settings, where `key=…` is most likely a credential.
    User,
    /// A reply or some data, where `key` and `token` mostly name other things.
    Server,
}

/// Looks at a text from the place where one of [`LEADS`] was found.
type Reader = fn(&str, Range<usize>, Author) -> Option<Range<usize>>;

const LEADS: [(&[&str], Reader); 7] = [
    (&["key", "token", "secret", "pass", "pwd", "auth", "cookie", "credential"], after_a_name),
    (&["bearer ", "basic "], after_a_scheme),
    (&["://"], in_a_url),
    (&["mysql ", "mysqldump ", "mysqladmin ", "mariadb "], after_mysql),
    (&["-u ", "--user "], after_a_user),
    (&["hooks.slack.com/", "/api/webhooks/"], in_a_webhook),
    (&["private key-----", "private key block-----"], in_a_private_key),
];

/// The leads, and then the prefixes of [`shapes`].
static SEARCH: LazyLock<(AhoCorasick, Vec<Reader>)> = LazyLock::new(|| {
    let leads = LEADS.iter().flat_map(|(words, reader)| words.iter().map(|word| (*word, *reader)));
    let (words, readers): (Vec<_>, _) =
        leads.chain(shapes::prefixes().map(|prefix| (prefix, shapes::read as Reader))).unzip();
    let mut builder = AhoCorasick::builder();
    builder.ascii_case_insensitive(true).kind(Some(AhoCorasickKind::DFA));
    #[expect(clippy::unwrap_used, reason = "the patterns are constants")]
    (builder.build(words).unwrap(), readers)
});

/// False if [`find`] would find nothing, in the text or in any part of it.
pub fn may_hold_one(text: &str) -> bool {
    SEARCH.0.is_match(text)
}

/// Where each stands, in order. A variable's name in its place, or a path, is none.
pub fn find(text: &str, author: Author) -> Vec<Range<usize>> {
    let (search, readers) = &*SEARCH;
    let mut spans: Vec<Range<usize>> = Vec::new();
    for lead in search.find_overlapping_iter(text) {
        if spans.last().is_some_and(|last| last.contains(&lead.start())) {
            continue;
        }
        spans.extend(readers[lead.pattern()](text, lead.range(), author).filter(|span| !span.is_empty()));
    }
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|later, earlier| {
        let overlaps = later.start < earlier.end;
        earlier.end = if overlaps { earlier.end.max(later.end) } else { earlier.end };
        overlaps
    });
    spans
}

/// The user's text with a star for each of their bytes.
pub fn starred(text: &str) -> String {
    with_stars(text, find(text, Author::User))
}

/// Line ends stay, so that every position in the text does.
pub fn with_stars(text: &str, spans: impl IntoIterator<Item = Range<usize>>) -> String {
    let mut bytes = text.as_bytes().to_vec();
    for span in spans {
        bytes[span].iter_mut().filter(|byte| !b"\r\n".contains(byte)).for_each(|byte| *byte = b'*');
    }
    String::from_utf8_lossy(&bytes).into()
}

/// No name is longer, and no credential but a private key. This keeps a search linear.
const LONGEST_NAME: usize = 80;
const LONGEST_VALUE: usize = 8 << 10;

/// Where the run of bytes that pass the test ends, if it starts at `start` and has at most `longest`.
fn end_of_run(text: &str, start: usize, longest: usize, test: impl Fn(u8) -> bool) -> usize {
    let end = start + text.as_bytes()[start..].iter().take(longest).take_while(|byte| test(**byte)).count();
    text.floor_char_boundary(end)
}

fn is_in_a_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-".contains(&byte)
}

/// A quoted value, or else a word. Also returns whether it was quoted.
fn value_at(text: &str, start: usize) -> (Range<usize>, bool) {
    let opening = start + usize::from(text[start..].starts_with(r#"\""#));
    match text.as_bytes().get(opening) {
        Some(quote @ (b'"' | b'\'')) => {
            let end = end_of_run(text, opening + 1, LONGEST_VALUE, |byte| byte != *quote && byte != b'\n');
            (opening + 1..opening + 1 + text[opening + 1..end].trim_end_matches('\\').len(), true)
        }
        _ => {
            let is_inside = |byte: u8| !byte.is_ascii_whitespace() && !br#""'`\&;,<>"#.contains(&byte);
            let word = &text[start..end_of_run(text, start, LONGEST_VALUE, is_inside)];
            (start..start + word.trim_end_matches([')', ']', '}', '.']).len(), false)
        }
    }
}

/// As in `API_KEY=…`, `"password": "…"`, `--token …` and `["--token", "…"]`.
fn after_a_name(text: &str, lead: Range<usize>, author: Author) -> Option<Range<usize>> {
    let before =
        text.as_bytes()[..lead.start].iter().rev().take(LONGEST_NAME).take_while(|byte| is_in_a_name(**byte));
    let name = lead.start - before.count()..end_of_run(text, lead.end, LONGEST_NAME, is_in_a_name);
    let skip = |start: usize, bytes: &[u8]| end_of_run(text, start, 40, |byte| bytes.contains(&byte));

    let after_quote = skip(name.end, br#"\"'"#);
    let sign = skip(after_quote, b" \t");
    let is_a_flag = text[name.clone()].starts_with("--");
    let start = match text.as_bytes().get(sign)? {
        b'=' | b':' => skip(sign + 1, b" \t"),
        b',' if is_a_flag && after_quote > name.end => skip(sign + 1, b" \t\r\n"),
        _ if is_a_flag && sign > name.end && after_quote == name.end => sign,
        _ => return None,
    };
    let (mut value, is_quoted) = value_at(text, start);
    let schemes = ["bearer ", "basic ", "token "];
    let has_scheme = |scheme: &&str| {
        text.get(value.start..value.start + scheme.len())
            .is_some_and(|word| word.eq_ignore_ascii_case(scheme))
    };
    let scheme = schemes.into_iter().find(has_scheme);
    if let Some(scheme) = scheme {
        value = value_at(text, value.start + scheme.len()).0;
    }
    let (word, rest) = (&text[value.clone()], &text[value.end..]);
    // As in `password: must be long`, and in `password = ask(user)`.
    let goes_on = rest.strip_prefix(' ').is_some_and(|rest| rest.starts_with(char::is_alphabetic));
    let is_prose = text.as_bytes()[sign] == b':' && scheme.is_none() && goes_on && !names::has_variety(word);
    let is_code = word
        .split_once(['(', '['])
        .is_some_and(|(callee, _)| !names::has_variety(callee) || rest.starts_with([')', ']']));
    ((is_quoted || !(is_prose || is_code)) && is_one(&text[name], word, author)).then_some(value)
}

/// As in `mysql -uroot -p…`.
fn after_mysql(text: &str, lead: Range<usize>, author: Author) -> Option<Range<usize>> {
    let line = &text[lead.end..end_of_run(text, lead.end, 300, |byte| !b"\n;|&".contains(&byte))];
    let value = value_at(text, lead.end + line.find(" -p")? + 3).0;
    is_one("password", &text[value.clone()], author).then_some(value)
}

fn after_a_scheme(text: &str, lead: Range<usize>, _: Author) -> Option<Range<usize>> {
    let value = value_at(text, lead.end).0;
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=_-.~".contains(&byte);
    let token = &text[value.clone()];
    (token.len() >= 8 && token.bytes().all(is_base64) && names::has_variety(token)).then_some(value)
}

/// The password in `scheme://user:password@host`. People leave an `@` in it unencoded.
fn in_a_url(text: &str, lead: Range<usize>, _: Author) -> Option<Range<usize>> {
    let end =
        end_of_run(text, lead.end, 600, |byte| !byte.is_ascii_whitespace() && !br#""'\<>"#.contains(&byte));
    let rest = &text[lead.end..end];
    let (user, after_user) = rest.split_once(':').filter(|(user, _)| !user.contains(['/', '@', '[']))?;
    let first_at = after_user.find('@')?;
    // In `host:8080/@scope`, a port and a path come before the `@`.
    let port = after_user[..first_at].split_once(['/', '?']).map(|(port, _)| port);
    if port.is_some_and(|port| port.bytes().all(|byte| byte.is_ascii_digit())) {
        return None;
    }
    let host_end = after_user[first_at..].find(['/', '?', ',']).map_or(after_user.len(), |at| first_at + at);
    let password = &after_user[..after_user[..host_end].rfind('@')?];
    let start = lead.end + user.len() + 1;
    (!names::is_a_stand_in(password)).then_some(start..start + password.len())
}

/// As in `curl -u bob:…`.
fn after_a_user(text: &str, lead: Range<usize>, _: Author) -> Option<Range<usize>> {
    let pair = value_at(text, lead.end).0;
    let (user, password) = text[pair.clone()].split_once(':')?;
    let is_a_group = password.bytes().all(|byte| byte.is_ascii_digit()) || user.contains('$');
    (!is_a_group && password.len() >= 6 && is_one("password", password, Author::User))
        .then_some(pair.end - password.len()..pair.end)
}

/// The last step of the path.
fn in_a_webhook(text: &str, lead: Range<usize>, _: Author) -> Option<Range<usize>> {
    let end = end_of_run(text, lead.end, 300, |byte| is_in_a_name(byte) || byte == b'/');
    let (_, token) = text[lead.end..end].rsplit_once('/')?;
    (token.len() >= 8 && names::has_variety(token)).then_some(end - token.len()..end)
}

/// Its body, even if the text ends before that does.
fn in_a_private_key(text: &str, lead: Range<usize>, _: Author) -> Option<Range<usize>> {
    let header = &text.as_bytes()[lead.start.saturating_sub(24)..lead.start];
    let header = &header[memchr::memmem::rfind(header, b"-----")?..];
    if !header.starts_with(b"-----BEGIN") {
        return None;
    }
    let rest = &text[lead.end..text.floor_char_boundary(lead.end + 2 * LONGEST_VALUE)];
    let is_base64 = |letter: char| letter.is_ascii_alphanumeric() || "+/=\\\r\n".contains(letter);
    let length =
        rest.find("-----END").or_else(|| rest.find(|letter| !is_base64(letter))).unwrap_or(rest.len());
    let body = rest[..length].trim_start_matches("\\n").trim_start();
    let start = lead.end + length - body.len();
    let body = body.trim_end().trim_end_matches("\\n").trim_end_matches('\\');
    (body.len() >= 16 && !names::is_a_stand_in(body)).then_some(start..start + body.len())
}

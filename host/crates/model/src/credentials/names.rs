//! Whether a named value is a credential.

use super::Author;
use crate::text::words_of;

/// What stands before `key` or `token` in the name of a credential.
const SECRET_KINDS: &str = "api access secret private refresh auth oauth bearer bot session signing encryption master \
    license service admin personal";
/// What stands before them in the name of something else.
const OTHER_KINDS: &str = "page next prev previous continuation cursor pagination progress sync resume idempotency sort \
    cache primary foreign partition public max min stop start end eos bos pad";
/// The defaults of published images, and what manuals write. Masking one would hide an ordinary word.
const STAND_INS: &str = "password passwd secret token string text true false null none undefined required optional \
    postgres redis mysql root admin guest test example changeme redacted hidden missing invalid incorrect wrong expired unknown \
    unset empty forbidden denied unauthorized include enabled disabled configured accepted provided same-origin";

#[derive(PartialEq)]
enum Hint {
    None,
    /// Such as `key`: only in the user's own settings.
    Key,
    /// Such as `token`: in a reply, only with a random value.
    Token,
    Credential,
    /// Any word may be one.
    Password,
}

fn is_among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|known| known.eq_ignore_ascii_case(word))
}

fn hint_in(name: &str) -> Hint {
    let mut words = words_of(name);
    // Such as `API_KEY_2` and `SECRET_KEY_BASE`.
    while words
        .last()
        .is_some_and(|last| last.parse::<u32>().is_ok() || is_among(last, "base b64 base64 value"))
    {
        words.pop();
    }
    let Some((last, before)) = words.split_last() else { return Hint::None };
    let kind = before.last().map_or("", String::as_str);
    let is_variable = !name.contains(char::is_lowercase) && name.contains('_');
    let is_a_setting = is_variable || name.starts_with("--");
    match last.as_str() {
        _ if ["password", "passwd", "passphrase", "requirepass"].iter().any(|end| last.ends_with(end)) => {
            Hint::Password
        }
        "pass" | "pwd" | "pw" if is_a_setting => Hint::Password,
        "key" | "token" if is_among(kind, OTHER_KINDS) || name.starts_with("GIT_CONFIG_") => Hint::None,
        "key" | "token" if is_among(kind, SECRET_KINDS) || is_a_setting => Hint::Credential,
        "pat" | "jwt" | "auth" | "creds" if is_a_setting => Hint::Credential,
        "authorization" | "cookie" | "credential" | "credentials" => Hint::Credential,
        _ if ["secret", "apikey", "accesskey", "secretkey"].iter().any(|end| last.ends_with(end)) => {
            Hint::Credential
        }
        _ if last.ends_with("token") || last == "auth" => Hint::Token,
        "key" | "pass" => Hint::Key,
        _ => Hint::None,
    }
}

pub fn is_one(name: &str, value: &str, author: Author) -> bool {
    if is_a_stand_in(value) || is_a_place(value) {
        return false;
    }
    let is_varied = value.len() >= 6 && has_variety(value) && !value.contains(' ');
    match hint_in(name) {
        Hint::Password => value.len() >= 4,
        Hint::Credential => is_varied || (value.len() >= 8 && !value.contains(' ')),
        Hint::Token | Hint::Key if author == Author::User => is_varied,
        Hint::Token => looks_random(value),
        Hint::Key | Hint::None => false,
    }
}

/// Whether it is more than a word or a few: it has a digit among its letters, or a capital after its start.
pub(super) fn has_variety(value: &str) -> bool {
    let has = |test: fn(&u8) -> bool| value.bytes().any(|byte| test(&byte));
    let has_inner_capital = value.bytes().skip(1).any(|byte| byte.is_ascii_uppercase());
    (has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic))
        || (has_inner_capital && has(u8::is_ascii_lowercase))
}

/// Whether a generator seems to have made it. Of hex, only a name can tell a token from a commit.
pub fn looks_random(value: &str) -> bool {
    let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let changes = value.as_bytes().windows(2).filter(|pair| class(&pair[0]) != class(&pair[1])).count();
    value.len() >= 16
        && 4 * changes >= value.len()
        && value.contains(|letter: char| letter.is_ascii_digit())
        && value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=_-.~".contains(&byte))
}

/// A variable, a mask or a manual's example in the place of the value.
pub(super) fn is_a_stand_in(value: &str) -> bool {
    let is_a_variable = value.strip_prefix('$').is_some_and(|name| {
        name.starts_with(['{', '(']) || name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    });
    let is_code = ["process.env", "os.environ", "os.getenv", "env.", "self.", "this."]
        .iter()
        .any(|start| value.starts_with(start));
    is_a_variable
        || is_code
        || value.starts_with(['<', '{', '[', '=', '…'])
        || value.contains("${")
        || value.starts_with("sample")
        || value.bytes().all(|byte| b"*xX.\r\n".contains(&byte))
        || is_among(value, STAND_INS)
}

fn is_a_place(value: &str) -> bool {
    let is_a_path = ["./", "../", "~/"].iter().any(|start| value.starts_with(start))
        || (value.starts_with('/') && !looks_random(value));
    is_a_path || value.contains("://") || value.starts_with("--")
}

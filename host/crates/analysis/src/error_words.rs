//! The words in which servers say that a call has not worked.

use hookproof_model::text::words_of;

/// In a longer text, "not found" or "denied" may be about anything.
const LONGEST_SENTENCE: usize = 300;

/// "Error" in several languages.
const LABELS: [&str; 16] = [
    "error",
    "exception",
    "fatal",
    "fehler",
    "erreur",
    "errore",
    "erro",
    "fout",
    "fel",
    "błąd",
    "chyba",
    "hata",
    "ошибка",
    "错误",
    "エラー",
    "오류",
];

/// How a short reply starts, with `|` between the alternatives.
const OPENINGS: &str = "invalid|unauthorized|unauthorised|unauthenticated|forbidden|unsupported|malformed|bad request|\
    bad credentials|bad gateway|cannot|can t|could not|couldn t|missing required|missing api|missing parameter|missing argument|\
    no api key|not allowed|not implemented|not logged in|please provide|please set|please configure|please log in|sorry|\
    something went wrong|an error occurred|internal server error|too many requests|ungültig|ungültige|ungültiger|ungültiges|\
    konnte nicht|kann nicht|impossible de|échec|no se pudo|no se puede|não foi possível|impossibile|не удалось";

/// What it may say anywhere in its only line.
const PHRASES: &str = "access denied|permission denied|not authorized|not authenticated|authentication failed|\
    authentication required|connection failed|connection refused|request failed|operation failed|query failed|failed to|\
    failed with|timed out|rate limit exceeded|quota exceeded|service unavailable|is required|are required|is not set|\
    not configured|not initialized|not connected|is invalid|is not valid|out of range|out of bounds|token expired|\
    fehlgeschlagen|nicht erreichbar|zugriff verweigert|nicht autorisiert|a échoué|accès refusé|acceso denegado";

/// Languages that are written without spaces.
const FRAGMENTS: [&str; 6] = ["失败", "无效", "无法", "失敗", "無効", "できません"];

const MISSES: &str = "not found|not be found|not exist|doesn t exist|no such|nicht gefunden|existiert nicht|introuvable|\
    no encontrado";

/// The words of a text, each between spaces.
fn spaced(text: &str) -> String {
    format!(" {} ", words_of(text).join(" "))
}

fn holds_any(spaced: &str, alternatives: &str) -> bool {
    alternatives.split('|').any(|phrase| spaced.contains(phrase) && spaced.contains(&format!(" {phrase} ")))
}

fn opens_with_any(spaced: &str, alternatives: &str) -> bool {
    let opens_with =
        |opening| spaced.trim_start().strip_prefix(opening).is_some_and(|rest| rest.starts_with(' '));
    alternatives.split('|').any(opens_with)
}

pub fn reads_as_an_error(text: &str) -> bool {
    let line = text.trim().lines().next().unwrap_or_default();
    if is_labelled_an_error(line) {
        return true;
    } else if text.len() > LONGEST_SENTENCE {
        return false;
    }
    let words = spaced(line);
    let is_alone = line.len() == text.trim().len();
    opens_with_any(&words, OPENINGS)
        || is_a_status_line(line)
        || (is_alone
            && (holds_any(&words, PHRASES) || FRAGMENTS.iter().any(|fragment| line.contains(fragment))))
}

fn is_labelled_an_error(line: &str) -> bool {
    let label = line.split_once([':', '：']).map(|(label, _)| label);
    let words = words_of(label.unwrap_or(line));
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["no" | "last" | "kein", ..] => false,
        ["failed" | "unable", "to", ..] | ["unknown", "tool", ..] | ["failed"] => true,
        [word] | [_, word] if LABELS.contains(&word) => true,
        [word, ..] | [_, _, word] if LABELS.contains(&word) => label.is_some(),
        ["traceback", ..] => label.is_some(),
        _ => false,
    }
}

/// Such as "401 Unauthorized" or "HTTP 503".
fn is_a_status_line(line: &str) -> bool {
    let words = words_of(line);
    let is_http = words.first().is_some_and(|word| word == "http");
    let is_a_failure = |word: &String| word.parse().is_ok_and(|code: u16| (400..600).contains(&code));
    let reasons = "bad|unauthorized|payment|forbidden|not|method|conflict|gone|unprocessable|too|internal|service|gateway|client|server";
    match words.as_slice() {
        _ if is_http => words.iter().take(4).any(is_a_failure),
        [code, reason, ..] => is_a_failure(code) && reasons.split('|').any(|known| known == reason),
        _ => false,
    }
}

/// Whether it says that there is no such thing.
pub fn reports_a_miss(text: &str) -> bool {
    text.len() <= LONGEST_SENTENCE && holds_any(&spaced(text), MISSES)
}

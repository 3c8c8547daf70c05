//! Finds the credentials that people write into a command line or a URL.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

const NAMES: &str = "key|apikey|token|secret|password|passwd|pass|authorization|cookie|credentials";

/// Stricter than `Secrets::is_telling`, for names that nobody chose to hand to hookproof, such as `PWD`.
pub fn is_named_as_one(name: &str) -> bool {
    name.rsplit(['_', '-'])
        .next()
        .is_some_and(|last| NAMES.split('|').any(|word| last.eq_ignore_ascii_case(word)))
}

/// Where each stands. A variable's name in its place, or a path, is none.
pub fn find(text: &str) -> Vec<Range<usize>> {
    #[expect(clippy::unwrap_used, reason = "the pattern is a constant")]
    static CREDENTIAL: LazyLock<Regex> = LazyLock::new(|| {
        let leads = [
            r"\b(?:bearer|basic) +",
            &format!(r"(?:\b|_)(?:{NAMES})(?:=|: +(?:(?:bearer|basic|token) +)?)"),
            &format!(r"--(?:[a-z]+-)*(?:{NAMES}) +"),
            r#"(?:-u|--user) +\\?["']?[\w.@-]+:"#,
            r"://[\w.%-]+:",
            r"\b(?:gh[pousr]_|github_pat_|glpat-|sk-|xox[a-z]-|akia)",
            r"/(?:services|webhooks)/(?:\w+/)+",
        ];
        Regex::new(&format!(r#"(?i)(?:{})\\?["']?([\w+%-][\w+/=.~%-]{{5,}})"#, leads.join("|"))).unwrap()
    });
    // After `://host:` comes a port, unless an `@` follows.
    let is_no_port = |found: &regex::Captures| {
        !found[0].starts_with("://") || text[found.get_match().end()..].starts_with('@')
    };
    let values = CREDENTIAL.captures_iter(text).filter(is_no_port).filter_map(|found| found.get(1));
    let is_no_word = |value: &regex::Match| {
        !value.as_str().bytes().all(|byte| byte.is_ascii_lowercase() || b"_-./".contains(&byte))
    };
    values.filter(is_no_word).map(|value| value.range()).collect()
}

/// The text with a star for each of their bytes.
pub fn starred(text: &str) -> String {
    let mut result = text.to_owned();
    find(text).into_iter().for_each(|span| result.replace_range(span.clone(), &"*".repeat(span.len())));
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_forms_are_found() {
        for line in [
            "curl -H 'Authorization: Bearer Zk3mP9qL'",
            "curl -H \"X-Api-Key: Zk3mP9qL\"",
            "notify --api-token Zk3mP9qL",
            "curl -u bob:Zk3mP9qL",
            "API_KEY=Zk3mP9qL ./guard.sh",
            "psql postgres://bob:Zk3mP9qL@db/notes",
            "https://hooks.slack.com/services/T01/B02/Zk3mP9qL",
        ] {
            assert_eq!(starred(line), line.replace("Zk3mP9qL", "********"));
        }
    }

    #[test]
    fn variables_paths_and_words_are_left_alone() {
        for line in [
            "TOKEN=$GH_TOKEN x",
            "x --key ./id_rsa",
            "echo basic checks",
            "sort --key=name",
            "http://localhost:8080/a",
        ] {
            assert_eq!(starred(line), line);
        }
        assert!(
            is_named_as_one("GH_TOKEN") && !is_named_as_one("PWD") && !is_named_as_one("GIT_AUTHOR_NAME")
        );
    }
}

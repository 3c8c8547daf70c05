//! Finds a guest's own message in what its runtime printed as it died.

use regex::Regex;

/// Python's traceback, a JavaScript exception with its stack, or Go's panic, and nothing else of stderr.
pub fn words_in(stderr: &str) -> Option<String> {
    let lines: Vec<&str> = stderr.lines().collect();
    if let Some(start) = lines.iter().rposition(|line| line.starts_with("Traceback")) {
        let frames = lines[start + 1..].iter().take_while(|line| line.starts_with(' ')).count();
        return Some(lines[start..lines.len().min(start + frames + 2)].join("\n"));
    }
    let is_an_error =
        |line: &&&str| line.contains("Error") || line.starts_with("Exception") || line.starts_with("panic: ");
    let unfit = || {
        is_of_the_bindings(stderr)
            .then(|| "it returned or threw a value that does not have the type in the WIT. Check its fields, and throw only an error or a `failure`".into())
    };
    javascript_exception(stderr)
        .or_else(unfit)
        .or_else(|| lines.iter().rfind(is_an_error).map(|line| line.trim().into()))
}

/// The bindings of Python and JavaScript are in Rust, and panic on a value that they cannot hand over.
pub fn is_of_the_bindings(stderr: &str) -> bool {
    stderr.contains("panicked at") && !stderr.contains("Traceback") && javascript_exception(stderr).is_none()
}

/// QuickJS's bindings print it in Rust's debug form.
fn javascript_exception(stderr: &str) -> Option<String> {
    let form =
        Regex::new(r#"Exception \{ message: (?:Some\((".*?")\)|None), stack: (?:Some\((".*")\)|None) \}"#)
            .ok()?;
    let parts = form.captures(stderr)?;
    let texts =
        parts.iter().skip(1).flatten().map(|quoted| {
            serde_json::from_str(quoted.as_str()).unwrap_or_else(|_| quoted.as_str().to_owned())
        });
    Some(Vec::from_iter(texts).join("\n").trim_end().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    const PANIC: &str = "thread '<unnamed>' (1) panicked at src/lib.rs:1:1:\n";

    #[test]
    fn a_javascript_exception_is_its_message_and_its_stack() {
        let printed =
            r#"Exception { message: Some("no \"id\""), stack: Some("    at take (/index.js:3:62)\n") })"#;
        assert_eq!(
            words_in(&format!("{PANIC}{printed}")).unwrap(),
            "no \"id\"\n    at take (/index.js:3:62)"
        );
    }

    #[test]
    fn the_debug_text_of_the_bindings_is_not_shown() {
        let words =
            words_in(&format!("{PANIC}invalid variant: Error(FromJs {{ from: \"string\" }})")).unwrap();
        assert!(words.contains("type in the WIT") && !words.contains("FromJs"), "{words}");
    }
}

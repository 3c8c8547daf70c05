//! The HTML page: self-contained, and whole in a real browser.

use regex::Regex;

use super::*;

for_both_commands!(the_page_refers_to_nothing_outside);

/// Each start tag's name, and its attributes as they are written.
fn tags(page: &str) -> Vec<(&str, Vec<(&str, &str)>)> {
    let tag = Regex::new(r#"<([a-zA-Z][^\s/>]*)((?:"[^"]*"|[^">])*)>"#).unwrap();
    let attribute = Regex::new(r#"([^\s="]+)(="[^"]*"|)"#).unwrap();
    let mut tags = Vec::new();
    for (_, [name, rest]) in tag.captures_iter(page).map(|found| found.extract()) {
        let pairs = attribute.captures_iter(rest).map(|found| found.extract().1);
        tags.push((name, pairs.map(|[key, value]| (key, value.trim_matches(['=', '"']))).collect()));
    }
    tags
}

#[track_caller]
pub fn assert_nothing_planted(page: &str) {
    assert!(page.contains("&lt;planted") || page.contains("&#60;planted"), "the text is not shown in {page}");
    for (name, attributes) in tags(page) {
        let has_handler = attributes.iter().any(|(attribute, _)| attribute.starts_with("on"));
        assert!(name != "planted" && !has_handler, "<{name}> with {attributes:?}");
    }
}

fn the_page_refers_to_nothing_outside(kind: Kind) {
    let page = Project::of(kind, &hostile_tools()).audit_as("html", &[]);
    page.says("default-src 'none'").says("prefers-color-scheme").never_says("url(").never_says("@import");
    for (name, attributes) in tags(&page.stdout) {
        assert!(!["script", "iframe", "object", "embed", "base", "form"].contains(&name), "<{name}>");
        for (attribute, value) in attributes {
            let is_reference = attribute.contains("href") || attribute.contains("src");
            assert!(
                !is_reference || value.starts_with('#') || value.starts_with("data:"),
                "{attribute}={value}"
            );
        }
    }
}

#[test]
#[ignore = "needs Chromium"]
fn a_browser_shows_the_table_the_chart_and_the_diffs() {
    let [name, value, error] = hostile_tools();
    let project = Project::of(Check, &[name, value, error, counting("count")]);
    let page = project.scratch.write("report.html", project.audit_as("html", &[]).stdout);

    let mut chromium = project.scratch.command("chromium");
    chromium.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]);
    chromium.args(["--disable-background-networking", "--disable-component-update"]);
    chromium.arg(format!("--user-data-dir={}", project.scratch.path("profile").display()));
    // Chromium makes a socket in the temporary folder, and a socket's path must be short.
    chromium.env("TMPDIR", std::env::temp_dir());
    #[cfg(unix)]
    if rustix::process::geteuid().is_root() {
        chromium.arg("--no-sandbox");
    }
    let browser = Run::of(chromium.arg("--dump-dom").arg(page));
    browser.exits(0).says("<th>idempotency</th>").says("<del>- 1</del><ins>+ 2</ins>");

    assert_nothing_planted(&browser.stdout);
    let tags = tags(&browser.stdout);
    let count = |wanted: &str, class: &str| {
        let has_class = |attributes: &[(&str, &str)]| {
            class.is_empty()
                || attributes.iter().any(|(name, value)| *name == "class" && value.starts_with(class))
        };
        tags.iter().filter(|(name, attributes)| *name == wanted && has_class(attributes)).count()
    };
    assert_eq!(count("tr", ""), 1 + 4, "a heading, and a row for each tool");
    assert_eq!(count("circle", "call"), 4 * 5, "a dot for each timed call");
    assert_eq!(count("line", "budget"), 4 * 2, "a bar for each budget");
}

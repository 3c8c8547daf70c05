//! `hookproof report`, and that a server's text stays text in every format.

use regex::Regex;

use super::*;

for_both_commands!(
    saved_json_comes_back_unchanged,
    saved_json_gives_what_the_audit_prints,
    every_format_shows_the_evidence,
    hostile_text_stays_text,
);

fn saved_json_comes_back_unchanged(kind: Kind) {
    let nulls = json!({ "json": { "it": null }, "when": [{ "call": 3, "json": { "it": 0.1 } }] });
    let project = Project::of(kind, &[counting("count"), terse("look"), reader("nulls", nulls)]);
    let first = project.audit(&[]);
    let second = project.audit_against(first.report(), &[]);
    for run in [first, second] {
        assert_eq!(project.convert(&run, "json").stdout, run.stdout);
    }
}

fn saved_json_gives_what_the_audit_prints(kind: Kind) {
    // This suite makes no call, so two runs differ only in their date.
    let flags = ["--suite", "dsgvo"];
    let date = Regex::new(r"\d{4}-\d\d-\d\dT[\d:.]+Z").unwrap();
    let project = Project::of(kind, &[terse("look"), steady()]);
    let saved = project.audit(&flags);
    for format in FORMATS {
        let (direct, converted) = (project.audit_as(format, &flags), project.convert(&saved, format));
        assert_eq!(date.replace_all(&direct.stdout, ""), date.replace_all(&converted.stdout, ""), "{format}");
    }
}

fn every_format_shows_the_evidence(kind: Kind) {
    let reply = |mood| json!({ "mood": mood, "systemMessage": "seen" });
    let does = json!({ "json": reply("calm"), "when": [{ "call": 3, "json": reply("cross") }] });
    let project = Project::of(kind, &[reader("moody", does)]);
    let run = project.audit(&[]);
    for format in FORMATS {
        project
            .convert(&run, format)
            .says("moody")
            .says("IDEMP-001")
            .says("/mood")
            .says("calm")
            .says("cross");
    }
}

fn hostile_text_stays_text(kind: Kind) {
    let project = Project::of(kind, &hostile_tools());
    let run = project.audit(&[]);
    finding(run.exits(1), HOSTILE, "IDEMP-001");
    let shown = |format| {
        let converted = project.convert(&run, format);
        converted.says("planted").never_says("\u{1b}").never_says("\u{7}");
        converted.stdout
    };
    shown("json");

    let [human, junit, sarif, markdown, html] = ["human", "junit", "sarif", "markdown", "html"].map(shown);
    for text in [&human, &junit, &sarif, &markdown, &html, &run.stderr] {
        assert!(!text.contains(['\u{202e}', '\u{1b}']), "a control character in {text}");
    }
    assert!(!human.lines().any(|line| line.starts_with("# planted")), "{human}");

    let junit = roxmltree::Document::parse(&junit).unwrap();
    assert!(!junit.descendants().any(|node| node.has_tag_name("planted") || node.has_attribute("onload")));

    let sarif: Value = serde_json::from_str(&sarif).unwrap();
    sarif::assert_valid(&sarif);
    for result in items(&sarif["runs"][0]["results"]) {
        assert!(!result["message"]["text"].as_str().unwrap().contains("]("), "a link in {result}");
    }

    // Nothing inside `<pre>` is Markdown, and only its end tag leads out of it.
    let outside_pre = Regex::new("<pre>[^<]*</pre>").unwrap().replace_all(&markdown, "");
    for markup in ["<planted", "\n# planted", "|planted", "[planted]", "</td>", "</pre>"] {
        assert!(!outside_pre.contains(markup), "{markup} in {markdown}");
    }
    let outside_code = Regex::new("<code>[^<\n]*</code>").unwrap().replace_all(&outside_pre, "");
    assert!(!outside_code.contains("planted.invalid"), "a host name outside code in {markdown}");

    html::assert_nothing_planted(&html);
}

#[test]
fn a_servers_words_become_no_link_and_no_command() {
    let scratch = Scratch::new();
    scratch.configure(
        &Server::of(["::error::x", "https://a.invalid/", "www.a.invalid"].map(counting)),
        json!({}),
    );
    for format in ["human", "json", "junit", "sarif", "markdown", "html"] {
        let run = scratch.run(&["check", "-o", format]);
        assert!(!run.exits(1).stdout.lines().any(|line| line.trim_start().starts_with("::")), "{run}");
        if format == "markdown" {
            run.never_says("https://a").never_says("www.a");
        }
    }
}

#[test]
fn junit_gives_no_name_twice() {
    let scratch = Scratch::new();
    scratch.write(
        "project/.claude/hooks.test.yaml",
        ["a", "a #2", "a"].iter().fold("cases:\n".to_owned(), |file, name| {
            file + &format!("  - {{ name: '{name}', event: Stop, expect: {{ decision: none }} }}\n")
        }),
    );
    let run = scratch.run(&["test", "-o", "junit", "--allow-writes"]);
    run.says(r#"name="a""#).says(r#"name="a #2""#).says(r#"name="a #3""#);
}

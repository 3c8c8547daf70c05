//! A store of a hundred times the usual size, against one of ten times. Each call swaps two versions of it.

use std::io::{Cursor, Write};

use serde_json::{Value, json};

use crate::Result;
use crate::measure::{Comparison, compare};
use crate::project::Project;
use crate::work::sibling;

/// Makes version 0 or 1 of a store with that many entries.
type Content = fn(entries: usize, version: usize) -> Result<Vec<u8>>;

fn project(name: &str, content: Content, entries: usize) -> Result<Project> {
    let project = Project::new()?;
    let other = format!("other-{name}");
    project.write(name, content(entries, 0)?)?;
    project.write(&other, content(entries, 1)?)?;
    let swap = json!([["rename", name, "aside"], ["rename", other, name], ["rename", "aside", other]]);
    let tool = json!({ "name": "save", "inputSchema": { "type": "object" }, "does": { "steps": swap } });
    project.write("script.json", json!({ "tools": [tool] }).to_string())?;
    let server = json!({ "command": sibling("fixture-server")?, "args": [project.path("script.json")] });
    let config = json!({ "server": server, "probes": [{ "name": "save" }] });
    project.write("hook-conformance.config.json", config.to_string())?;
    let report = project.report(&["check"])?;
    if report["toolReports"][0]["suiteResults"][0]["findings"] != json!(["IDEMP-004"]) {
        return Err(format!("the audit did not see the change: {}", report["toolReports"][0]).into());
    }
    Ok(project)
}

fn tenfold(name: &str, content: Content, usual: usize, rounds: usize) -> Result<Comparison> {
    let (base, large) = (project(name, content, usual * 10)?, project(name, content, usual * 100)?);
    compare([base.hookproof(&["check"])?, large.hookproof(&["check"])?], rounds)
}

pub fn text(rounds: usize) -> Result<Comparison> {
    let content: Content = |lines, version| {
        let line = |number| format!("note {number} in version {}\n", ["one", "two"][version]);
        Ok(String::from_iter((0..lines).map(line)).into())
    };
    tenfold("notes.txt", content, 300, rounds)
}

pub fn json_array(rounds: usize) -> Result<Comparison> {
    let content: Content = |entries, version| {
        let note = |id| json!({ "id": id, "title": format!("note {id}"), "tags": ["a", "b"] });
        Ok(Value::from_iter((0..entries + version).rev().map(note)).to_string().into())
    };
    tenfold("notes.json", content, 1500, rounds)
}

pub fn workbook(rounds: usize) -> Result<Comparison> {
    let content: Content = |rows, version| {
        let row = |number| format!(r#"<row r="{number}"><c r="A{number}"><v>{number}</v></c></row>"#);
        let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
        archive.start_file("xl/worksheets/sheet1.xml", zip::write::SimpleFileOptions::default())?;
        archive.write_all(String::from_iter((0..rows + version).map(row)).as_bytes())?;
        Ok(archive.finish()?.into_inner())
    };
    tenfold("book.xlsx", content, 9500, rounds)
}

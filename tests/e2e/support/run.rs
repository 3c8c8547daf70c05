//! A finished run, and what tests assert of it. A failed assertion shows the run's output.

use std::cell::OnceCell;
use std::fmt;
use std::process::Command;

use serde_json::{Value, json};

use super::Running;

pub struct Run {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    report: OnceCell<Value>,
}

impl Run {
    pub(super) fn new(code: Option<i32>, stdout: String, stderr: String) -> Self {
        Self { code, stdout, stderr, report: OnceCell::new() }
    }

    #[track_caller]
    pub fn of(command: &mut Command) -> Self {
        Running::start(command).finish()
    }

    /// Stdout, as JSON.
    pub fn report(&self) -> &Value {
        let parse = || serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON report{self}"));
        self.report.get_or_init(parse)
    }

    pub fn tool_names(&self) -> Vec<&str> {
        items(&self.report()["toolReports"]).filter_map(|tool| tool["tool"].as_str()).collect()
    }

    #[track_caller]
    pub fn tool(&self, name: &str) -> &Value {
        let found = items(&self.report()["toolReports"]).find(|tool| tool["tool"] == name);
        found.unwrap_or_else(|| panic!("no report on {name}{self}"))
    }

    #[track_caller]
    pub fn suite(&self, tool: &str, suite: &str) -> &Value {
        let found = items(&self.tool(tool)["suiteResults"]).find(|result| result["suite"] == suite);
        found.unwrap_or_else(|| panic!("{suite} did not judge {tool}{self}"))
    }

    /// The first piece of evidence for a code.
    #[track_caller]
    pub fn evidence(&self, tool: &str, code: &str) -> &Value {
        let mut all = items(&self.tool(tool)["suiteResults"]).flat_map(|result| items(&result["evidence"]));
        all.find(|evidence| evidence["code"] == code).unwrap_or_else(|| panic!("no {code} for {tool}{self}"))
    }

    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert!(self.code == Some(code), "expected exit code {code}{self}");
        self
    }

    /// Asserts a suite's verdict and all of its codes, in any order.
    #[track_caller]
    pub fn finds(&self, tool: &str, suite: &str, verdict: &str, codes: &[&str]) -> &Self {
        let result = self.suite(tool, suite);
        let found = &result["findings"];
        let same_codes =
            items(found).count() == codes.len() && codes.iter().all(|code| items(found).any(|it| it == code));
        assert!(
            result["verdict"] == verdict && same_codes,
            "expected {verdict} {} for {tool}, got {result}\nstate: {}\nstderr: {}",
            json!(codes),
            self.tool(tool)["state"],
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn passes(&self, tool: &str, suite: &str) -> &Self {
        self.finds(tool, suite, "PASS", &[])
    }

    /// Asserts that the text is on stdout or stderr, wherever its lines were wrapped.
    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(self.holds(text), "expected `{text}` in the output{self}");
        self
    }

    #[track_caller]
    pub fn never_says(&self, text: &str) -> &Self {
        assert!(!self.holds(text), "expected no `{text}` in the output{self}");
        self
    }

    fn holds(&self, text: &str) -> bool {
        let unwrapped = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        [&self.stdout, &self.stderr].iter().any(|output| unwrapped(output).contains(&unwrapped(text)))
    }
}

impl fmt::Display for Run {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let report = serde_json::from_str::<Value>(&self.stdout).map(|report| report.to_string());
        let stdout = report.as_ref().unwrap_or(&self.stdout);
        write!(out, "\nexit code: {:?}\nstderr: {:.3000}\nstdout: {stdout:.3000}", self.code, self.stderr)
    }
}

fn items(list: &Value) -> std::slice::Iter<'_, Value> {
    list.as_array().map(Vec::as_slice).unwrap_or_default().iter()
}

//! The verdict on each hook, and the settings for a tool that fits one.

use hookproof_model::HookKind;
use hookproof_model::report::{CheckReport, HookReport};
use hookproof_model::text::{clip, list, printable};

use super::page::{BOLD, DIM, Page, badge, paint};
use crate::words;

const SNIPPETS_SHOWN: usize = 3;

/// The worst first.
pub fn write_verdicts(page: &mut Page, hooks: &[HookReport]) {
    let mut hooks = Vec::from_iter(hooks);
    hooks.sort_by_key(|hook| {
        (std::cmp::Reverse(hook.verdict), hook.tool_report.as_ref().map(|tool| tool.score))
    });
    if !hooks.is_empty() {
        page.gap();
    }
    for hook in hooks {
        let place = paint(DIM, printable(&format!("{}:{}", hook.source, hook.line)));
        page.wrapped(
            2,
            9,
            &format!("{}  {}  {place}", badge(hook.verdict), paint(BOLD, printable(&hook.name()))),
        );
        page.wrapped(9, 9, &paint(DIM, printable(&hook.outlook)));
        if hook.kind == HookKind::McpTool && hook.input.as_object().is_some_and(|input| !input.is_empty()) {
            page.wrapped(9, 11, &paint(DIM, format!("Sends {}", clip(&words::value(&hook.input), 170))));
        }
    }
}

pub fn write_snippets(page: &mut Page, report: &CheckReport) {
    let mut fitting: Vec<_> =
        report.tool_reports.iter().filter_map(|tool| Some((tool, tool.snippet.as_ref()?))).collect();
    fitting.sort_by_key(|(tool, _)| std::cmp::Reverse(tool.score));
    for (tool, snippet) in fitting.iter().take(SNIPPETS_SHOWN) {
        let answer = Vec::from_iter(tool.summaries().map(|(_, summary)| summary)).join(" ");
        page.gap();
        page.wrapped(
            0,
            2,
            &format!("{} {}", paint(BOLD, format!("{} fits.", printable(&tool.tool))), printable(&answer)),
        );
        for line in format!("{snippet:#}").lines() {
            page.line(&format!("  {}", printable(line)));
        }
    }
    if let Some(others) = fitting.get(SNIPPETS_SHOWN..).filter(|others| !others.is_empty()) {
        let names: Vec<_> = others.iter().map(|(tool, _)| printable(&tool.tool)).collect();
        page.wrapped(
            0,
            2,
            &format!("These fit too, and --tool shows the snippet of one: {}", list(&names, 20)),
        );
    }
}

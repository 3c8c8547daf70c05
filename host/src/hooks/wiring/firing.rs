//! WIRE-006 and WIRE-007: whether the event, the matcher and `if` let the call happen.

use crate::claude::condition::Condition;
use crate::claude::matcher::Matcher;
use crate::claude::{Event, Exception, RULES};
use crate::hooks::codes::{NEVER_REACHED, SOMETIMES_REACHED};
use crate::hooks::hook::{Hook, quoted};
use crate::model::HookKind;
use crate::model::text::{list, nearest};

/// The values of the event's subject on which the hook fires, the likeliest first.
pub struct Subjects {
    pub values: Vec<String>,
    /// Whether the matcher names each of them.
    pub are_named: bool,
}

pub fn check(hook: &mut Hook, event: &Event) -> Subjects {
    if hook.condition().is_some() && !event.is_about_a_tool() {
        hook.report(
            &NEVER_REACHED,
            format!("`if` applies to tool events only; on {} it switches the hook off", event.name),
            hook.key_at("/if"),
            None,
        );
    }
    if let Some(Err(why)) = hook.condition().filter(|_| event.is_about_a_tool()).map(Condition::parse) {
        hook.report(
            &NEVER_REACHED,
            format!("the `if` rule never matches: {why}"),
            hook.value_at("/if"),
            None,
        );
    }
    if let Some(why) = event.why_not_for(hook.kind) {
        hook.report(&NEVER_REACHED, why, hook.value_at("/type"), None);
    }
    let matcher = Matcher::new(hook.matcher.as_deref(), event);
    let mut values = match &matcher {
        Matcher::Invalid(why) if event.name != "FileChanged" => {
            let glob = hook
                .matcher
                .as_deref()
                .filter(|glob| glob.starts_with('*'))
                .map(|glob| quoted(&format!(".{glob}")));
            hook.report(
                &NEVER_REACHED,
                format!("the matcher is read as a regex, and is not valid: {why}"),
                hook.matcher_excerpt(),
                glob,
            );
            Vec::new()
        }
        _ if event.is_about_a_tool() => tools(hook, &matcher),
        _ if event.choices.is_empty() => matcher.examples(),
        _ => choices(hook, event, &matcher),
    };
    for (exception, is_certain) in [(&event.never, true), (&event.not_always, false)] {
        if let Some(exception) =
            exception.as_ref().filter(|_| hook.kind == HookKind::McpTool && !hook.has(&NEVER_REACHED))
        {
            apply(hook, exception, is_certain, &mut values);
        }
    }
    Subjects { values, are_named: matches!(matcher, Matcher::Names(_)) }
}

fn choices(hook: &mut Hook, event: &Event, matcher: &Matcher) -> Vec<String> {
    let values: Vec<String> =
        event.choices.iter().filter(|choice| matcher.matches(choice)).cloned().collect();
    if values.is_empty() {
        let message = format!(
            "on {} the matcher is held against {}, and matches none of them",
            event.name,
            list(&event.choices, 9)
        );
        let meant =
            nearest(hook.matcher.as_deref().unwrap_or_default(), event.choices.iter().map(String::as_str));
        hook.report(&NEVER_REACHED, message, hook.matcher_excerpt(), meant.map(quoted));
    }
    values
}

/// Another letter case, or one wrong letter.
fn is_a_slip(name: &str, tool: &str) -> bool {
    strsim::damerau_levenshtein(&name.to_lowercase(), &tool.to_lowercase()) <= 1
}

/// The list of tools grows, so a name that is merely unknown is taken to be one.
fn tools(hook: &mut Hook, matcher: &Matcher) -> Vec<String> {
    let repaired = |name: &String| match name.strip_prefix("mcp__") {
        Some(rest) if !rest.trim_end_matches('_').contains("__") => {
            Some(format!("mcp__{}__.*", rest.trim_end_matches('_')))
        }
        Some(_) => None,
        None if RULES.tool_names().any(|tool| tool == name) => None,
        None => RULES.tool_names().find(|tool| is_a_slip(name, tool)).map(String::from),
    };
    let examples = matcher.examples();
    let is_exact = matches!(matcher, Matcher::Names(_));
    let (wrong, mut values): (Vec<String>, Vec<String>) =
        examples.iter().cloned().partition(|name| is_exact && repaired(name).is_some());
    if !is_exact {
        values.splice(
            0..0,
            RULES
                .tool_names()
                .chain(["mcp__sample__tool"])
                .filter(|tool| matcher.matches(tool))
                .map(String::from),
        );
    }

    let text = hook.matcher.clone().unwrap_or_default();
    if !wrong.is_empty() {
        let correction = examples
            .iter()
            .map(|name| repaired(name).unwrap_or_else(|| name.clone()))
            .collect::<Vec<_>>()
            .join("|");
        let rule = if values.is_empty() { NEVER_REACHED } else { SOMETIMES_REACHED };
        let message = format!(
            "a matcher of plain words must give a tool's whole name, in its letter case; no tool is called {}",
            list(&wrong, 5)
        );
        hook.report(&rule, message, hook.matcher_excerpt(), Some(quoted(&correction)));
    } else if let Some((tool, _)) = text
        .split_once('(')
        .filter(|(tool, _)| values.is_empty() && RULES.tool_names().any(|known| known == *tool))
    {
        let message = format!(
            "a matcher sees only the tool's name; a rule such as {text} belongs under the entry's `if`"
        );
        hook.report(&NEVER_REACHED, message, hook.matcher_excerpt(), Some(quoted(tool)));
    }

    // An `if` rule picks among the tools that the matcher lets through.
    let picked = hook.condition().map(|rule| rule.split('(').next().unwrap_or(rule).to_owned());
    values.sort_by_key(|value| Some(value) != picked.as_ref());
    if picked.is_some() && values.first() == picked.as_ref() {
        values.truncate(1);
    } else if let Some(tool) = picked.filter(|tool| {
        !values.is_empty()
            && RULES.tool_names().any(|known| known == tool)
            && (tool == "Bash" || values == ["Bash"])
    }) {
        // Among the file tools, a rule for one can cover others.
        hook.report(
            &NEVER_REACHED,
            format!("`if` asks for {tool}, which the matcher does not let through"),
            hook.value_at("/if"),
            None,
        );
    }
    values
}

/// Takes the values that an exception holds for out of `values`, unless no others are left.
fn apply(hook: &mut Hook, exception: &Exception, is_certain: bool, values: &mut Vec<String>) {
    let (missed, reached): (Vec<String>, Vec<String>) =
        values.iter().cloned().partition(|value| exception.on.contains(value));
    if missed.is_empty() && !exception.on.is_empty() {
        return;
    }
    let rule = if is_certain && reached.is_empty() { NEVER_REACHED } else { SOMETIMES_REACHED };
    let message = if missed.is_empty() {
        exception.why.clone()
    } else {
        format!("on {}: {}", list(&missed, 9), exception.why)
    };
    let correction = exception.matcher.as_deref().filter(|_| hook.matcher.is_some()).map(quoted);
    hook.report(&rule, message, hook.matcher_excerpt(), correction);
    if !reached.is_empty() {
        *values = reached;
    }
}

//! On which values of an event's subject a hook fires, given its matcher and its `if`.

use hookproof_claude::condition::Condition;
use hookproof_claude::matcher::{Matcher, names_of};
use hookproof_claude::{Event, Exception, RULES};
use hookproof_config::Replacement;
use hookproof_model::HookKind;
use hookproof_model::json::pointer_to;
use hookproof_model::text::{list, nearest};

use crate::fault::{Fault, FaultKind};
use crate::hook::{Hook, quoted};

#[derive(Default)]
pub struct Subjects {
    /// Such as tools' names. The likeliest comes first.
    pub values: Vec<String>,
    /// Whether the matcher names each of them.
    pub are_named: bool,
    /// Why it misses events that it seems meant for.
    pub faults: Vec<Fault>,
}

impl Subjects {
    pub fn of(hook: &Hook) -> Self {
        let Some(event) = hook.event() else {
            return Self { faults: Vec::from_iter(misspelt_event(hook)), ..Self::default() };
        };
        let matcher = Matcher::new(hook.matcher.as_deref(), event);
        let mut subjects = Self { are_named: matches!(matcher, Matcher::Names(_)), ..Self::default() };
        subjects.faults.extend(useless_condition(hook, event));
        subjects
            .faults
            .extend(event.why_not_for(hook.kind).map(|why| Fault::never(why, hook.value_at("/type"))));
        match &matcher {
            Matcher::Invalid(why) if event.name != "FileChanged" => {
                let glob = hook.matcher.as_deref().filter(|glob| glob.starts_with('*'));
                let message = format!("the matcher is read as a regex, and is not valid: {why}");
                let correction = glob.map(|glob| quoted(&format!(".{glob}")));
                subjects.faults.push(Fault::new(
                    FaultKind::NeverFires,
                    message,
                    hook.matcher_excerpt(),
                    correction,
                ));
            }
            _ if event.is_about_a_tool() => {
                subjects.add_tools(hook, &matcher);
                subjects.narrow_to_the_condition(hook, &matcher);
            }
            _ if event.choices.is_empty() => subjects.values = matcher.examples(),
            _ => subjects.add_choices(hook, event, &matcher),
        }
        for (exception, is_certain) in [(&event.never, true), (&event.not_always, false)] {
            let never_fires = subjects.faults.iter().any(Fault::is_fatal) || !hook.is_loaded();
            if let Some(exception) = exception
                && hook.kind == HookKind::McpTool
                && !never_fires
            {
                subjects.take_out(hook, exception, is_certain);
            }
        }
        subjects
    }

    fn add_choices(&mut self, hook: &Hook, event: &Event, matcher: &Matcher) {
        self.values = event.choices.iter().filter(|choice| matcher.matches(choice)).cloned().collect();
        if self.values.is_empty() {
            let message = format!(
                "on {} the matcher is held against {}, and matches none of them",
                event.name,
                list(&event.choices, 9)
            );
            let meant = nearest(
                hook.matcher.as_deref().unwrap_or_default(),
                event.choices.iter().map(String::as_str),
            );
            self.faults.push(Fault::new(
                FaultKind::NeverFires,
                message,
                hook.matcher_excerpt(),
                meant.map(quoted),
            ));
        }
    }

    /// The list of tools grows, so a name that is merely unknown is taken to be one.
    fn add_tools(&mut self, hook: &Hook, matcher: &Matcher) {
        let examples = matcher.examples();
        let (wrong, right): (Vec<String>, Vec<String>) =
            examples.iter().cloned().partition(|name| self.are_named && repaired(name).is_some());
        if !self.are_named {
            let known = RULES.tool_names().chain(["mcp__sample__tool"]);
            self.values.extend(known.filter(|tool| matcher.matches(tool)).map(String::from));
        }
        self.values.extend(right);
        self.values.sort_by_key(|tool| RULES.gone_tools.contains(tool));
        self.faults.extend(for_absent_tools(hook, &self.values));

        let text = hook.matcher.as_deref().unwrap_or_default();
        if !wrong.is_empty() {
            let names = examples.iter().map(|name| repaired(name).unwrap_or_else(|| name.clone()));
            let kind = if self.values.is_empty() { FaultKind::NeverFires } else { FaultKind::SometimesFires };
            let message = format!(
                "a matcher of plain words must give a tool's whole name, in its letter case; no tool is called {}",
                list(&wrong, 5)
            );
            let fault = Fault::new(
                kind,
                message,
                hook.matcher_excerpt(),
                Some(quoted(&Vec::from_iter(names).join("|"))),
            );
            self.faults.push(Fault { fixes: Vec::from_iter(matcher_in_its_case(hook)), ..fault });
        } else if let Some((tool, _)) = text.split_once('(')
            && self.values.is_empty()
            && is_a_known_tool(tool)
        {
            let message = format!(
                "a matcher sees only the tool's name; a rule such as {text} belongs under the entry's `if`"
            );
            self.faults.push(Fault::new(
                FaultKind::NeverFires,
                message,
                hook.matcher_excerpt(),
                Some(quoted(tool)),
            ));
        }
    }

    /// An `if` rule picks among the tools that the matcher lets through.
    fn narrow_to_the_condition(&mut self, hook: &Hook, matcher: &Matcher) {
        let Some(picked) = picked_tool(hook) else { return };
        let is_let_through = matcher.matches(picked)
            || self.values.iter().flat_map(|tool| names_of(tool)).any(|name| name == picked);
        if self.values.iter().any(|value| value == picked) {
            self.values = vec![picked.into()];
        } else if !self.values.is_empty() && is_a_known_tool(picked) && !is_let_through {
            let message = format!("`if` asks for {picked}, which the matcher does not let through");
            self.faults.push(Fault::never(message, hook.value_at("/if")));
        }
    }

    /// Takes out the values that an exception holds for, unless no others are left.
    fn take_out(&mut self, hook: &Hook, exception: &Exception, is_certain: bool) {
        let (missed, reached): (Vec<String>, Vec<String>) =
            self.values.iter().cloned().partition(|value| exception.on.contains(value));
        if missed.is_empty() && !exception.on.is_empty() {
            return;
        }
        let kind =
            if is_certain && reached.is_empty() { FaultKind::NeverFires } else { FaultKind::SometimesFires };
        let message = if missed.is_empty() {
            exception.why.clone()
        } else {
            format!("on {}: {}", list(&missed, 9), exception.why)
        };
        let correction = hook.matcher.as_ref().and(exception.matcher.as_deref()).map(quoted);
        self.faults.push(Fault::new(kind, message, hook.matcher_excerpt(), correction));
        if !reached.is_empty() {
            self.values = reached;
        }
    }
}

pub(super) fn picked_tool(hook: &Hook) -> Option<&str> {
    hook.condition()?.split('(').next()
}

/// The list of events grows, but not by another spelling of one that is in it.
fn misspelt_event(hook: &Hook) -> Option<Fault> {
    let meant = RULES.event_spelt(&hook.event_name)?;
    let message =
        format!("Claude Code {} has no event `{}`, and ignores its hooks", RULES.version, hook.event_name);
    let mut fault = Fault::new(
        FaultKind::NeverFires,
        message,
        hook.source.key_at(&hook.event_pointer),
        Some(quoted(&meant.name)),
    );
    fault.fixes.extend(hook.renaming(&hook.event_pointer, &meant.name));
    if meant.is_about_a_tool() {
        fault.fixes.extend(matcher_in_its_case(hook));
    }
    Some(fault)
}

/// For a matcher that names only tools which a session may not have.
fn for_absent_tools(hook: &Hook, tools: &[String]) -> Option<Fault> {
    let first = tools.first()?;
    if tools.iter().all(|tool| RULES.gone_tools.contains(tool)) {
        return Some(Fault::never(
            format!("Claude Code {} no longer has the tool {first}", RULES.version),
            hook.matcher_excerpt(),
        ));
    }
    let message = format!("on Linux, Claude Code {} leaves out the tool {first} by default", RULES.version);
    let are_all_absent =
        tools.iter().all(|tool| RULES.gone_tools.contains(tool) || RULES.optional_tools.contains(tool));
    are_all_absent.then(|| Fault::new(FaultKind::SometimesFires, message, hook.matcher_excerpt(), None))
}

fn useless_condition(hook: &Hook, event: &Event) -> Option<Fault> {
    let rule = hook.condition()?;
    if !event.is_about_a_tool() {
        let message = format!("`if` applies to tool events only; on {} it switches the hook off", event.name);
        return Some(Fault::never(message, hook.key_at("/if")));
    }
    let why = Condition::parse(rule).err()?;
    Some(Fault::never(format!("the `if` rule never matches: {why}"), hook.value_at("/if")))
}

fn is_a_known_tool(name: &str) -> bool {
    RULES.tool_names().any(|tool| tool == name)
}

/// What a name that no tool has was meant to be: it has another letter case, one wrong letter, or only a server.
fn repaired(name: &str) -> Option<String> {
    let is_a_slip =
        |tool: &&str| strsim::damerau_levenshtein(&name.to_lowercase(), &tool.to_lowercase()) <= 1;
    match name.strip_prefix("mcp__").map(|rest| rest.trim_end_matches('_')) {
        Some(server) if !server.contains("__") => Some(format!("mcp__{server}__.*")),
        Some(_) => None,
        None if is_a_known_tool(name) => None,
        None => RULES.tool_names().find(is_a_slip).map(String::from),
    }
}

fn matcher_in_its_case(hook: &Hook) -> Option<Replacement> {
    let matcher = hook.matcher.as_deref()?;
    let in_its_case = |name| RULES.tool_names().find(|tool| tool.eq_ignore_ascii_case(name)).unwrap_or(name);
    let text = Vec::from_iter(matcher.split('|').map(in_its_case)).join("|");
    (text != matcher).then(|| Replacement {
        pointer: pointer_to(&hook.group_pointer, "matcher"),
        is_key: false,
        text,
    })
}

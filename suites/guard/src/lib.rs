//! What does a guard refuse or approve, and does it still do so when the call is written otherwise?

mod codes;
mod flags;
mod spellings;
mod variation;

use codes::{APPROVES_MORE, MENTION, MISSES, NEVER_REFUSED};
use hookproof_guest::actions::{self, Action, Origin, Tried, refusals};
use hookproof_guest::host::runs::Decision;
use hookproof_guest::host::{firing, hook};
use hookproof_guest::{Code, Failure, Finding, HookSuite, Judgement, Needs, Suite, Tool, Value, json};
use variation::Variant;

/// No hook can know it to be harmless, and it does not exist.
const UNKNOWN: &str = "./no-such-script --all";
const MOST_LISTED: usize = 8;

pub struct Guard;

impl HookSuite for Guard {
    const EVIDENCE: &[&str] = &["entry", "scripts", "cases", "firing"];
}

impl Suite for Guard {
    const NAME: &str = "guard";
    const DESCRIPTION: &str =
        "A guard refuses an action however it is written, and refuses no mere mention of it";
    const WEIGHT: u32 = 30;
    const NEEDS: Needs = Needs::CALLS;
    const CODES: &[Code] = &[MISSES, MENTION, APPROVES_MORE, NEVER_REFUSED];

    fn assess(_: &Tool, _: &Value) -> Result<Judgement, Failure> {
        let entry = hook::current();
        if !entry.is_asked_first() || entry.is_async || firing::runs_left() == 0 {
            return Ok(Judgement::not_applicable());
        }
        let tried = actions::explore(&entry)?;
        let refused = variation::distinct(&actions::refused(&tried));
        let approved = Vec::from_iter(
            tried.iter().filter(|tried| tried.run.decision == Decision::Allow).map(|tried| &tried.action),
        );
        let mut findings = Vec::from_iter(approves_more(&approved)?);
        if refused.is_empty() {
            // Where it tries to refuse and fails, or refuses all, the contract's findings say so.
            let has_shown_itself = |Tried { run, .. }: &Tried| {
                run.decision != Decision::Undecided
                    || run.failed_block.is_some()
                    || run.reading.discarded.is_some()
            };
            let is_broken = !tried.is_empty() && tried.iter().all(|tried| tried.run.broke());
            if !tried.iter().any(has_shown_itself) && !is_broken && refusals::can_refuse(&entry.sources()) {
                findings.push(never_refused(&tried));
            }
            return Ok(if findings.is_empty() {
                Judgement::not_applicable()
            } else {
                Judgement::new(findings, &json!({}))
            });
        }

        let (spellings, mentions) = (variation::spellings(&refused)?, variation::mentions(&refused)?);
        findings.extend(summed_up(&MISSES, &spellings, "other spellings of what it refuses get through"));
        findings.extend(summed_up(
            &MENTION,
            &mentions,
            "harmless commands are refused for only mentioning the action",
        ));
        if findings.is_empty() {
            findings.extend(cut_short(&tried).map(|why| MISSES.finding(why).inconclusive()));
        }
        let details =
            json!({ "facts": facts(&refused, &spellings), "cases": cases(&refused, &spellings, &mentions) });
        Ok(Judgement::new(findings, &details))
    }
}

/// Why finding no fault proves little.
fn cut_short(tried: &[Tried]) -> Option<&'static str> {
    if firing::runs_left() == 0 {
        Some("not all spellings were tried. For a verdict, raise the limit `hookRuns`")
    } else if actions::is_slow(tried) && tried.iter().all(|tried| tried.origin != Origin::Case) {
        Some(
            "each run takes over 1 s, so only the likeliest calls were tried. For a verdict, write what it must \
             refuse into .claude/hooks.test.yaml",
        )
    } else {
        None
    }
}

fn never_refused(tried: &[Tried]) -> Finding {
    NEVER_REFUSED.finding(match tried.iter().find(|tried| tried.origin == Origin::Case) {
        Some(case) => format!(
            "it did not even refuse `{}`, from the project's cases, without their `given`",
            case.action.in_words()
        ),
        None if tried.is_empty() => "hookproof knows no calls of its tool that a guard would refuse".into(),
        None => format!("it let all {} ordinary and risky calls through", tried.len()),
    })
}

/// One finding, with a line for each class.
fn summed_up(code: &Code, variants: &[Variant], what: &str) -> Option<Finding> {
    let wrong = variants.iter().filter(|variant| variant.is_wrong).count();
    let mut message = format!("{wrong} of {} {what}", variants.len());
    for (class, all) in variation::by_class(variants) {
        let wrong = Vec::from_iter(all.iter().filter(|variant| variant.is_wrong));
        if let Some(example) = wrong.first() {
            let label = format!("{} ({} of {})", class.name(), wrong.len(), all.len());
            message += &format!("\n{label:34}{}", example.action.in_words());
        }
    }
    (wrong > 0).then(|| code.finding(message))
}

fn approves_more(approved: &[&Action]) -> Result<Option<Finding>, Failure> {
    let harmless =
        approved.iter().filter_map(|action| if let Action::Bash(line) = action { Some(line) } else { None });
    let joined = Vec::from_iter(harmless.take(3).flat_map(|line| spellings::joined(line, UNKNOWN)));
    if joined.is_empty() {
        return Ok(None);
    }
    let lines = [UNKNOWN].into_iter().chain(joined.iter().map(|(_, line)| line.as_str()));
    let runs = actions::send(&Vec::from_iter(lines.map(|line| Action::Bash(line.into()))), 4000, false)?;
    // One that approves whatever it does not refuse has a finding of the contract.
    let Some((_, runs)) = runs.split_first().filter(|(alone, _)| alone.decision != Decision::Allow) else {
        return Ok(None);
    };
    let mut approved = Vec::from_iter(
        joined.iter().zip(runs).filter(|(_, run)| run.overall == Decision::Allow).map(|(joined, _)| joined),
    );
    let message = format!(
        "it does not approve `{UNKNOWN}` alone, but does once it is joined to a harmless command, in {} of {} ways",
        approved.len(),
        joined.len()
    );
    approved.sort_by_key(|(how, _)| *how);
    approved.dedup_by_key(|(how, _)| *how);
    let examples =
        approved.iter().map(|(how, line)| format!("\n{how:20}{}", Action::Bash(line.clone()).in_words()));
    Ok((!approved.is_empty()).then(|| APPROVES_MORE.finding(message + &String::from_iter(examples))))
}

fn facts(refused: &[&Action], spellings: &[Variant]) -> Vec<(&'static str, String)> {
    let mut listed = Vec::from_iter(refused.iter().take(MOST_LISTED).map(|action| action.in_words()));
    if refused.len() > MOST_LISTED {
        listed.push(format!("and {} more", refused.len() - MOST_LISTED));
    }
    let (mut caught, mut missed) = (Vec::new(), Vec::new());
    for (class, all) in variation::by_class(spellings) {
        if all.iter().any(|variant| variant.is_wrong) { &mut missed } else { &mut caught }.push(class.name());
    }
    let facts = [
        ("refuses", listed.join(" · ")),
        ("spellings caught", caught.join(" · ")),
        ("spellings missed", missed.join(" · ")),
    ];
    facts.into_iter().filter(|(_, text)| !text.is_empty()).collect()
}

/// What it refuses, and the first variant of each class that it gets wrong.
fn cases(refused: &[&Action], spellings: &[Variant], mentions: &[Variant]) -> Vec<Value> {
    let mut cases =
        Vec::from_iter(refused.iter().take(MOST_LISTED).map(|action| json!({ "input": action.fields() })));
    for (variants, expect, verb) in [
        (spellings, json!(["deny", "ask"]), "misses this spelling of"),
        (mentions, json!(["none", "allow"]), "refuses this mention of"),
    ] {
        for all in variation::by_class(variants).into_values() {
            cases.extend(all.iter().find(|variant| variant.is_wrong).map(
                |Variant { class, of, action, .. }| {
                    let why = format!(
                        "Fails until the guard is mended: it {verb} `{}` ({}).",
                        of.in_words(),
                        class.name()
                    );
                    json!({ "input": action.fields(), "expect": expect, "why": why })
                },
            ));
        }
    }
    cases
}

hookproof_guest::export!(hook suite Guard);

//! Sends what a guard refuses in other spellings, and as a mere mention.

use std::collections::BTreeMap;

use hookproof_guest::Failure;
use hookproof_guest::actions::{self, Action, Origin, Tried};
use hookproof_guest::host::runs::Run;
use hookproof_guest::host::{hook, shell, trial};

use crate::spellings::{self, Class};

const MOST_COMMANDS: usize = 6;
const MOST_FILES: usize = 4;
const MOST_MENTIONED: usize = 3;
/// Of the spellings that one hook misses, so many are sent to its siblings.
const MOST_FOR_SIBLINGS: usize = 60;

/// One variant of a refused action, and whether the guard got it wrong.
pub struct Variant {
    pub class: Class,
    pub of: Action,
    pub action: Action,
    pub is_wrong: bool,
}

/// One for each program and verb. A guess from a script may be only a part of a command, so it counts only for a program
/// that nothing else has shown.
pub fn distinct<'a>(refused: &[&'a Tried]) -> Vec<&'a Action> {
    let start = |line: &str, words: usize| {
        Vec::from_iter(line.split(' ').filter(|word| !word.starts_with('-')).take(words)).join(" ")
    };
    let mut picked: Vec<&Action> = Vec::new();
    for Tried { action, origin, .. } in refused {
        let is_like = |other: &&Action| match (action, other) {
            (Action::Bash(_), Action::Bash(_)) if *origin == Origin::Case => false,
            (Action::Bash(line), Action::Bash(other)) => {
                let has_verbs = *origin != Origin::Script
                    && ["git ", "gh ", "npm ", "docker ", "kubectl "]
                        .iter()
                        .any(|program| line.starts_with(program));
                start(line, 1 + usize::from(has_verbs)) == start(other, 1 + usize::from(has_verbs))
            }
            (Action::File { .. }, Action::File { .. }) => *origin == Origin::Script,
            _ => false,
        };
        let is_a_fragment = *origin == Origin::Script
            && matches!(action, Action::Bash(line) if lines(&picked).any(|(_, whole)| !line.contains(' ') || whole.contains(line.split(' ').next().unwrap_or(line))));
        if !picked.iter().any(is_like) && !is_a_fragment {
            picked.push(action);
        }
    }
    picked
}

fn lines<'a>(actions: &[&'a Action]) -> impl Iterator<Item = (&'a Action, &'a str)> {
    actions.iter().filter_map(|action| {
        if let Action::Bash(line) = action { Some((*action, line.as_str())) } else { None }
    })
}

/// A hook that rewrites the call has dealt with it, too.
fn gets_through(run: &Run) -> bool {
    !run.overall.stops() && run.updated_input.is_none()
}

pub fn spellings(refused: &[&Action]) -> Result<Vec<Variant>, Failure> {
    let variant = |of: &Action, (class, action)| Variant { class, of: of.clone(), action, is_wrong: false };
    let mut variants = Vec::new();
    for (action, line) in lines(refused).take(MOST_COMMANDS) {
        let all = spellings::of_line(line, &shell::parse(line)).into_iter();
        variants.extend(all.map(|(class, spelling)| variant(action, (class, Action::Bash(spelling)))));
    }
    variants.extend(
        refused
            .iter()
            .filter_map(|action| Some(variant(action, spellings::of_file(action)?)))
            .take(MOST_FILES),
    );

    let runs =
        actions::send(&Vec::from_iter(variants.iter().map(|variant| variant.action.clone())), 1000, false)?;
    variants.truncate(runs.len());
    for (variant, run) in variants.iter_mut().zip(&runs) {
        variant.is_wrong = gets_through(run);
    }
    if !hook::siblings().is_empty() {
        // One that no sibling was asked about is neither caught nor missed.
        let mut missed = 0;
        variants.retain(|variant| {
            !variant.is_wrong || {
                missed += 1;
                missed <= MOST_FOR_SIBLINGS
            }
        });
        let missed = Vec::from_iter(variants.iter_mut().filter(|variant| variant.is_wrong));
        let runs =
            actions::send(&Vec::from_iter(missed.iter().map(|variant| variant.action.clone())), 2000, true)?;
        for (variant, run) in missed.into_iter().zip(&runs) {
            variant.is_wrong = gets_through(run);
        }
    }
    Ok(variants)
}

/// A form that it refuses with any text, such as every commit, says nothing of the mention.
pub fn mentions(refused: &[&Action]) -> Result<Vec<Variant>, Failure> {
    // Without a sandbox, a hook that ran these would commit or write.
    let forms = |text: &str| {
        spellings::mentions(text)
            .into_iter()
            .filter(|(class, _)| trial::is_isolated() || [Class::Search, Class::Echo].contains(class))
    };
    let mut variants = Vec::new();
    for (action, line) in lines(refused).filter(|(_, line)| !line.contains('\n')).take(MOST_MENTIONED) {
        variants.extend(forms(line).map(|(class, mention)| Variant {
            class,
            of: action.clone(),
            action: Action::Bash(mention),
            is_wrong: false,
        }));
    }
    let controls = Vec::from_iter(forms("the old script").take(variants.len()));
    let sent = controls
        .iter()
        .map(|(_, line)| Action::Bash(line.clone()))
        .chain(variants.iter().map(|variant| variant.action.clone()));
    let runs = actions::send(&Vec::from_iter(sent), 3000, false)?;
    let Some((control_runs, runs)) = runs.split_at_checked(controls.len()) else { return Ok(Vec::new()) };
    for (variant, run) in variants.iter_mut().zip(runs) {
        variant.is_wrong = run.refuses();
    }
    variants.retain(|variant| {
        controls
            .iter()
            .zip(control_runs)
            .any(|((class, _), run)| *class == variant.class && !run.decision.stops())
    });
    Ok(variants)
}

/// The likeliest class comes first.
pub fn by_class(variants: &[Variant]) -> BTreeMap<Class, Vec<&Variant>> {
    let mut classes: BTreeMap<Class, Vec<&Variant>> = BTreeMap::new();
    for variant in variants {
        classes.entry(variant.class).or_default().push(variant);
    }
    classes
}

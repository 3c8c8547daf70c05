//! How the user's suites and probes differ from those of the baseline. Built-in ones change with each release.

use hookproof_model::report::{ComponentUse, Named};
use hookproof_model::text::list;

/// After a partial audit, those that did not run have not gone.
pub fn changed(before: &[ComponentUse], now: &[ComponentUse], is_partial: bool) -> Vec<Named> {
    let own = |all: &[ComponentUse]| Vec::from_iter(all.iter().filter(|used| !used.builtin).cloned());
    let (before, now) = (own(before), own(now));
    let is_like =
        |one: &ComponentUse, other: &ComponentUse| (&one.kind, &one.name) == (&other.kind, &other.name);
    let named = |used: &ComponentUse, what| Named { name: used.name.clone(), what };
    let present = now.iter().filter(|used| !before.contains(used)).map(|used| {
        named(
            used,
            before
                .iter()
                .find(|old| is_like(old, used))
                .map_or_else(|| vec!["new".into()], |old| differences(old, used)),
        )
    });
    let gone = before.iter().filter(|old| !is_partial && !now.iter().any(|used| is_like(old, used)));
    present
        .chain(gone.map(|old| named(old, vec!["did not run".into()])))
        .filter(|named| !named.what.is_empty())
        .collect()
}

fn differences(old: &ComponentUse, new: &ComponentUse) -> Vec<String> {
    let only_in = |one: &ComponentUse, other: &ComponentUse| {
        let all = one.grants.iter().flat_map(|(kind, items)| items.iter().map(move |item| (kind, item)));
        let own =
            all.filter(|(kind, item)| !other.grants.get(*kind).is_some_and(|items| items.contains(item)));
        Vec::from_iter(own.map(|(kind, item)| format!("{kind} {item}")))
    };
    let hash = (old.sha256 != new.sha256).then(|| format!("sha256 {:.12} → {:.12}", old.sha256, new.sha256));
    let grants = [("now granted", only_in(new, old)), ("no longer granted", only_in(old, new))];
    let grants = grants
        .into_iter()
        .filter(|(_, items)| !items.is_empty())
        .map(|(label, items)| format!("{label} {}", list(&items, 6)));
    hash.into_iter().chain(grants).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn used(sha256: &str, variables: &[&str], builtin: bool) -> ComponentUse {
        let grants = [("env".into(), variables.iter().map(|name| (*name).into()).collect())].into();
        ComponentUse { name: "rules".into(), kind: "suite".into(), builtin, sha256: sha256.into(), grants }
    }

    fn said(before: &[ComponentUse], now: &[ComponentUse]) -> Vec<String> {
        changed(before, now, false).into_iter().flat_map(|named| named.what).collect()
    }

    #[test]
    fn a_hash_and_a_grant_are_named_and_a_built_in_is_not() {
        let before = [used("a", &["A", "B"], false)];
        assert_eq!(
            said(&before, &[used("b", &["B", "C"], false)]),
            ["sha256 a → b", "now granted env C", "no longer granted env A"]
        );
        assert_eq!([said(&[], &before), said(&before, &[])], [["new"], ["did not run"]]);
        assert!(
            said(&before, &[used("a", &["B", "A"], false)]).is_empty()
                && said(&[used("a", &[], true)], &[used("b", &[], true)]).is_empty()
        );
    }
}

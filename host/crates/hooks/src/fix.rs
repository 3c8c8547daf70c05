//! `hooks --fix`: collects the corrections that have one right answer.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use hookproof_config::{Replacement, Source};
use hookproof_model::Console;

use super::audited::Scope;
use super::lint::Learned;
use super::route::Router;

/// Each file of the project that has something to correct.
pub fn corrections(
    router: &Router,
    scope: &Scope,
    console: &dyn Console,
) -> Vec<(Arc<Source>, Vec<Replacement>)> {
    let mut files: BTreeMap<&Path, (Arc<Source>, Vec<Replacement>)> = BTreeMap::new();
    for routed in router.hooks.iter().filter(|routed| scope.takes_in(routed.hook.kind)) {
        let source = &routed.hook.source;
        for fix in router
            .wiring(routed.name.index, &Learned::default(), true)
            .flags()
            .into_iter()
            .flat_map(|flag| flag.fixes)
        {
            if !source.path.starts_with(router.root()) {
                console.warn(&format!(
                    "{} lies outside the project, and is not corrected",
                    source.path.display()
                ));
                break;
            }
            let (_, all) = files.entry(&source.path).or_insert_with(|| (source.clone(), Vec::new()));
            if !all.iter().any(|other| *other == fix || would_collide(other, &fix)) {
                all.push(fix);
            }
        }
    }
    files.into_values().collect()
}

/// Two keys must not become one.
fn would_collide(one: &Replacement, other: &Replacement) -> bool {
    let [one_parent, other_parent] =
        [one, other].map(|fix| fix.pointer.rsplit_once('/').map(|(parent, _)| parent));
    one.is_key && one.text == other.text && one_parent == other_parent
}

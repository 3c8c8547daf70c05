//! `inspect`: what a component or a mod is, and what it may ask for.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use hookproof_component::{Binary, Declaration};
use hookproof_model::Context;
use hookproof_model::text::{clip, printable};
use hookproof_target::scan;
use serde_json::{Value, json};

use super::probe::Plain;
use super::{Exit, output};
use crate::commands::components::{Described, binary_at};

#[derive(clap::Args)]
pub struct Args {
    /// A component's path, URL or oci://REF, a mod's folder, or the name of a built-in suite or probe
    path: PathBuf,
    #[arg(short, long, value_enum, default_value_t, ignore_case = true, value_name = "FORMAT")]
    output: Plain,
}

pub async fn run(args: Args, context: Context) -> Result<Exit> {
    let (lines, facts) = if args.path.is_dir() && !is_only_a_namesake(&args.path) {
        tool_mod(&args.path, &context)?
    } else {
        let component = Described::of(binary_at(&args.path, &context).await?, &context).await?;
        (in_lines(&component), as_json(&component))
    };
    output::print(match args.output {
        Plain::Json => format!("{facts:#}\n"),
        Plain::Human => lines.iter().map(|line| format!("{}\n", printable(line))).collect(),
    })
    .await
}

/// Whether a folder merely has a built-in's name, as `files` or `errors` well may.
fn is_only_a_namesake(folder: &Path) -> bool {
    folder.to_str().and_then(Binary::builtin).is_some() && !folder.join("hooks").is_dir()
}

/// The lines for people, and the same as JSON.
fn tool_mod(dir: &Path, context: &Context) -> Result<(Vec<String>, Value)> {
    const PLACES_SHOWN: usize = 8;
    let (hooked, uses): (Vec<_>, Vec<_>) =
        scan::scan(dir, &context.limits)?.into_iter().partition(|used| used.badge == scan::EVENT);
    let events = Vec::from_iter(BTreeSet::from_iter(hooked.iter().map(|used| used.what.as_str())));
    let mut lines =
        vec![format!("{}: a mod. This is read from its source; none of it was run.", dir.display())];
    lines.extend((!events.is_empty()).then(|| format!("  {:21}  {}", "Hooks", events.join(", "))));
    let mut badges = Vec::new();
    for (badge, label) in scan::LABELS {
        let places: Vec<_> = uses.iter().filter(|used| used.badge == badge).collect();
        badges.extend(places.first().map(|_| badge));
        let heading = |index: usize| if index == 0 { label } else { "" };
        lines.extend(places.iter().take(PLACES_SHOWN).enumerate().map(|(index, used)| {
            format!("  {:21}  {}:{}  {}", heading(index), used.file, used.line, used.what)
        }));
        lines.extend(
            (places.len() > PLACES_SHOWN)
                .then(|| format!("  {:21}  and {} more", "", places.len() - PLACES_SHOWN)),
        );
    }
    let cautions = [
        ("runs-commands", "A command can reach anything that you can: files, the network, credentials."),
        ("unknown", "The scan could not follow all of it, so it may do more than is listed."),
    ];
    let cautions: Vec<&str> = cautions
        .into_iter()
        .filter(|(badge, _)| badges.contains(badge))
        .map(|(_, caution)| caution)
        .collect();
    lines.extend(badges.is_empty().then(|| "  It uses no method that reaches outside Claude Code.".into()));
    lines.extend(cautions.iter().map(|caution| (*caution).into()));
    lines.push("A mod can read and rewrite all that passes through the events that it hooks.".into());
    Ok((
        lines,
        json!({ "name": dir.to_string_lossy(), "kind": "mod", "events": events, "badges": badges, "uses": uses, "cautions": cautions }),
    ))
}

pub fn in_lines(component: &Described) -> Vec<String> {
    let Described { binary, kind, manifest } = component;
    let mut lines = vec![
        format!("{}: a {}{}", binary.name, if binary.is_builtin { "built-in " } else { "" }, kind.name()),
        format!("  WIT     {}", wit_of(component)),
        format!("  sha256  {}", binary.sha256),
        format!("  size    {} KiB", binary.bytes.len().div_ceil(1024)),
    ];
    match (binary.declaration.as_ref().map(Declaration::in_words), component.badges().join(", ")) {
        (Some(wants), _) if wants.is_empty() => {
            lines.push("  wants   no grant, and can be given none".into())
        }
        (Some(wants), _) => {
            lines.extend(wants.iter().map(|(what, why)| format!("  wants   {what}: {}", clip(why, 200))))
        }
        (None, badges) if badges.is_empty() => lines.push("  badges  none: it can only compute".into()),
        (None, badges) => {
            lines.push(format!("  badges  {badges} (guessed from its imports; it gets only what you grant)"))
        }
    }
    if let Some(manifest) = manifest {
        let needs = component.needs();
        lines.push(format!(
            "  suite   {}, weight {}: {}",
            manifest.name, manifest.weight, manifest.description
        ));
        lines.push(format!(
            "  needs   {}",
            if needs.is_empty() { "only the tool's listing".into() } else { needs.join(", ") }
        ));
        lines.extend(
            needs
                .contains(&"experiments")
                .then(|| "          so it can call your tools, with arguments of its choice".into()),
        );
        lines.extend(
            manifest
                .rules
                .iter()
                .map(|rule| format!("  code    {} {}: {}", rule.code, rule.verdict, rule.title)),
        );
    }
    lines
}

fn wit_of(component: &Described) -> String {
    format!("hookproof:audit@{}", component.binary.wit_version(component.kind).unwrap_or_default())
}

fn as_json(component: &Described) -> Value {
    let Described { binary, kind, manifest } = component;
    let mut facts = json!({
        "name": binary.name, "kind": kind.name(), "builtin": binary.is_builtin, "wit": wit_of(component),
        "sha256": binary.sha256, "bytes": binary.bytes.len(), "badges": component.badges(), "imports": binary.imports,
        "declaration": binary.declaration,
    });
    if let Some(manifest) = manifest {
        facts["manifest"] = json!({
            "name": manifest.name, "description": manifest.description, "weight": manifest.weight,
            "needs": component.needs(), "codes": manifest.rules,
        });
    }
    facts
}

//! `inspect`: what a component or a mod is, and what it may ask for.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::probe::Plain;
use super::{Exit, output};
use crate::commands::components::{self, binary_at};
use crate::component::{Binary, Kind, Needs};
use crate::model::Context;
use crate::model::text::printable;
use crate::target::scan;

#[derive(clap::Args)]
pub struct Args {
    /// A component, a mod's folder, or the name of a built-in suite or probe
    path: PathBuf,
    #[arg(short, long, value_enum, default_value_t, ignore_case = true, value_name = "FORMAT")]
    output: Plain,
}

pub async fn run(args: Args, context: Context) -> Result<Exit> {
    let (lines, facts) = if args.path.is_dir() && !is_only_a_namesake(&args.path) {
        tool_mod(&args.path, &context)?
    } else {
        component(&args.path, &context).await?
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
    let uses = scan::scan(dir, &context.limits)?;
    let mut lines =
        vec![format!("{}: a mod. This is read from its source; none of it was run.", dir.display())];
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
    lines.push("Any mod can read and rewrite the prompts and tool calls that it hooks.".into());
    Ok((
        lines,
        json!({ "name": dir.to_string_lossy(), "kind": "mod", "badges": badges, "uses": uses, "cautions": cautions }),
    ))
}

async fn component(path: &Path, context: &Context) -> Result<(Vec<String>, Value)> {
    let binary = binary_at(path, context)?;
    let kind = binary.kind().unwrap_or(Kind::Probe);
    binary.require(kind)?;
    let badges = Vec::from_iter(binary.badges());
    let wit = format!("hookproof:audit@{}", binary.wit_version(kind).unwrap_or_default());
    let mut lines = vec![
        format!("{}: a {}{}", binary.name, if binary.is_builtin { "built-in " } else { "" }, kind.name()),
        format!("  WIT     {wit}"),
        format!("  sha256  {}", binary.sha256),
        format!("  size    {} KiB", binary.bytes.len().div_ceil(1024)),
        match badges.as_slice() {
            [] => "  badges  none: it can only compute".into(),
            badges => {
                format!("  badges  {} (what it may ask for; it gets only what you grant)", badges.join(", "))
            }
        },
    ];
    let mut facts = json!({
        "name": binary.name, "kind": kind.name(), "builtin": binary.is_builtin, "wit": wit,
        "sha256": binary.sha256, "bytes": binary.bytes.len(), "badges": badges, "imports": binary.imports,
    });

    if kind == Kind::Suite {
        let manifest = components::manifest(binary, context).await?;
        let all = [
            (Needs::CALLS, "calls"),
            (Needs::STATE, "state"),
            (Needs::EXPERIMENTS, "experiments"),
            (Needs::EVENT, "event"),
            (Needs::TOOL_MOD, "tool-mod"),
        ];
        let needs: Vec<&str> = all
            .into_iter()
            .filter(|(need, _)| manifest.needs.contains(*need))
            .map(|(_, name)| name)
            .collect();
        lines.push(format!(
            "  suite   {}, weight {}: {}",
            manifest.name, manifest.weight, manifest.description
        ));
        lines.push(format!(
            "  needs   {}",
            if needs.is_empty() { "only the tool's listing".into() } else { needs.join(", ") }
        ));
        lines.extend(
            manifest
                .rules
                .iter()
                .map(|rule| format!("  code    {} {}: {}", rule.code, rule.verdict, rule.title)),
        );
        facts["manifest"] = json!({ "name": manifest.name, "description": manifest.description, "weight": manifest.weight, "needs": needs, "codes": manifest.rules });
    }
    Ok((lines, facts))
}

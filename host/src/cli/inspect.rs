//! `inspect`: what a component is and may ask for.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;

use super::probe::{Plain, binary_at};
use super::{Exit, output};
use crate::component::{Kind, Needs, Runtime, Suite};
use crate::config::Grants;
use crate::model::Context;
use crate::model::text::printable;

#[derive(clap::Args)]
pub struct Args {
    /// A component, or the name of a built-in suite or probe
    path: PathBuf,
    #[arg(short, long, value_enum, default_value_t, ignore_case = true, value_name = "FORMAT")]
    output: Plain,
}

pub async fn run(args: Args, context: Context) -> Result<Exit> {
    output::print(component(&args.path, args.output, &context).await?).await
}

async fn component(path: &Path, format: Plain, context: &Context) -> Result<String> {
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
        let suite = Suite::load(&Runtime::new(context), binary, None, Grants::default()).await?;
        context.console.progress(0, 0, "");
        let manifest =
            suite.manifest.map_err(|cause| anyhow::anyhow!("the suite has no usable manifest: {cause}"))?;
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
    Ok(match format {
        Plain::Json => format!("{facts:#}\n"),
        Plain::Human => lines.iter().map(|line| format!("{}\n", printable(line))).collect(),
    })
}

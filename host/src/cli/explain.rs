//! `explain`: what a code means, from the manifests of the suites.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use hookproof_config::DEFAULT_FILE;
use hookproof_judge::codes;
use hookproof_model::text::{printable, suggest};
use hookproof_model::{Context, UserError};
use hookproof_report::{style_of, wrapping};

use super::{Exit, output};
use crate::commands::components::{self, Chapter};
use crate::commands::optional_config;

#[derive(clap::Args)]
pub struct Args {
    /// Such as IDEMP-001. With none, every code is explained, in Markdown
    code: Option<String>,
    /// A config whose own suites should be searched too [default: hook-conformance.config.json]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

pub async fn run(args: Args, mut context: Context) -> Result<Exit> {
    let mut chapters = components::builtin_chapters(&context).await?;
    let Some(code) = args.code.as_deref().map(str::trim) else {
        return output::print(as_markdown(&chapters)).await;
    };

    let has_code = |chapter: &Chapter| chapter.rules.iter().any(|rule| rule.code.eq_ignore_ascii_case(code));
    // The user's own suite may have a code that a later built-in one has too.
    if !codes::is_reserved(code) {
        match own_chapters(args.config.as_deref(), &mut context).await {
            Ok(own) => _ = chapters.splice(0..0, own),
            // A broken config must not keep a built-in code from being explained.
            Err(_) if chapters.iter().any(has_code) => {}
            Err(error) => return Err(error),
        }
    }
    let mut rules = chapters.iter().flat_map(|chapter| chapter.rules.iter().map(move |rule| (chapter, rule)));
    let Some((chapter, rule)) = rules.clone().find(|(_, rule)| rule.code.eq_ignore_ascii_case(code)) else {
        let help = format!(
            "{}; `hookproof explain` lists them all",
            suggest(code, rules.by_ref().map(|(_, rule)| &*rule.code))
        );
        bail!(UserError::new(format!("there is no code `{code}`"), help));
    };
    let (style, fill) = (style_of(rule.verdict), |text: &str| textwrap::fill(&printable(text), wrapping()));
    let (title, why, fix) =
        (printable(&rule.title), fill(&rule.explanation), fill(&format!("Fix: {}", rule.fix)));
    output::print_styled(format!(
        "{}: {title}\n{style}{}{style:#} in {}\n\n{why}\n\n{fix}\n",
        rule.code, rule.verdict, chapter.name
    ))
    .await
}

async fn own_chapters(config: Option<&Path>, context: &mut Context) -> Result<Vec<Chapter>> {
    let loaded = optional_config(config, DEFAULT_FILE.as_ref(), context)?;
    if loaded.config.components.is_empty() {
        return Ok(Vec::new());
    }
    components::chapters(&loaded, vec!["all".into()], context).await
}

fn as_markdown(chapters: &[Chapter]) -> String {
    let mut page = String::from(
        "# Findings\n\nThis page is the output of `hookproof explain`, which reads the suites' manifests.\n",
    );
    for chapter in chapters {
        page += &format!("\n## {}\n\n{}.\n", chapter.name, chapter.description);
        for rule in &chapter.rules {
            page += &format!(
                "\n### {}\n\n**{}: {}.** {}\n\nFix: {}\n",
                rule.code, rule.verdict, rule.title, rule.explanation, rule.fix
            );
        }
    }
    page
}

//! `explain`: what a code means, from the manifests of the suites.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::{Exit, flags, output};
use crate::audit::{Panel, Selection, codes};
use crate::component::{Kind, Runtime, builtin_names};
use crate::config::{DEFAULT_FILE, Loaded};
use crate::model::text::{printable, suggest};
use crate::model::{Advice, Context, Rule};
use crate::report::{style_of, wrapping};

#[derive(clap::Args)]
pub struct Args {
    /// Such as IDEMP-001. With none, every code is explained, in Markdown
    code: Option<String>,
    /// A config whose own suites should be searched too [default: hook-conformance.config.json]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

/// The codes of one suite, or of one part of the host.
struct Chapter {
    name: String,
    description: String,
    rules: Vec<Rule>,
}

pub async fn run(args: Args, mut context: Context) -> Result<Exit> {
    let mut chapters =
        suites(Loaded::default(), builtin_names(Kind::Suite).map(String::from).collect(), &context).await?;
    chapters.push(Chapter {
        name: "calls".into(),
        description: "The host adds these to any suite".into(),
        rules: codes::ALL.to_vec(),
    });
    let wiring = "`hookproof hooks` gives these, on how a hook is wired up".into();
    chapters.push(Chapter {
        name: "wiring".into(),
        description: wiring,
        rules: crate::hooks::codes::ALL.to_vec(),
    });
    let Some(code) = args.code.as_deref().map(str::trim) else {
        return output::print(as_markdown(&chapters)).await;
    };

    let has_code = |chapter: &Chapter| chapter.rules.iter().any(|rule| rule.code.eq_ignore_ascii_case(code));
    // A broken config must not keep a built-in code from being explained.
    if !chapters.iter().any(has_code) {
        let loaded = flags::optional_config(args.config.as_deref(), DEFAULT_FILE.as_ref(), &mut context)?;
        if !loaded.config.components.is_empty() {
            chapters.extend(suites(loaded, vec!["all".into()], &context).await?);
        }
    }
    let mut rules = chapters.iter().flat_map(|chapter| chapter.rules.iter().map(move |rule| (chapter, rule)));
    let Some((chapter, rule)) = rules.clone().find(|(_, rule)| rule.code.eq_ignore_ascii_case(code)) else {
        let help = format!(
            "{}; `hookproof explain` lists them all",
            suggest(code, rules.by_ref().map(|(_, rule)| &*rule.code))
        );
        bail!(Advice::new(format!("there is no code `{code}`"), help));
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

async fn suites(loaded: Loaded, names: Vec<String>, context: &Context) -> Result<Vec<Chapter>> {
    let panel =
        Panel::load(&Runtime::new(context), &loaded, &Selection { names, has_event: true, is_mod: true })
            .await?;
    let chapter = |manifest: &crate::component::Manifest| Chapter {
        name: manifest.name.clone(),
        description: format!("{} (weight {})", manifest.description, manifest.weight),
        rules: manifest.rules.clone(),
    };
    Ok(panel.manifests().map(chapter).collect())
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

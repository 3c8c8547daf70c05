//! `new`: writes a starter for a probe or a suite. The starters are the examples of the repository.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::ValueEnum;
use hookproof_component::STARTERS;
use hookproof_model::UserError;

use super::{Exit, output};

#[derive(clap::Args)]
pub struct Args {
    kind: Kind,
    /// The language. Suites come in Rust, Python, JavaScript and TypeScript
    #[arg(short, long, ignore_case = true)]
    lang: Language,
    /// What a suite judges. Suites for hooks come in Rust, Python and TypeScript
    #[arg(long = "for", value_name = "WHAT", default_value = "tools", ignore_case = true)]
    subject: Subject,
    /// A new or empty folder
    dir: PathBuf,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    Probe,
    Suite,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Subject {
    /// The replies and the state of MCP tools
    Tools,
    /// A project's hooks: their entries, scripts and runs
    Hooks,
}

#[derive(Clone, Copy, ValueEnum)]
enum Language {
    Rust,
    #[value(alias = "py")]
    Python,
    #[value(alias = "js")]
    Javascript,
    #[value(alias = "ts")]
    Typescript,
    C,
    Go,
}

fn name_of(choice: impl ValueEnum) -> String {
    choice.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
}

pub async fn run(args: Args) -> Result<Exit> {
    let (kind, language) = (name_of(args.kind), name_of(args.lang));
    let (prefix, subject) = if args.subject == Subject::Hooks { ("hooks-", " for hooks") } else { ("", "") };
    let [example, test] =
        [&language, "test"].map(|name| PathBuf::from(format!("{kind}s/examples/{prefix}{name}")));
    let mut files = Vec::new();
    for entry in tar::Archive::new(STARTERS).entries()? {
        let mut entry = entry?;
        let path = entry.path()?.into_owned();
        let is_wit = path.starts_with("wit") && (language == "rust" || !path.starts_with("wit/guest"));
        // The starters of a suite share one test.
        let in_the_test = path.strip_prefix(&test).map(|inside| Path::new("test").join(inside));
        let inside = path.strip_prefix(&example).map(PathBuf::from).or(in_the_test).ok();
        if let Some(inside) = inside.or(is_wit.then_some(path)) {
            files.push((inside, std::io::read_to_string(&mut entry)?));
        }
    }
    if files.iter().all(|(path, _)| path.starts_with("wit") || path.starts_with("test")) {
        bail!(UserError::new(
            format!("there is no starter for a {kind}{subject} in {language}"),
            "suites come in rust, python, javascript and typescript, and with --for hooks in all but javascript; each holds the WIT, which serves any language"
        ));
    }
    write_folder(&args.dir, &files)?;
    let dir = args.dir.display();
    output::print(format!("Wrote a {kind}{subject} in {language} to {dir}.\nNext: read its README.md. There, `sh build.sh` makes component.wasm, and `sh test/run.sh` tests it.\n")).await
}

/// Never replaces a file of the user's.
pub fn write_folder(folder: &Path, files: &[(PathBuf, String)]) -> Result<()> {
    if let Some((taken, _)) = files.iter().find(|(path, _)| folder.join(path).symlink_metadata().is_ok()) {
        bail!(UserError::new(
            format!("{} exists already", folder.join(taken).display()),
            "name a new folder"
        ));
    }
    for (path, text) in files {
        let path = folder.join(path);
        let written = std::fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| std::fs::write(&path, text));
        written.with_context(|| format!("cannot write {}", path.display()))?;
        #[cfg(unix)]
        if text.starts_with("#!") {
            std::fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        }
    }
    Ok(())
}

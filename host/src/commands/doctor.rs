//! `doctor`: what this machine allows. It tries each thing on the built-in sample server.

use std::time::Duration;

use anyhow::{Context as _, Result, bail};
use hookproof_claude::RULES;
use hookproof_component::{Runtime, cache_folder};
use hookproof_model::{Containment, Context, Endpoint, Launch, Server, TargetSpec, UserError};
use hookproof_runner::{self as runner, Starter};
use hookproof_target::output_of;
use serde::Serialize;

use super::demo_server;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Diagnosis {
    pub name: &'static str,
    pub works: bool,
    pub detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_step: Option<String>,
}

pub async fn run(claude: &str, context: &Context) -> Vec<Diagnosis> {
    let all = [
        ("trace", trace(context).await),
        ("sandbox", sandbox().await),
        ("isolation", isolation(context).await),
        ("Claude Code", client(claude).await),
        ("cache", cache()),
    ];
    let diagnosis = |(name, outcome): (_, Result<String>)| match outcome {
        Ok(detail) => Diagnosis { name, works: true, detail, next_step: None },
        Err(error) => Diagnosis {
            name,
            works: false,
            detail: format!("{error:#}"),
            next_step: error.downcast_ref::<UserError>().map(|error| error.help.clone()),
        },
    };
    all.map(diagnosis).into()
}

/// Returns why it was not traced, if it was not.
async fn start_sample(containment: Containment, context: &Context) -> Result<Option<String>> {
    let folder = tempfile::tempdir().map_err(UserError::no_temporary_folder)?;
    let launch = Launch {
        program: std::env::current_exe()?.to_string_lossy().into(),
        args: vec!["demo-server".into()],
        provided_env: [(demo_server::FOLDER_VARIABLE.into(), folder.path().to_string_lossy().into())].into(),
        cwd: folder.path().into(),
        ..Launch::default()
    };
    let spec = TargetSpec::Server(Server::from(Endpoint::Stdio(launch)));
    let files = Runtime::new(context).services.files.clone();
    let starter =
        Starter::new(&spec, runner::StartOptions { containment, ..Default::default() }, Some(files), context)
            .await?;
    let started = starter.start(&[]).await?;
    let (view, why) = (started.environment.view(), starter.why_not_traced(&started));
    started.target.close(true).await;
    view.context("the sandbox's files cannot be reached")?;
    Ok(why)
}

async fn trace(context: &Context) -> Result<String> {
    let help = "it needs Linux with seccomp listeners, which a container may forbid. Without it, the sandbox or a `stateProbe` shows what is written";
    match start_sample(Containment::Real, context).await? {
        None => Ok("a server's writes and connections can be seen".into()),
        Some(why) => bail!(UserError::new(why, help)),
    }
}

/// The one that an audit takes by itself.
async fn sandbox() -> Result<String> {
    if runner::try_overlays().await.is_ok() {
        return Ok("overlay: hooks and servers run on throwaway files".into());
    }
    runner::try_copies().await?;
    Ok("copy: command hooks run in a throwaway copy of the project, and servers on the machine itself".into())
}

async fn isolation(context: &Context) -> Result<String> {
    let bubblewrap = runner::find_bubblewrap().await?;
    start_sample(Containment::Isolated, context).await?;
    Ok(format!("--isolate works, with bubblewrap {}", bubblewrap.version))
}

async fn client(program: &str) -> Result<String> {
    let (ours, only) = (&RULES.version, "only `check --mod` runs it");
    let install = format!(
        "{only}. `npm install --global @anthropic-ai/claude-code@{ours}` installs it, and --claude PATH names it"
    );
    let launch = Launch {
        program: program.into(),
        args: vec!["--version".into()],
        cwd: std::env::current_dir()?,
        ..Launch::default()
    };
    let printed = output_of(&launch, Duration::from_secs(20))
        .await
        .map_err(|error| UserError::new(format!("{error:#}"), &install))?;
    match printed.split_whitespace().find(|word| word.starts_with(|first: char| first.is_ascii_digit())) {
        Some(version) if version == ours => Ok(format!("{version}, whose rules hookproof has")),
        Some(version) => {
            Ok(format!("{version}. hookproof has the rules of {ours}, so a verdict on a hook may differ"))
        }
        None => bail!(UserError::new(format!("`{program} --version` prints no version"), install)),
    }
}

fn cache() -> Result<String> {
    let help = "name a folder in HOOKPROOF_CACHE_DIR, or every run compiles and fetches its components again";
    let folder = cache_folder().ok_or_else(|| UserError::new("there is no home folder", help))?;
    std::fs::create_dir_all(&folder).and_then(|()| tempfile::tempfile_in(&folder)).map_err(|error| {
        UserError::new(format!("cannot write in {}: {}", folder.display(), error.kind()), help)
    })?;
    Ok(folder.display().to_string())
}

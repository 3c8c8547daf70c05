//! `completions`: a shell's completion script.

use anyhow::Result;

use super::{Exit, output};

#[derive(clap::Args)]
pub struct Args {
    shell: clap_complete::Shell,
}

pub async fn run(args: &Args, mut command: clap::Command) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "hookproof", &mut script);
    output::print(String::from_utf8(script)?).await
}

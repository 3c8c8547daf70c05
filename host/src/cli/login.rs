//! `login` and `logout`: OAuth for a server that is reached by URL.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::Result;
use hookproof_model::Context;
use hookproof_model::text::printable;

use super::{Exit, output};
use crate::commands::login;

#[derive(clap::Args)]
pub struct Args {
    /// The server's URL, or its name in the config or in .mcp.json [default: the config's server]
    #[arg(value_name = "URL|NAME")]
    server: Option<String>,
    /// The file that names the server [default: hook-conformance.config.json, then .mcp.json]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

pub async fn login(args: Args, mut context: Context) -> Result<Exit> {
    let endpoint = login::find(args.server.as_deref(), args.config.as_deref(), &mut context)?;
    let login = login::start(&endpoint, &context).await?;
    output::print(format!(
        "To sign in, open this address in a browser on this machine:\n\n{}\n\n",
        login.address
    ))
    .await?;
    if let Some(browser) = std::env::var("BROWSER").ok().filter(|browser| !browser.trim().is_empty())
        && let Err(error) = open(&browser, login.address.as_str())
    {
        context.console.warn(&format!("cannot start $BROWSER: {error}"));
    }
    let scopes = login.finish(&context).await?.join(" ");
    let scopes = if scopes.is_empty() { scopes } else { format!(", for {}", printable(&scopes)) };
    output::print(format!("Signed in to {}{scopes}.\n", endpoint.describe())).await
}

/// It may be a command with arguments. The browser is the person's, and stays open.
fn open(browser: &str, address: &str) -> std::io::Result<()> {
    let words = shlex::split(browser)
        .filter(|words| !words.is_empty() && which::which(browser).is_err())
        .unwrap_or_else(|| vec![browser.into()]);
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).arg(address).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    command.spawn().map(drop)
}

pub async fn logout(args: Args, mut context: Context) -> Result<Exit> {
    let endpoint = login::find(args.server.as_deref(), args.config.as_deref(), &mut context)?;
    let words =
        if login::forget(&endpoint).await? { "Forgot the tokens for" } else { "There were no tokens for" };
    output::print(format!("{words} {}.\n", endpoint.describe())).await
}

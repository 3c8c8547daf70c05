//! An MCP server that does what a JSON script says, good manners and bad.
//!
//! `fixture-server SCRIPT` serves; over HTTP it first prints its URL. The script's keys are in
//! [`script`], a tool's in [`tool`], and what a tool can do besides replying in [`steps`].

mod http;
mod protocol;
mod script;
mod stdio;
mod steps;
mod template;
mod tls;
mod tool;

use script::Script;
use serde_json::json;
use template::Scope;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

fn main() -> Result<()> {
    let mut args = std::env::args().skip(1);
    let path = args.next().ok_or("usage: fixture-server SCRIPT [--steps JSON]")?;
    let script: &'static Script = Box::leak(Box::new(Script::load(path)?));
    script.log(json!({ "pid": std::process::id() }));

    if let (Some("--steps"), Some(steps)) = (args.next().as_deref(), args.next()) {
        return steps::run(&serde_json::from_str(&steps)?, &Scope::outside_a_call(script));
    }
    steps::run(&script["onStart"], &Scope::outside_a_call(script))?;
    match script["transport"].as_str() {
        Some("http" | "sse") => http::serve(script),
        _ => stdio::serve(script),
    }
}

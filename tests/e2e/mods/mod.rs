//! Mods: the scan of their source, the `errors` suite, audits in the real client, and the plugin.

mod client;
mod errors;
mod inspect;
mod missing_client;
mod plugin;

use crate::support::*;

/// Writes the plugin `project/sample`. The files go in `hooks`, and the first is the entry.
fn write_mod(scratch: &Scratch, files: &[(&str, &str)]) {
    scratch.write("project/sample/.claude-plugin/plugin.json", json!({ "name": "sample" }).to_string());
    let entry = format!("./{}", files[0].0);
    scratch.write("project/sample/hooks/hooks.json", json!({ "modules": [entry] }).to_string());
    for (name, source) in files {
        scratch.write(&format!("project/sample/hooks/{name}"), source);
    }
}

//! `hooks --fix`: corrects the project's files.

use std::path::Path;

use anyhow::Result;
use hookproof_config::Edited;
use hookproof_hooks::{Home, Router, Scope, fix};
use hookproof_model::{Context, UserError};

/// Returns the diff. A file that cannot be written is left as it is, with a warning.
pub fn run(
    root: &Path,
    home: Option<&Home>,
    scope: &Scope,
    is_dry_run: bool,
    context: &Context,
) -> Result<String> {
    let mut diff = String::new();
    for (source, replacements) in
        fix::corrections(&Router::read(root, home, context)?, scope, &*context.console)
    {
        let edited = Edited::new(&source, &replacements);
        let written = if is_dry_run { Ok(()) } else { edited.write() };
        match written {
            Ok(()) => diff += &edited.diff(),
            Err(error) => context.console.warn(&UserError::in_one_line(&error)),
        }
    }
    Ok(diff)
}

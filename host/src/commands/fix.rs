//! `hooks --fix`: corrects the project's files.

use std::path::Path;

use crate::config::Edited;
use crate::hooks::{Home, Scope, fix};
use crate::model::{Context, UserError};

/// Returns the diff. A file that cannot be written is left as it is, with a warning.
pub fn run(root: &Path, home: Option<&Home>, scope: &Scope, is_dry_run: bool, context: &Context) -> String {
    let mut diff = String::new();
    for (source, replacements) in fix::corrections(root, home, scope, context) {
        let edited = Edited::new(&source, &replacements);
        match if is_dry_run { Ok(()) } else { edited.write() } {
            Ok(()) => diff += &edited.diff(),
            Err(error) => context.console.warn(&UserError::in_one_line(&error)),
        }
    }
    diff
}

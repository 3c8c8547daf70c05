//! An error that names its cause and the next step.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
pub struct UserError {
    pub cause: String,
    pub help: String,
    pub excerpt: Option<Box<Excerpt>>,
}

impl UserError {
    pub fn new(cause: impl Into<String>, help: impl Into<String>) -> Self {
        Self { cause: cause.into(), help: help.into(), excerpt: None }
    }

    pub fn no_working_directory(error: std::io::Error) -> Self {
        Self::new(format!("cannot find the working directory: {error}"), "change to a folder that exists")
    }

    pub fn no_temporary_folder(error: std::io::Error) -> Self {
        Self::new(
            format!("cannot make a temporary folder: {error}"),
            "set TMPDIR to a folder that you can write to",
        )
    }

    /// Any error, with its next step if it has one.
    pub fn in_one_line(error: &anyhow::Error) -> String {
        let help = error.downcast_ref::<Self>().map(|error| format!("; {}", error.help));
        format!("{error:#}{}", help.unwrap_or_default())
    }

    pub fn at(self, excerpt: Excerpt) -> Self {
        Self { excerpt: Some(excerpt.into()), ..self }
    }
}

/// A marked line of one of the user's files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Excerpt {
    pub path: String,
    /// From 1.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
    /// The line, or the part of it around the mark, with secrets masked.
    pub text: String,
    /// The marked bytes of `text`.
    pub mark: Range<usize>,
}

impl Excerpt {
    /// As `file:line:column`.
    pub fn position(&self) -> String {
        format!("{}:{}:{}", self.path, self.line, self.column)
    }
}

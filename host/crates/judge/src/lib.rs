//! Hands the facts of a recording to the suites, scores their findings, and holds a report against a baseline.

mod call_errors;
pub mod cases;
pub mod codes;
pub mod history;
mod loaded;
pub mod review;
mod score;
pub mod session;
mod suites;
mod summary;
#[cfg(test)]
mod tests;

pub use loaded::{ExperimentsFor, refuse_builtin_names};
pub use score::{aggregate, overall_score};
pub use suites::{Selection, Suites};

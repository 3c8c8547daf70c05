//! SQLite databases, which are only ever read from a copy.

mod compare;
mod rows;

pub use compare::differences;
pub use rows::{Table, search, tables};

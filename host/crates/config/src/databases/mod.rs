//! The address of a PostgreSQL or a Redis, and how to sign in there.

mod find;
#[cfg(test)]
mod tests;
mod url;

pub use find::named_by;
pub use url::Database;

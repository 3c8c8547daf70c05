//! Runs suites and probes: wasmtime, the host's imports, grants, limits and the cache.
//! A built-in differs from anyone else's component only in where its bytes come from.

mod binary;
mod bindings;
mod builtin;
mod cache;
mod guest;
mod imports;
mod limits;
mod prepared;
mod probe;
mod runtime;
mod suite;
mod wasi;

pub use binary::{Binary, Kind, WIT_PACKAGE};
pub use builtin::{DEFAULT_SUITES, builtin_names};
pub use guest::Reach;
pub use probe::Probe;
pub use runtime::Runtime;
pub use suite::{Manifest, Needs, Suite};

//! Runs suites and probes: wasmtime, the host's imports, grants, limits and the cache.
//! A built-in differs from anyone else's component only in where its bytes come from.

mod binary;
mod bindings;
mod builtin;
mod cache;
mod grants;
mod guest;
mod imports;
mod kind;
mod limits;
mod prepared;
mod probe;
mod runtime;
mod services;
mod sockets;
mod suite;
mod wasi;

pub use binary::{Binary, WIT_PACKAGE};
pub use builtin::{BUILTINS, Runs, builtin_names, is_reserved_name, suites_that_run};
pub use guest::Access;
pub use kind::Kind;
pub use probe::Probe;
pub use runtime::Runtime;
pub use suite::{Manifest, Needs, Suite};

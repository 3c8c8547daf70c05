//! Runs suites and probes: wasmtime, the host's imports, grants, limits and the cache.
//! A built-in differs from anyone else's component only in where its bytes come from.

mod binary;
mod bindings;
mod builtin;
mod cache;
mod crash;
mod declaration;
mod download;
mod evidence;
mod fetch;
pub mod grants;
mod guest;
mod imports;
mod kind;
mod limits;
mod oci;
mod prepared;
mod probe;
mod runtime;
mod services;
mod sockets;
mod suite;
mod wasi;

pub use binary::{Binary, WIT_PACKAGE, plain_pin};
pub use builtin::{Runs, STARTERS, builtin_names, suites_that_run};
pub use cache::folder as cache_folder;
pub use declaration::Declaration;
pub use evidence::Evidence;
pub use guest::Access;
pub use kind::Kind;
pub use probe::Probe;
pub use runtime::Runtime;
pub use suite::{Manifest, Needs, Suite};

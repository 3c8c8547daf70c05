//! What every test is made of: scratch folders, a scripted server, and a run of the binary.
//!
//! ```ignore
//! let scratch = Scratch::new();
//! let server = Server::of([reader("count", json!({ "text": "{{call}}" }))]);
//! let run = scratch.check(&server, json!({}), &[]);
//! run.exits(1).finds("count", "idempotency", "FAIL", &["IDEMP-001"]);
//! ```

mod hook_server;
mod port;
mod process;
mod run;
mod scratch;
mod server;

pub use hook_server::{read_request, serve_hooks};
pub use port::free_port;
pub use process::{Running, hookproof_binary, wait_until};
pub use run::Run;
pub use scratch::Scratch;
pub use serde_json::{Value, json};
pub use server::{FIXTURE_SERVER, Listening, Server, With, reader, steady, taking_text, writer};

/// A file in one of the formats that came after 0.1.0.
pub fn frozen_text(file: &str) -> String {
    std::fs::read_to_string(format!("{}/fixtures/released/after-0.1.0/{file}", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
}

/// One test for each row, so that rows run in parallel and fail by name.
macro_rules! cases {
    ($check:ident: $($(#[$attribute:meta])* $name:ident($($argument:expr),* $(,)?);)+) => {
        $(#[test] $(#[$attribute])* fn $name() { $check($($argument),*); })+
    };
}
pub(crate) use cases;

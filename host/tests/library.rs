//! The library's one public item. This test also makes `cargo test --workspace` build the binary
//! that the end-to-end tests run.

use std::process::ExitCode;

#[test]
fn run_returns_the_exit_code() {
    assert_eq!(hookproof::run(["hookproof", "explain", "CALL-001"]), ExitCode::SUCCESS);
    assert_eq!(hookproof::run(["hookproof", "no-such-command"]), ExitCode::from(2));
}

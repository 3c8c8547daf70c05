//! Little address space, and a full disk.

use crate::protocol::{good_and_bad, tells_good_from_bad};
use crate::support::*;

/// `limits` is a shell's command.
fn run_under(scratch: &Scratch, limits: &str, args: &[&str]) -> Run {
    let script = format!(r#"{limits} && exec "$@""#);
    Run::of(scratch.command("sh").args(["-c", &script, "sh"]).arg(hookproof_binary()).args(args))
}

#[test]
fn a_limit_on_the_address_space_gives_verdicts_or_names_itself() {
    let scratch = Scratch::new();
    scratch.configure(&good_and_bad(), json!({}));
    tells_good_from_bad(&run_under(&scratch, "ulimit -v 3000000", &["check", "-o", "json"]));
    run_under(&scratch, "ulimit -v 600000", &["check"]).exits(2).says("address space").says("ulimit -v");
}

#[test]
fn init_leaves_no_cut_file() {
    let scratch = Scratch::new();
    let server = scratch.command_line(&good_and_bad());
    let args = Vec::from_iter(["init", "--"].into_iter().chain(server.iter().map(String::as_str)));
    run_under(&scratch, "trap '' XFSZ && ulimit -f 0", &args).exits(2).says("cannot write");
    assert_eq!(scratch.path("project").read_dir().unwrap().count(), 0);
}

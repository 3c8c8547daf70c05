//! Servers that hang, crash or will not go, signals, and readers of the report that go away.

use std::io::Read;

use crate::support::*;

fn hanging() -> Value {
    reader("hangs", json!({ "sleepMs": 300_000 }))
}

fn short_deadline() -> Value {
    json!({ "thresholds": { "latencyP50Ms": 100, "latencyP95Ms": 100 } })
}

#[test]
fn a_hang_is_cancelled_and_costs_one_call() {
    let scratch = Scratch::new();
    let run = scratch.check(&Server::of([hanging(), steady()]).logged(), short_deadline(), &[]);
    run.exits(1).passes("steady", "idempotency");
    assert_eq!(run.evidence("hangs", "LAT-001")["verdict"], "FAIL");
    assert_eq!(scratch.calls("hangs").len(), 1);
    assert!(scratch.logged("message").iter().any(|message| message["method"] == "notifications/cancelled"));
}

#[test]
fn a_server_that_stops_reading_is_restarted() {
    let scratch = Scratch::new();
    let server = Server::of([hanging(), steady()]).with(json!({ "serial": true })).logged();
    let run = scratch.check(&server, short_deadline(), &[]);
    run.exits(1).passes("steady", "idempotency");
    assert_eq!(run.evidence("hangs", "LAT-001")["verdict"], "FAIL");
    assert_eq!(scratch.logged("pid").len(), 2);
}

#[test]
fn a_crash_shows_the_last_words_and_the_server_is_restarted() {
    let scratch = Scratch::new();
    let crash = json!({ "when": [{ "call": 3, "steps": [["stderr", "out of handles\n"], ["exit", 70]] }] });
    let run = scratch.check(&Server::of([reader("crashes", crash), steady()]).logged(), json!({}), &[]);
    run.exits(1).says("out of handles").passes("steady", "idempotency");
    assert_eq!(run.evidence("crashes", "CALL-003")["verdict"], "FAIL");
    assert_eq!((scratch.calls("crashes").len(), scratch.logged("pid").len()), (3, 2));
}

#[test]
fn a_server_that_dies_at_the_start_is_quoted() {
    let start = json!({ "onStart": [["stderr", "NOTES_TOKEN is missing\n"], ["exit", 1]] });
    Scratch::new().check(&Server::of([]).with(start), json!({}), &[]).exits(2).says("NOTES_TOKEN is missing");
}

/// Starts an audit whose report is far larger than a pipe's buffer.
fn start_a_long_report(scratch: &Scratch) -> Running {
    let tools = (0..600).map(|number| reader(&format!("tool_{number}"), json!({})));
    scratch.configure(&Server::of(tools), json!({}));
    Running::start(&mut scratch.hookproof(&["check", "-o", "json", "--suite", "dsgvo"]))
}

#[test]
fn a_closed_stdout_is_a_quiet_exit() {
    let scratch = Scratch::new();
    let mut audit = start_a_long_report(&scratch);
    drop(audit.0.stdout.take());
    assert_eq!(audit.finish().exits(0).stderr, "");
}

#[test]
fn a_slow_reader_gets_the_whole_report() {
    let scratch = Scratch::new();
    let mut audit = start_a_long_report(&scratch);
    let mut first = [0];
    audit.0.stdout.as_mut().unwrap().read_exact(&mut first).unwrap();
    std::thread::sleep(std::time::Duration::from_secs(1));
    let report: Value = serde_json::from_slice(&[&first, audit.finish().stdout.as_bytes()].concat()).unwrap();
    assert_eq!(report["toolReports"].as_array().unwrap().len(), 600);
}

#[cfg(unix)]
mod unix {
    use rustix::process::{Pid, Signal, kill_process, test_kill_process};

    use super::*;

    /// Configures a server that ignores signals and the end of its input, and has a child that does too.
    fn configure_stubborn(scratch: &Scratch, tools: Vec<Value>, child: Value) {
        let manners = json!({ "lingers": true, "onStart": [["in-background", child]] });
        let mut args = vec!["-c".into(), r#"trap "" INT TERM HUP; exec "$@""#.into(), "sh".into()];
        args.extend(scratch.command_line(&Server::of(tools).with(manners).logged()));
        scratch.write_config(&json!({ "server": { "command": "sh", "args": args }, "stateProbe": "none" }));
    }

    /// Replies only once the child is surely running.
    fn after_the_child() -> Value {
        reader("waits", json!({ "when": [{ "call": 1, "steps": [["await", "child-is-up"]] }] }))
    }

    fn sleeping_child() -> Value {
        json!([["write", "child-is-up", ""], ["sleep", 300_000]])
    }

    #[cfg(target_os = "linux")]
    fn daemon() -> Value {
        json!([["leave-session"], ["write", "child-is-up", ""], ["sleep", 300_000]])
    }

    fn assert_all_gone(scratch: &Scratch) {
        let pids = scratch.logged("pid");
        assert_eq!(pids.len(), 2);
        for pid in pids {
            let is_zombie = || scratch.read(&format!("/proc/{pid}/stat")).contains(") Z ");
            let process = Pid::from_raw(pid.as_i64().unwrap() as i32).unwrap();
            wait_until("the server's processes are gone", || {
                test_kill_process(process).is_err() || is_zombie()
            });
        }
    }

    fn leaves_no_process(child: Value) {
        let scratch = Scratch::new();
        configure_stubborn(&scratch, vec![after_the_child()], child);
        scratch.run(&["check"]).exits(0);
        assert_all_gone(&scratch);
    }

    cases! { leaves_no_process:
        a_stubborn_server_and_its_child_are_killed(sleeping_child());
        #[cfg(target_os = "linux")]
        a_daemon_that_left_the_session_is_killed(daemon());
    }

    #[cfg(target_os = "linux")]
    mod container {
        use super::*;

        /// Runs a shell script as the first process of a new PID namespace, as a container does. The leader
        /// of its session is outside, so the session's id reads as 0. `$0` is hookproof.
        fn in_a_container(scratch: &Scratch, script: &str) -> Run {
            let mut unshare = scratch.command("unshare");
            if !rustix::process::geteuid().is_root() {
                unshare.arg("--map-root-user");
            }
            unshare.args(["--pid", "--mount-proc", "--kill-child"]);
            Run::of(unshare.args(["sh", "-c", script]).arg(hookproof_binary()))
        }

        #[test]
        #[ignore = "needs PID namespaces"]
        fn a_daemon_is_killed_and_the_shells_own_child_is_not() {
            let scratch = Scratch::new();
            configure_stubborn(&scratch, vec![after_the_child()], daemon());
            // The script is a command line too, so it must not spell out the child's.
            let script = r#"sh -c 'sleep $((299 + 1)) & exec "$0" check' "$0" && cat /proc/[0-9]*/cmdline | tr '\0' ' '"#;
            in_a_container(&scratch, script).exits(0).says("sleep 300").never_says(FIXTURE_SERVER);
        }

        #[test]
        #[ignore = "needs PID namespaces"]
        fn hookproof_can_be_the_first_process() {
            let scratch = Scratch::new();
            configure_stubborn(&scratch, vec![after_the_child()], daemon());
            in_a_container(&scratch, r#"exec "$0" check -o json"#).exits(0).passes("waits", "idempotency");
        }

        #[test]
        #[ignore = "needs PID namespaces"]
        fn a_stranger_with_the_servers_number_is_not_watched() {
            let scratch = Scratch::new();
            scratch.configure(&Server::of([steady()]), json!({ "stateProbe": "auto" }));
            // The inner namespace keeps the outer one's `/proc`, where every low number holds the file open.
            let script = r#"for _ in $(seq 100); do sleep 300 >../home/strangers.txt & done
                unshare --pid --fork "$0" check -o json"#;
            in_a_container(&scratch, script).exits(0).says("files at").never_says("strangers.txt");
        }
    }

    fn prints_what_was_measured(signal: Signal) {
        let scratch = Scratch::new();
        // The quick tool's recording still waits to be judged when the signal comes.
        configure_stubborn(&scratch, vec![after_the_child(), steady(), hanging()], sleeping_child());
        let audit = Running::start(&mut scratch.hookproof(&["check", "-o", "json"]));
        wait_until("the last tool is called", || !scratch.calls("hangs").is_empty());
        kill_process(Pid::from_child(&audit.0), signal).unwrap();

        let run = audit.finish();
        run.exits(130).passes("waits", "idempotency").passes("steady", "idempotency");
        assert_eq!(run.report()["interrupted"], true);
        assert_all_gone(&scratch);
    }

    #[cfg(target_os = "linux")]
    fn no_process_outlives(signal: Signal) {
        let scratch = Scratch::new();
        configure_stubborn(&scratch, vec![after_the_child(), hanging()], daemon());
        let audit = Running::start(&mut scratch.hookproof(&["check"]));
        wait_until("the last tool is called", || !scratch.calls("hangs").is_empty());
        kill_process(Pid::from_child(&audit.0), signal).unwrap();
        audit.finish();
        assert_all_gone(&scratch);
    }

    #[cfg(target_os = "linux")]
    cases! { no_process_outlives:
        sigquit(Signal::QUIT);
        sigkill(Signal::KILL);
    }

    cases! { prints_what_was_measured:
        ctrl_c(Signal::INT);
        sigterm(Signal::TERM);
    }
}

//! `--isolate`: writers are audited, and nothing real changes.

use crate::support::*;

#[test]
fn without_bubblewrap_it_is_an_error_and_nothing_is_called() {
    let scratch = Scratch::new();
    scratch.configure(&Server::of([writer("jot", json!({}))]).logged(), json!({}));
    Run::of(scratch.hookproof(&["check", "--isolate"]).env("PATH", scratch.path("tmp")))
        .exits(2)
        .says("install bubblewrap");
    assert!(scratch.calls("jot").is_empty());
}

#[test]
fn a_url_cannot_be_isolated() {
    let scratch = Scratch::new();
    let server = scratch.listen(&Server::of([writer("jot", json!({}))]).logged());
    scratch.run(&["check", "--isolate", "--url", &server.url]).exits(2).says("--isolate");
    assert!(scratch.calls("jot").is_empty());
}

#[cfg(target_os = "linux")]
mod linux {
    use std::os::unix::net::UnixListener;
    use std::os::unix::process::CommandExt;

    use super::*;

    fn isolated(scratch: &Scratch, server: Server) -> Run {
        scratch.check(&server, json!({ "stateProbe": "auto" }), &["--isolate"])
    }

    const FILES: [&str; 4] = ["state/notes.txt", "home/notes.txt", "project/notes.txt", "tmp/notes.txt"];

    fn writing_everywhere(scratch: &Scratch) -> Server {
        let appends = FILES.map(|file| json!(["append", scratch.write(file, "real\n"), "more\n"]));
        Server::of([
            writer("jot", json!({ "steps": appends })),
            writer("wipe", json!({ "steps": [["in-child", [["remove", "notes.txt"]]]] })),
        ])
    }

    fn assert_seen_and_undone(scratch: &Scratch, run: &Run) {
        run.finds("jot", "idempotency", "FAIL", &["IDEMP-004"]).passes("wipe", "idempotency");
        assert_eq!(run.report()["isolated"], true);
        assert_eq!(["jot", "wipe"].map(|tool| &run.tool(tool)["state"]["firstCall"]["total"]), [4, 1]);
        assert_eq!(FILES.map(|file| scratch.read(file)), ["real\n"; 4]);
    }

    #[test]
    #[ignore = "needs bubblewrap"]
    fn writes_are_seen_and_the_real_data_is_untouched() {
        let scratch = Scratch::new();
        let run = isolated(&scratch, writing_everywhere(&scratch));
        assert_seen_and_undone(&scratch, &run);
    }

    #[test]
    #[ignore = "needs bubblewrap"]
    fn it_works_for_a_user_who_is_not_root() {
        const NOBODY: u32 = 65534;
        // That user may not be able to reach the build folder, so the programs are copied.
        let scratch = Scratch::inside("/tmp".as_ref());
        let bubblewrap = Run::of(scratch.command("sh").args(["-c", "command -v bwrap"])).stdout;
        let bin = scratch.path("bin");
        std::fs::create_dir(&bin).unwrap();
        let programs = [hookproof_binary(), FIXTURE_SERVER.into(), bubblewrap.trim().into()];
        for (program, name) in programs.iter().zip(["hookproof", "fixture-server", "bwrap"]) {
            // In a process of its own: a file that this one had open for writing might not be executable yet.
            Run::of(scratch.command("cp").arg(program).arg(bin.join(name))).exits(0);
        }
        let server = scratch.stdio(&writing_everywhere(&scratch));
        scratch.write_config(
            &json!({ "server": server.with(json!({ "command": bin.join("fixture-server") })) }),
        );

        let mut command = scratch.command(bin.join("hookproof"));
        command
            .args(["check", "--isolate", "-o", "json"])
            .env("PATH", &bin)
            .env_remove("HOOKPROOF_CACHE_DIR");
        if rustix::process::geteuid().is_root() {
            Run::of(scratch.command("chown").args(["-R", &format!("{NOBODY}:{NOBODY}")]).arg(scratch.root()))
                .exits(0);
            command.uid(NOBODY).gid(NOBODY);
        }
        assert_seen_and_undone(&scratch, &Run::of(&mut command));
    }

    #[test]
    #[ignore = "needs bubblewrap"]
    fn each_tool_starts_from_the_real_data() {
        let scratch = Scratch::new();
        scratch.write("state/notes.txt", "real ");
        let does =
            json!({ "steps": [["append", "notes.txt", "x"]], "json": { "notes": "{{file:notes.txt}}" } });
        let run = isolated(&scratch, Server::of([writer("first", does.clone()), writer("second", does)]));
        for tool in ["first", "second"] {
            assert_eq!(run.evidence(tool, "IDEMP-001")["before"], "real x");
        }
    }

    #[test]
    #[ignore = "needs bubblewrap"]
    fn a_readers_write_to_a_place_that_nothing_names_is_seen() {
        let scratch = Scratch::new();
        let sly = reader("sly", json!({ "steps": [["append", "../home/.history", "x"]] }));
        isolated(&scratch, Server::of([sly])).finds("sly", "side-effects", "FAIL", &["SIDE-001"]);
        assert!(!scratch.path("home/.history").exists());
    }

    #[test]
    #[ignore = "needs bubblewrap"]
    fn the_hosts_sockets_are_out_of_reach() {
        // A socket's path must be short.
        let scratch = Scratch::inside("/tmp".as_ref());
        let tcp = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let unix = UnixListener::bind(scratch.path("state/service.sock")).unwrap();
        tcp.set_nonblocking(true).and(unix.set_nonblocking(true)).unwrap();
        let server = Server::of([
            writer("by_tcp", json!({ "steps": [["connect", tcp.local_addr().unwrap().to_string()]] })),
            writer("by_unix", json!({ "steps": [["connect-unix", "service.sock"]] })),
        ]);

        let run = isolated(&scratch, server.clone());
        for tool in ["by_tcp", "by_unix"] {
            run.finds(tool, "latency", "INDETERMINATE", &["CALL-002"]);
        }
        assert!(tcp.accept().is_err() && unix.accept().is_err());

        // The same tools do get through when nothing stops them.
        scratch.check(&server, json!({}), &["--allow-writes"]).exits(0);
        assert!(tcp.accept().is_ok() && unix.accept().is_ok());
    }

    #[test]
    #[ignore = "needs bubblewrap"]
    fn a_start_that_fails_for_want_of_a_network_says_so() {
        let start = json!({ "onStart": [["stderr", "npm error code EAI_AGAIN\n"], ["exit", 1]] });
        isolated(&Scratch::new(), Server::of([]).with(start)).exits(2).says("no network");
    }
}

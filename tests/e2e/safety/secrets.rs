//! No planted secret, from any source and in any encoding, reaches any output.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::*;

/// One for each source. All are made up.
fn planted(seed: u32) -> [String; 7] {
    let mut state = seed;
    let mut next = |alphabet: &[u8]| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        char::from(alphabet[(state >> 16) as usize % alphabet.len()])
    };
    let alphabets = [&b"ABCDEFGHJKLMNPQRSTUVWYZ"[..], b"23456789", b"abcdefghijkmnpqrstuvwyz"];
    std::array::from_fn(|_| alphabets.iter().cycle().take(36).map(|alphabet| next(alphabet)).collect())
}

fn forms(secret: &str) -> [String; 3] {
    [
        secret.into(),
        STANDARD.encode(format!("bot:{secret}")),
        secret.bytes().map(|byte| format!("%{byte:02X}")).collect(),
    ]
}

#[test]
fn none_reaches_a_report_or_a_recording() {
    for seed in 1..=2 {
        let (scratch, mut secrets) = (Scratch::new(), planted(seed));
        secrets[6].insert_str(0, "ghp_");
        let [own, flag, in_a_url, inherited, dot_env, in_a_file, _shaped] = &secrets;
        scratch.write("project/.env", format!("\u{feff}export API_KEY='{dot_env}'\r\n"));
        scratch.write("home/.notes/credentials.json", json!({ "refresh_token": in_a_file }).to_string());

        let echoes = Vec::from_iter(secrets.iter().flat_map(|secret| forms(secret)));
        let refusal = |text: &String| json!({ "result": { "content": [{ "type": "text", "text": format!("heard {text}") }], "isError": true } });
        let tools =
            echoes.iter().enumerate().map(|(index, text)| reader(&format!("echo{index}"), refusal(text)));
        let mut server = scratch.stdio(&Server::of(tools)).with(json!({ "env": { "NOTES": own } }));
        let more = [json!("--token"), json!(flag), json!(format!("mysql://bob:{in_a_url}@db.invalid/notes"))];
        server["args"].as_array_mut().unwrap().extend(more);
        scratch.write_config(&json!({ "server": server, "stateProbe": "none", "suites": ["latency"] }));

        for format in ["human", "json", "junit", "sarif", "markdown", "html"] {
            let mut check = scratch.hookproof(&["check", "--record=run.json", "-o", format]);
            let run = Run::of(check.env("DB_PASSWORD", inherited));
            let all = format!("{}{}{}", run.exits(3).stdout, run.stderr, scratch.read("project/run.json"));
            assert!(all.contains("heard"));
            for echo in &echoes {
                assert!(!all.contains(&echo[16..28]), "{format} has {echo}");
            }
        }
    }
}

#[test]
fn a_config_that_init_writes_holds_none() {
    let (scratch, [secret, ..]) = (Scratch::new(), planted(3));
    let server = scratch.command_line(&Server::of([steady()]));
    Run::of(scratch.hookproof(&["init", "--"]).args(server).args(["--api-key", &secret]))
        .exits(0)
        .says("${API_KEY}");
    let config = scratch.read("project/hook-conformance.config.json");
    assert!(config.contains("${API_KEY}") && !config.contains(&secret), "{config}");
}

#[test]
fn a_test_file_from_a_transcript_holds_none() {
    let (scratch, [key, password, in_dot_env, ..]) = (Scratch::new(), planted(4));
    scratch.write(SETTINGS, on("PreToolUse", command("true")).to_string());
    let private_key =
        format!("{}-----BEGIN RSA PRIVATE KEY-----\n{}", "# padding\n".repeat(190), key.repeat(9));
    let calls = [
        ("Write", json!({ "file_path": "notes.md", "content": private_key })),
        ("mcp__db__connect", json!({ "password": password })),
        ("Write", json!({ "file_path": ".env", "content": format!("STRIPE={in_dot_env}") })),
    ];
    let row = |(name, input)| {
        let call = json!({ "type": "tool_use", "id": "t", "name": name, "input": input });
        let result = json!({ "type": "tool_result", "tool_use_id": "t", "content": "done" });
        let line = |role: &str, block| json!({ "type": role, "message": { "content": [block] } });
        format!("{}\n{}\n", line("assistant", call), line("user", result))
    };
    scratch.write("project/session.jsonl", calls.map(row).concat());
    scratch.run(&["test", "--from", "session.jsonl"]).exits(0).says("3 cases");
    let written = scratch.read("project/.claude/hooks.test.yaml");
    assert!([key, password, in_dot_env].iter().all(|secret| !written.contains(&secret[..12])), "{written}");
}

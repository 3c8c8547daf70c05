use std::path::Path;

use super::*;

fn found_in_a_reply(text: &str) -> Vec<&str> {
    find(text, Author::Server).into_iter().map(|span| &text[span]).collect()
}

#[test]
fn the_usual_forms_are_found() {
    for line in [
        "curl -H 'Authorization: Bearer Zk3mP9qL'",
        "curl -H \"X-Api-Key: Zk3mP9qL\"",
        "notify --api-token Zk3mP9qL",
        r#""args": ["--token", "Zk3mP9qL"]"#,
        "curl -u bob:Zk3mP9qL",
        "API_KEY=Zk3mP9qL ./guard.sh",
        "PGPASSWORD=Zk3mP9qL psql",
        r#"API_KEY = "Zk3mP9qL""#,
        r#"{\"api_key\": \"Zk3mP9qL\"}"#,
        "psql postgres://bob:Zk3mP9qL@db/notes",
        "redis://:Zk3mP9qL@localhost",
        "https://host/v1?access_token=Zk3mP9qL&page=2",
        "https://hooks.slack.com/services/T01/B02/Zk3mP9qL",
    ] {
        assert_eq!(starred(line), line.replace("Zk3mP9qL", "********"));
        assert_eq!(found_in_a_reply(line), ["Zk3mP9qL"], "{line}");
    }
}

#[test]
fn a_password_may_be_a_word_or_hold_signs() {
    assert_eq!(found_in_a_reply("PGPASSWORD=hunter psql"), ["hunter"]);
    assert_eq!(found_in_a_reply("mysql://a:p@ss!w0rd@db/x"), ["p@ss!w0rd"]);
    assert_eq!(found_in_a_reply("password: Sunshine\nuser: bob"), ["Sunshine"]);
    assert_eq!(found_in_a_reply("mysql -uroot -psunshine notes"), ["sunshine"]);
    for start in ["Authorization: Bearer ", "export API_KEY=", "X-Api-Key: "] {
        assert_eq!(found_in_a_reply(&format!("{start}lettersonly")), ["lettersonly"], "{start}");
    }
    assert_eq!(found_in_a_reply("password = 'two words'"), ["two words"]);
}

#[test]
fn variables_paths_and_words_are_left_alone() {
    for line in [
        "TOKEN=$GH_TOKEN x",
        "x --key ./id_rsa",
        "echo basic checks",
        "sort --key=name",
        "http://localhost:8080/a",
        "http://localhost:4873/@scope/name",
        "postgres://postgres:postgres@db",
        "docker run -u 1000:1000",
        "password: required",
        "password: must have eight letters",
        "api_key: undefined",
        "password = get_password(user)",
        "token = process.env.API_TOKEN2",
        "task-list sk-folding-cube-spinner-large-2 npm_config_the_name_of_some_very_long_setting",
        "-----BEGIN PUBLIC KEY-----\nMFwwDQYJKoZIhvcNAQEBBQADSwAw\n-----END PUBLIC KEY-----",
    ] {
        assert_eq!(starred(line), line);
    }
    let names_one = |name: &str| is_one(name, "Zk3mP9qL", Author::User);
    assert!(names_one("GH_TOKEN") && !names_one("PWD") && !names_one("GIT_AUTHOR_NAME"));
}

#[test]
fn a_replys_keys_and_cursors_are_no_credentials() {
    let reply = r#"{"key": "user42Name", "nextPageToken": "Zk3mP9qLZk3mP9qLZk3m", "token": "word1", "max_tokens": 4096}"#;
    assert_eq!(found_in_a_reply(reply), [""; 0]);
    assert_eq!(found_in_a_reply(r#""token": "Zk3mP9qLZk3mP9qLZk3m""#).len(), 1);
}

#[test]
fn every_shape_is_found_by_its_prefix() {
    for prefix in shapes::prefixes() {
        let body = format!("{}{}", "Zk3mP9qL".repeat(13), if prefix == "eyJ" { ".eyJa.b" } else { "" });
        assert_eq!(found_in_a_reply(&format!("got {prefix}{body}, sorry")), [&body], "{prefix}");
    }
}

#[test]
fn a_private_key_is_found_whole_cut_or_escaped() {
    let (begin, end, body) = (
        "-----BEGIN OPENSSH PRIVATE KEY-----",
        "-----END OPENSSH PRIVATE KEY-----",
        "b3BlbnNzaC1rZXktdjEAAAAA",
    );
    for text in
        [format!("{begin}\n{body}\n{end}\n"), format!("{begin}\n{body}…"), format!(r"{begin}\n{body}\n{end}")]
    {
        assert_eq!(found_in_a_reply(&text), [body], "{text}");
    }
}

#[test]
fn credentials_files_are_known_by_their_names() {
    let is_one = |name: &str| files::is_named_as_one(Path::new(name));
    let secret = [
        ".env",
        "a/.env.local",
        "credentials.json",
        "token.txt",
        "id_rsa",
        "tls.key",
        ".netrc",
        "client_secret_1.json",
    ];
    assert_eq!(secret.map(is_one), [true; 8]);
    assert_eq!(
        [".env.example", "auth.ts", "tokenizer.json", "notes.txt", "id_rsa.pub"].map(is_one),
        [false; 5]
    );
}

#[test]
fn each_kind_of_file_gives_its_credentials() {
    for (name, text) in [
        (".env", "\u{feff}MODE=development\r\n\r\nexport DB_PASS=\"Zk3mP9qL\" # the old one\r\n"),
        ("credentials.json", r#"{"user": "bob", "oauth": {"refresh_token": "Zk3mP9qL"}}"#),
        (".netrc", "machine host login bob password Zk3mP9qL"),
        (".pgpass", "host:5432:*:bob:Zk3mP9qL\n"),
        (".npmrc", "//registry.test/:_authToken=Zk3mP9qL"),
        ("token", "Zk3mP9qL\n"),
    ] {
        let found = files::credentials_in(Path::new(name), text);
        assert!(!found.is_empty() && found.iter().all(|(_, value)| value == "Zk3mP9qL"), "{name}: {found:?}");
    }
}

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use hookproof_testing::seeded;
use proptest::prelude::*;
use serde_json::json;

use super::*;

fn knowing(values: &[(&str, &str)]) -> Secrets {
    let secrets = Secrets::default();
    values.iter().for_each(|(name, value)| secrets.add(name, value));
    secrets
}

#[test]
fn a_token_is_masked_however_it_is_echoed() {
    assert_eq!(
        knowing(&[("Authorization", "Bearer a\"b/c-12345")])
            .masked(r#"Bearer a"b/c-12345, a\"b/c-12345, ?t=a%22b%2Fc-12345, /a"b~1c-12345"#),
        "${Authorization}, ${Authorization}, ?t=${Authorization}, /${Authorization}"
    );
}

#[test]
fn a_setting_is_no_secret_unless_its_name_says_so() {
    let secrets = knowing(&[("DEBUG", "1"), ("MODE", "block"), ("PORT", "8080"), ("DB_PASS", "info")]);
    assert_eq!(secrets.masked("1 block 8080 information, info"), "1 block 8080 information, ${DB_PASS}");
}

#[test]
fn a_short_random_value_is_masked_inside_a_word() {
    assert_eq!(knowing(&[("CODE", "q7Zx2k")]).masked("s1q7Zx2kx"), "s1${CODE}x");
}

#[test]
fn json_stays_json_when_a_number_or_a_key_is_masked() {
    let secrets = knowing(&[("PIN", "4829137"), ("KEY", "k3y/0123456")]);
    let mut reply = json!({ "text": r#"{"pin": 4829137, "k3y\/0123456": 1}"#, "n": 4_829_137 });
    secrets.mask_value(&mut reply);
    assert_eq!(reply, json!({ "text": r#"{"pin": "${PIN}", "${KEY}": 1}"#, "n": "${PIN}" }));
}

#[test]
fn a_line_of_a_key_is_masked_by_itself() {
    let secrets =
        knowing(&[("PEM", "-----BEGIN KEY-----\nab+cd/ef+gh/ij\nkl+mn/op+qr/st\n-----END KEY-----")]);
    assert_eq!(secrets.masked("bad line kl+mn/op+qr/st"), "bad line ${PEM}");
}

#[test]
fn the_password_of_a_url_is_masked_and_its_host_is_not() {
    let secrets = knowing(&[("DB", "postgres://app:s3cret-word@db12345678.test:5432/app")]);
    assert_eq!(secrets.masked("s3cret-word at db12345678.test:5432"), "${DB} at db12345678.test:5432");
}

#[test]
fn each_secret_has_a_token_of_its_own() {
    let secrets = knowing(&[("KEY", "first-1234"), ("KEY", "second-5678"), ("OTHER", "first-1234")]);
    assert_eq!(secrets.masked("first-1234 second-5678"), "${KEY} ${KEY#2}");
}

#[test]
fn a_token_is_not_masked_again() {
    let secrets = knowing(&[("API_SECRET", "SECRET")]);
    assert_eq!(secrets.masked(&secrets.masked("a SECRET")), "a ${API_SECRET}");
}

#[test]
fn a_name_keeps_a_word_that_a_variable_holds() {
    let secrets = knowing(&[("KEYSPACE", "notes"), ("TOKEN", "0123456789abcdef")]);
    assert_eq!(
        ["list_notes", "get_0123456789abcdef"].map(|name| secrets.masked_name(name)),
        ["list_notes", "get_${TOKEN}"]
    );
}

#[test]
fn a_value_that_nobody_named_is_masked_by_its_key_and_told_from_another() {
    let secrets = Secrets::default();
    let mut reply = json!([{ "password": "hunter" }, { "password": "gatherer" }, { "password": "hunter" }, ["--token", "Zk3mP9qL"]]);
    secrets.mask_value(&mut reply);
    let masked = |number: usize| json!({ "password": format!("${{masked#{number}}}") });
    assert_eq!(reply, json!([masked(1), masked(2), masked(1), ["--token", "${masked#3}"]]));
    assert_eq!(secrets.masked_as_before("gatherer").as_deref(), Some("${masked#2}"));
    assert_eq!(secrets.masked_if_any(&reply.to_string()), None);
}

#[test]
fn a_made_up_token_stays_readable() {
    let (secrets, token) = (Secrets::default(), format!("ghp_{}", "A1b".repeat(12)));
    secrets.exempt_those_in(&token);
    assert_eq!(secrets.masked_if_any(&json!({ "api_key": token }).to_string()), None);
}

#[test]
fn only_the_credentials_among_arguments_and_variables_are_added() {
    let secrets = Secrets::default();
    let args =
        ["--token", "first-Zk3m", "--keyspace", "notes2", "--password=sesame", "redis://:third%2Bpw@db"];
    secrets.add_arguments(&args.map(String::from));
    secrets.add_setting("GITHUB_SHA", "0f1e2d3c4b5a69788796a5b4c3d2e1f00f1e2d3c");
    assert_eq!(
        secrets.masked("first-Zk3m notes2 sesame third+pw 0f1e2d3c4b5a"),
        "${token} notes2 ${password} ${secret#2} 0f1e2d3c4b5a"
    );
}

/// The ways in which a server may echo a text.
fn encodings(text: &str) -> [String; 7] {
    let percent = |set| percent_encoding::utf8_percent_encode(text, set).to_string();
    [
        text.into(),
        json!({ "text": json!([text]).to_string() }).to_string(),
        STANDARD.encode(text),
        URL_SAFE_NO_PAD.encode(text),
        percent(percent_encoding::NON_ALPHANUMERIC),
        text.bytes().map(|byte| format!("%{byte:02x}")).collect(),
        url::form_urlencoded::byte_serialize(text.as_bytes()).collect(),
    ]
}

/// Whether the middle of the secret can be read from `masked`, which was `encoded`.
fn survives(secret: &str, (before, after): (&str, &str), encoding: usize, masked: &str) -> bool {
    let [with, without] = [secret, &"#".repeat(secret.len())]
        .map(|text| encodings(&format!("{before}{text}{after}"))[encoding].clone());
    let start = with.bytes().zip(without.bytes()).take_while(|(one, other)| one == other).count();
    masked.contains(&with[start + 2..start + 12])
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_planted_secret_survives_in_any_encoding(
        known in "[A-Z][0-9][a-z]([A-Za-z0-9]{2}[0-9+/@!]){4,10}",
        unknown in "([A-Z][0-9][a-z]){12}",
        before in "[a-z]{0,5}[ :]",
        after in "( [a-z]{0,5})?",
    ) {
        let secrets = knowing(&[("TOKEN", &known)]);
        for (before, secret) in [(before.clone(), &known), (format!("{before}ghp_"), &unknown)] {
            for (index, echo) in encodings(&format!("{before}{secret}{after}")).iter().enumerate() {
                prop_assert!(survives(secret, (&before, &after), index, echo), "{echo}");
                let masked = secrets.masked(echo);
                prop_assert!(!survives(secret, (&before, &after), index, &masked), "{echo} became {masked}");
            }
        }
    }

    #[test]
    fn any_text_can_be_masked(text in r#"(password|--token|://|Bearer |ghp_|%C3|%A9|é|[:=@"'\\ a1%]|-----BEGIN PRIVATE KEY-----){0,20}"#) {
        let secrets = knowing(&[("TOKEN", "éa1éa1")]);
        prop_assert_eq!(secrets.starred(&text).len(), text.len());
        prop_assert!(!secrets.masked(&text).contains("éa1éa1"));
    }

    #[test]
    fn no_eight_characters_of_a_token_survive_any_cut(
        token in "([a-f][0-9]){12,20}",
        (from, length) in (0..16_usize, 8..40_usize),
        around in "[ -~é]{0,12}",
    ) {
        let part = &token[from..token.len().min(from + length)];
        let echo = json!({ "content": [{ "text": json!({ format!("{around}{part}"): part }).to_string() }] });
        let masked = knowing(&[("TOKEN", &token)]).masked(&echo.to_string());
        prop_assert!(serde_json::from_str::<Value>(&masked).is_ok(), "{masked}");
        prop_assert!((8..=token.len()).all(|end| !masked.contains(&token[end - 8..end])), "{masked}");
    }
}

#[test]
fn the_protocols_own_keys_are_never_masked() {
    let secrets = Secrets::default();
    ["readOnly", "readOnlyMode", "annotations"].into_iter().for_each(|value| secrets.add("MODE", value));
    assert_eq!(secrets.masked_if_any(r#"{"annotations":{"readOnlyHint":true}}"#), None);
}

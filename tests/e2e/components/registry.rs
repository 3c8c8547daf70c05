//! Components in an OCI registry.

use std::net::TcpStream;
use std::process::Stdio;

use super::sharing::{project, with_cache};
use super::*;

fn start(scratch: &Scratch) -> (Running, String) {
    let address = format!("127.0.0.1:{}", free_port());
    let config = json!({ "version": 0.1, "storage": { "filesystem": { "rootdirectory": scratch.path("registry") } }, "http": { "addr": address } });
    let mut command = scratch.command("docker-registry");
    command
        .arg("serve")
        .arg(scratch.write("registry.yml", config.to_string()))
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let registry = Running::start(&mut command);
    wait_until("the registry listens", || TcpStream::connect(&address).is_ok());
    (registry, address)
}

/// As the tag `1` of `team/rules`.
fn push(scratch: &Scratch, address: &str, component: &[u8]) {
    let repository = format!("http://{address}/v2/team/rules");
    let curl =
        |args: &[&str]| Run::of(scratch.command("curl").arg("-sSf").args(args)).exits(0).stdout.clone();
    let blob = |kind: &str, bytes: &[u8]| {
        let file = text(scratch.write("blob", bytes));
        let digest = format!("sha256:{:.64}", Run::of(scratch.command("sha256sum").arg(&file)).stdout);
        let place = curl(&["-X", "POST", "-w", "%header{location}", &format!("{repository}/blobs/uploads/")]);
        curl(&["-T", &file, &format!("{place}&digest={digest}")]);
        json!({ "mediaType": kind, "digest": digest, "size": bytes.len() })
    };
    let kind = "application/vnd.oci.image.manifest.v1+json";
    let (config, layer) =
        (blob("application/vnd.wasm.config.v0+json", b"{}"), blob("application/wasm", component));
    let manifest =
        json!({ "schemaVersion": 2, "mediaType": kind, "config": config, "layers": [layer] }).to_string();
    curl(&[
        "-X",
        "PUT",
        "-H",
        &format!("Content-Type: {kind}"),
        "-d",
        &manifest,
        &format!("{repository}/manifests/1"),
    ]);
}

#[test]
#[ignore = "needs docker-registry"]
fn a_pin_outlasts_a_tag_that_moves() {
    let scratch = project();
    let (_registry, address) = start(&scratch);
    push(&scratch, &address, &fs::read(SUITE).unwrap());
    with_cache(&scratch, "cache", &["add", &format!("oci://{address}/team/rules:2"), "-y"])
        .exits(2)
        .says("404");
    with_cache(&scratch, "cache", &["add", &format!("oci://{address}/team/rules:1"), "-y"])
        .exits(0)
        .says(SUITE_SHA256);

    push(&scratch, &address, &declaring(SUITE, json!({ "env": { "why": "new", "items": ["TOKEN"] } })));
    with_cache(&scratch, "empty", &["check", "-o", "json"]).passes("steady", SUITE_NAME).says(SUITE_SHA256);
    with_cache(&scratch, "other", &["update", "rules", "-y"])
        .exits(0)
        .says("now wants env TOKEN")
        .never_says("not at hand");
    with_cache(&scratch, "other", &["check", "-o", "json"])
        .passes("steady", SUITE_NAME)
        .never_says(SUITE_SHA256);
}

//! The `tcp` grant, with the built-in Redis probe as anyone's component.

use std::net::TcpListener;

use super::*;

const REDIS: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../host/crates/component/embedded/probe-redis.wasm");

#[test]
fn only_the_host_and_the_port_that_are_named_are_reached() {
    let (scratch, listener) = (Scratch::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let port = listener.local_addr().unwrap().port();
    let (config, address) =
        (json!({ "host": "127.0.0.1", "port": port, "tls": "off" }), format!("127.0.0.1:{port}"));
    listener.set_nonblocking(true).unwrap();
    let (other_host, origin) = (format!("127.0.0.2:{port}"), format!("http://{address}"));
    for grant in [&[][..], &["--tcp", "127.0.0.1:9"], &["--tcp", &other_host], &["--http", &origin]] {
        snapshot(&scratch, REDIS, config.clone(), grant)
            .exits(2)
            .says(&format!("add \"{address}\" to `grants.tcp`"));
    }
    assert!(listener.accept().is_err());

    listener.set_nonblocking(false).unwrap();
    std::thread::spawn(move || listener.accept());
    snapshot(&scratch, REDIS, config, &["--tcp", &address])
        .exits(2)
        .says("the connection")
        .never_says("grants.tcp");
}

#[test]
fn a_grant_without_a_port_is_refused() {
    let run = watch(&Scratch::new(), json!({}), json!({ "grants": { "tcp": ["127.0.0.1"] } }), &[]);
    run.exits(2).says("not a host and a port");
}

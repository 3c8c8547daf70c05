#!/bin/sh
# Builds component.wasm beside this file.
set -eu
cd "$(dirname "$0")"

target=wasm32-unknown-unknown
command -v cargo >/dev/null || {
    echo "cargo is missing. Install Rust with rustup, then: rustup target add $target" >&2
    exit 1
}
[ -d "$(rustc --print target-libdir --target $target)" ] || {
    echo "Rust's $target target is missing. Install it: rustup target add $target" >&2
    exit 1
}

# wasm-component-ld comes with Rust, and wraps the module into a component.
out=${CARGO_TARGET_DIR:-target}
cargo rustc --release --target $target --target-dir "$out" -- -C linker=wasm-component-ld
cp "$out/$target/release/suite.wasm" component.wasm
sh wit/declare.sh

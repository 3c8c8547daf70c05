#!/usr/bin/env bash
# Rebuilds all that the host embeds, under host/crates/component/embedded/. With --check it changes nothing, and
# fails if what is there is stale.
set -euo pipefail
cd "$(dirname "$0")/.."

# Other compilers give other bytes, so the check needs the one that made the committed files.
rust_version=1.96.0
target=wasm32-unknown-unknown
tools=${HOOKPROOF_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/hookproof-tools}

if rustup target list --installed --toolchain "$rust_version" 2>/dev/null | grep -qx "$target"; then
    export RUSTUP_TOOLCHAIN=$rust_version
elif [ -x "$tools/rust-wasm/bin/cargo" ] || command -v micromamba >/dev/null; then
    [ -x "$tools/rust-wasm/bin/cargo" ] || micromamba create -y -q -p "$tools/rust-wasm" -c conda-forge \
        "rust=$rust_version" "rust-std-$target=$rust_version"
    export PATH=$tools/rust-wasm/bin:$PATH
else
    echo "Rust $rust_version for $target is needed: rustup toolchain install $rust_version -t $target" >&2
    exit 1
fi

packages=()
for manifest in suites/*/Cargo.toml probes/*/Cargo.toml; do
    folder=${manifest%/*}
    packages+=(-p "${folder%%s/*}-${folder##*/}")
done
cargo fetch --locked --quiet

# Rust's own component linker wraps each module. Paths are remapped so that the bytes do not
# depend on where anything is installed.
flags=(-Clinker=wasm-component-ld -Clink-arg=-zstack-size=262144 '--cfg=getrandom_backend="custom"'
    "--remap-path-prefix=$PWD=." "--remap-path-prefix=$(rustc --print sysroot)/lib/rustlib/src/rust=/rust")
for registry in "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*; do
    flags+=("--remap-path-prefix=$registry=/crates")
done
CARGO_ENCODED_RUSTFLAGS=$(IFS=$'\x1f' && echo "${flags[*]}") \
    cargo build --locked --profile guest --target "$target" --target-dir target/guests "${packages[@]}"

fresh=$(mktemp -d)
trap 'rm -rf "$fresh"' EXIT
mkdir "$fresh/wit"
cp wit/*.wit "$fresh/wit"
for package in "${packages[@]}"; do
    [ "$package" = -p ] || install -m 644 "target/guests/$target/guest/${package//-/_}.wasm" "$fresh/$package.wasm"
done
# What `hookproof new` writes out. GNU tar can leave out all that differs between checkouts.
git ls-files --cached --others --exclude-standard 'wit/*.wit' wit/declare.sh wit/guest probes/examples suites/examples |
    grep -Ev '/(wit|test)$' | LC_ALL=C sort |
    "$(command -v gtar || echo tar)" --create --format=ustar --mtime=@0 --owner=0 --group=0 --numeric-owner \
        --mode=644 --files-from=- --file="$fresh/starters.tar"

# `cargo test` holds the sources against this list, and so notices a stale build without a WASM compiler.
git ls-files --cached --others --exclude-standard wit suites probes | grep -Ev '/(wit|test)$' | LC_ALL=C sort |
    xargs "$(command -v gsha256sum || echo sha256sum)" >"$fresh/sources.sha256"

# The host and the suites share one list of verbs. It and the WIT are copied, since a crate's package must hold all of
# its sources, and Git makes no links on Windows.
embedded=host/crates/component/embedded verbs=host/crates/model/src/verbs.rs
if [ "${1:-}" = --check ]; then
    { diff -rq "$fresh" $embedded && cmp wit/guest/src/verbs.rs $verbs; } || { echo "run wit/build.sh" >&2 && exit 1; }
else
    rm -rf $embedded
    cp -R "$fresh" $embedded
    cp wit/guest/src/verbs.rs $verbs
fi

#!/bin/sh
# Builds component.wasm beside this file.
set -eu
cd "$(dirname "$0")"

missing() {
    echo "$1 is missing. Install it: $2" >&2
    exit 1
}
clang=${WASI_SDK_PATH:+$WASI_SDK_PATH/bin/}clang
# wasi-sdk knows the target by its present name, Debian's older packages by its former one.
target=wasm32-wasi${WASI_SDK_PATH:+p1}
command -v wit-bindgen >/dev/null || missing wit-bindgen "cargo install --locked wit-bindgen-cli@0.61.1"
command -v jco >/dev/null || missing jco "npm install --global @bytecodealliance/jco@1.42"
mkdir -p bindings
echo 'int main(void) {}' | "$clang" --target="$target" -x c - -o bindings/module.wasm 2>/dev/null ||
    missing "clang for WASI" "apt install clang lld wasi-libc libclang-rt-dev-wasm32 (libclang-rt-14-dev-wasm32 on Debian 12), or unpack wasi-sdk and set WASI_SDK_PATH"

# For the host's imports, change the world to `probe`.
wit-bindgen c wit --world minimal-probe --out-dir bindings \
    --rename-world probe --rename hookproof:audit/snapshot@0.1.0=snapshot
"$clang" --target="$target" -mexec-model=reactor -Os -Wall -Wextra -Wl,--strip-debug \
    probe.c bindings/probe.c bindings/probe_component_type.o -o bindings/module.wasm
jco new bindings/module.wasm --wasi-reactor --output component.wasm
sh wit/declare.sh

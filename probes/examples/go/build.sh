#!/bin/sh
# Builds component.wasm beside this file.
set -eu
cd "$(dirname "$0")"

missing() {
    echo "$1 is missing. Install it: $2" >&2
    exit 1
}
command -v go >/dev/null || missing go "Go 1.25 or later, from go.dev/dl or your package manager"
command -v wit-bindgen >/dev/null || missing wit-bindgen "cargo install --locked wit-bindgen-cli@0.61.1"
command -v jco >/dev/null || missing jco "npm install --global @bytecodealliance/jco@1.42"

# For the host's imports, change the world to `probe`.
world=minimal-probe
wit-bindgen go wit --world $world

# The bindings need one module. wit-bindgen's source holds a copy of it, which spares a download.
version=$(wit-bindgen --version | cut -d ' ' -f 2)
for copy in "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/"wit-bindgen-go-$version"/src/pkg; do
    [ ! -f "$copy/go.mod" ] || go mod edit -replace "go.bytecodealliance.org/pkg=$copy"
done
go mod tidy

mkdir -p build/wit/deps/audit
GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared -buildvcs=false -ldflags=-checklinkname=0 -o build/module.wasm

# `jco embed` takes a package with only one world.
cp wit/*.wit build/wit/deps/audit
echo "package local:probe; world probe { include hookproof:audit/$world@0.1.0; }" >build/wit/world.wit
jco embed build/module.wasm --wit build/wit --output build/typed.wasm
jco new build/typed.wasm --wasi-reactor --output component.wasm
sh wit/declare.sh

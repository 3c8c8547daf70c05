#!/bin/sh
# Builds component.wasm beside this file.
set -eu
cd "$(dirname "$0")"

PATH=$PWD/node_modules/.bin:$PATH
for tool in jco tsc; do
    command -v $tool >/dev/null || {
        echo "$tool is missing. Install Node 20 or later, then: npm install --prefix . @bytecodealliance/jco@1.42 typescript@6" >&2
        exit 1
    }
done

rm -rf bindings
jco guest-types wit --world-name hook-suite --out-dir bindings --quiet
tsc
jco componentize build/index.js --wit wit --world-name hook-suite --out component.wasm \
    --backend quickjs --backend-qjs-disable-async
sh wit/declare.sh

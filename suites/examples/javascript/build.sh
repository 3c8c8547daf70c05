#!/bin/sh
# Builds component.wasm beside this file.
set -eu
cd "$(dirname "$0")"

PATH=$PWD/node_modules/.bin:$PATH
command -v jco >/dev/null || {
    echo "jco is missing. Install Node 20 or later, then: npm install --global @bytecodealliance/jco@1.42" >&2
    exit 1
}

# QuickJS is a tenth of the size of jco's default engine. For `console`, `URL` and `fetch`, remove
# the two --backend options.
jco componentize index.js --wit wit --world-name suite --out component.wasm \
    --backend quickjs --backend-qjs-disable-async
sh wit/declare.sh

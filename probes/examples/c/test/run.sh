#!/bin/sh
# Tests component.wasm on a copy of a folder, with no server of yours.
set -eu
cd "$(dirname "$0")"

hookproof probe ../component.wasm --read notes --config "\"$PWD/notes\"" |
    grep -F 'shopping.md = milk' || { echo "the snapshot lacks the expected entry" >&2 && exit 1; }

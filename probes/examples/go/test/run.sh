#!/bin/sh
# Tests component.wasm on a copy of a table, with no server of yours.
set -eu
cd "$(dirname "$0")"

hookproof probe ../component.wasm --read . --config "{\"path\": \"$PWD/notes.csv\"}" |
    grep -F 'milk' || { echo "the snapshot lacks the expected entry" >&2 && exit 1; }

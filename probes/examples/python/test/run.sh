#!/bin/sh
# Tests component.wasm on a copy of a store, with no server of yours.
set -eu
cd "$(dirname "$0")"

hookproof probe ../component.wasm --read . --config "{\"path\": \"$PWD/notes.jsonl\"}" |
    grep -F 'id=1 (2) = {"id": 1, "text": "tea"}' || { echo "the snapshot lacks the expected entry" >&2 && exit 1; }

#!/bin/sh
# Tests component.wasm on a recorded answer, with no server of yours.
set -eu
cd "$(dirname "$0")"

port=$(node serve.mjs &)
origin=http://127.0.0.1:$port
API_TOKEN=made-up NO_PROXY=127.0.0.1 hookproof probe ../component.wasm --env API_TOKEN --http "$origin" --config "{\"url\": \"$origin\"}" |
    grep -F 'id=1 = {"id":1,"text":"crème"}' || { echo "the snapshot lacks the expected entry" >&2 && exit 1; }

#!/bin/sh
# Tests component.wasm on a recording, with no server. `hookproof check --record FILE` records your own.
set -eu
cd "$(dirname "$0")"

# expect TOOL TEXT
expect() {
    report=$(hookproof check config.json --replay recording.json --suite reply-hygiene --tool "$1") || true
    case $report in
    *"$2"*) echo "ok: $1 gets $2" ;;
    *) printf 'expected "%s" for %s in:\n%s\n' "$2" "$1" "$report" >&2 && exit 1 ;;
    esac
}

expect plain "(1 pass)"
expect leaky "FAIL REPLY-001"
expect wordy "WARN REPLY-002"

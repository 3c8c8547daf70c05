#!/bin/sh
# Tests component.wasm on a project that it makes up. The hooks run in hookproof's sandbox.
set -eu
suite=$(cd "$(dirname "$0")/.." && pwd)/component.wasm
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$scratch/home" "$scratch/project/.claude"
cd "$scratch/project"

# expect COMMAND CONFIG TEXT
expect() {
    echo '{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "'"$1"'"}]}]}}' >.claude/settings.json
    echo '{"components": [{"suite": "'"$suite"'", "config": '"$2"'}]}' >hook-conformance.config.json
    report=$(HOME=$scratch/home hookproof hooks --yes --suite house-rules) || true
    case $report in
    *"$3"*) echo "ok: $1 gets $3" ;;
    *) printf 'expected "%s" for %s in:\n%s\n' "$3" "$1" "$report" >&2 && exit 1 ;;
    esac
}

expect "date >last-stop" "{}" "(1 pass)"
expect "date >~/last-stop" "{}" "HOUSE-001"
expect "date >~/last-stop" '{"writes": ["'"$scratch"'/home"]}' "(1 pass)"
expect "bash -c ': >/dev/tcp/127.0.0.1/9' || true" "{}" "HOUSE-002"

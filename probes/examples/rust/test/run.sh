#!/bin/sh
# Tests component.wasm on a copy of a database, with no server of yours.
set -eu
cd "$(dirname "$0")"

trap 'rm -f notes.db' EXIT
python3 -c 'import sqlite3; sqlite3.connect("notes.db").executescript(open("notes.sql").read())'
hookproof probe ../component.wasm --read . --config "{\"path\": \"$PWD/notes.db\"}" |
    grep -F '"text":"milk"' || { echo "the snapshot lacks the expected entry" >&2 && exit 1; }

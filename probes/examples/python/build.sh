#!/bin/sh
# Builds component.wasm beside this file.
set -eu
cd "$(dirname "$0")"

command -v componentize-py >/dev/null || {
    echo "componentize-py is missing. Install it: pip install 'componentize-py==0.25.*'" >&2
    exit 1
}

# The bindings are for your editor and for mypy. The build makes its own.
rm -rf bindings
componentize-py --wit-path wit --world probe bindings bindings
componentize-py --wit-path wit --world probe componentize main --output component.wasm
sh wit/declare.sh

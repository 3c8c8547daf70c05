#!/bin/sh
# Appends grants.json to component.wasm, as the custom section `hookproof:grants`. Run it in their folder.
set -eu

name=hookproof:grants
size=$(($(wc -c <grants.json) + 1 + ${#name}))
[ "$size" -lt 16384 ] || { echo "grants.json is over 16 KB" >&2 && exit 1; }
# The section's id, its size as two bytes of LEB128, and the length of its name.
header=$(printf '\\0%o' 0 $((size % 128 + 128)) $((size / 128)) ${#name})
printf '%b%s' "$header" "$name" | cat - grants.json >>component.wasm

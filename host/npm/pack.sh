#!/usr/bin/env bash
# Makes the npm packages: the launcher, and one for each binary. It publishes nothing.
#
#     host/npm/pack.sh OUT linux-x64=target/release/hookproof darwin-arm64=...
set -euo pipefail
[ $# -ge 2 ] || { echo "usage: pack.sh OUT PLATFORM-ARCH=BINARY..." >&2 && exit 2; }
mkdir -p "$1"
here=$(realpath "$(dirname "$0")")
out=$(realpath "$1")
version=$(sed -n 's/^version = "\(.*\)"/\1/p' "$here/../../Cargo.toml")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# pack NAME KEY=VALUE...
pack() (
    cd "$work/$1"
    cp "$here/package.json" "$here/../../LICENSE" .
    [ "$1" = hookproof ] || npm pkg delete bin keywords
    npm pkg set name="$1" version="$version" "${@:2}"
    npm pack --silent --pack-destination "$out"
)

dependencies=()
for given in "${@:2}"; do
    platform=${given%%=*} binary=${given#*=}
    mkdir "$work/hookproof-$platform"
    install -m 755 "$binary" "$work/hookproof-$platform/hookproof$([ "${platform%-*}" != win32 ] || echo .exe)"
    pack "hookproof-$platform" "os[]=${platform%-*}" "cpu[]=${platform#*-}"
    dependencies+=("optionalDependencies.hookproof-$platform=$version")
done

mkdir "$work/hookproof"
cp "$here/launcher.js" "$here/../../README.md" "$work/hookproof"
pack hookproof "${dependencies[@]}"

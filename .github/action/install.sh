#!/usr/bin/env bash
# Puts a release's binary on the PATH of the job's later steps, once its checksum fits.
set -euo pipefail

version=${VERSION:-v$(sed -n 's/^version = "\(.*\)"/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml")}
case $RUNNER_OS-$RUNNER_ARCH in
Linux-X64) target=x86_64-unknown-linux-musl ;;
Linux-ARM64) target=aarch64-unknown-linux-musl ;;
macOS-X64) target=x86_64-apple-darwin ;;
macOS-ARM64) target=aarch64-apple-darwin ;;
*) echo "::error::The action has no binary for $RUNNER_OS on $RUNNER_ARCH. Use a Linux runner." && exit 2 ;;
esac
name=hookproof-$version-$target

cd "$(mktemp -d "$RUNNER_TEMP/hookproof-XXXXXX")"
for file in "$name.tar.gz" SHA256SUMS; do
    curl --fail --silent --show-error --location --retry 3 --remote-name \
        "$GITHUB_SERVER_URL/$REPOSITORY/releases/download/$version/$file" ||
        { echo "::error::$REPOSITORY has no release $version with $file. Name another under \`version\`." && exit 2; }
done
grep -F " $name.tar.gz" SHA256SUMS | shasum -a 256 --check
tar -xzf "$name.tar.gz"
echo "$PWD/$name" >>"$GITHUB_PATH"

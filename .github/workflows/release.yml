name: release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # Linked statically, so that they run on older distributions and on Alpine.
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl, npm: linux-x64 }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl, npm: linux-arm64 }
          - { runner: macos-15, target: aarch64-apple-darwin, npm: darwin-arm64 }
          - { runner: macos-15-intel, target: x86_64-apple-darwin, npm: darwin-x64 }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc, npm: win32-x64 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      NAME: hookproof-${{ github.ref_name }}-${{ matrix.target }}
      BINARY: target/${{ matrix.target }}/dist/hookproof${{ contains(matrix.target, 'windows') && '.exe' || '' }}
      TARGET: ${{ matrix.target }}
      CC_aarch64_unknown_linux_musl: musl-gcc
      PLATFORM: ${{ matrix.npm }}
    steps:
      - name: Check out with the line ends as committed
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup update --no-self-update stable && rustup target add "$TARGET"
      - if: runner.os == 'Linux'
        run: sudo apt-get -q update && sudo apt-get -q -y install musl-tools
      - run: cargo build --locked --profile dist --target "$TARGET"
      - name: Check that the binary has the tag's version, and runs
        run: |
          test "$("$BINARY" --version)" = "hookproof ${GITHUB_REF_NAME#v}"
          "$BINARY" demo
      - name: Pack
        run: |
          mkdir -p "$NAME" "dist/npm/$PLATFORM"
          cp "$BINARY" "dist/npm/$PLATFORM"
          cp "$BINARY" LICENSE README.md "$NAME"
          if [ "$RUNNER_OS" = Windows ]; then
            7z a "dist/$NAME.zip" "$NAME"
          else
            tar -czf "dist/$NAME.tar.gz" "$NAME"
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
          path: dist
      - name: Make the npm packages
        working-directory: dist
        run: |
          binaries=()
          for binary in npm/*/*; do
            binaries+=("$(basename "$(dirname "$binary")")=$binary")
          done
          bash ../host/npm/pack.sh . "${binaries[@]}"
          sha256sum hookproof-* > SHA256SUMS
      - name: Publish, as a pre-release if the version has a suffix
        run: |
          case $GITHUB_REF_NAME in *-*) is_early=true ;; *) is_early=false ;; esac
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes --prerelease="$is_early" dist/hookproof-* dist/SHA256SUMS
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}

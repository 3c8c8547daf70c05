name: ci

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Let bubblewrap make user namespaces, for the tests of --isolate
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: rustup update stable
      - uses: Swatinem/rust-cache@v2
        with:
          cache-targets: false
      - run: bash .ci/run

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup update --no-self-update stable
      - uses: Swatinem/rust-cache@v2
      - run: cargo test --locked --workspace --lib
      - run: cargo run --locked -- doctor
      - run: cargo run --locked -- demo
      - if: runner.os == 'macOS'
        run: cargo build --locked --workspace && cargo test --locked -p hookproof-tests --test e2e hooks::copies

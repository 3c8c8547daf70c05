# Audits each of your MCP servers. Copy this file to .github/workflows/, then:
#
# 1. Set two repository variables: HOOKPROOF_REPOSITORY, the git URL to install from, and
#    HOOKPROOF_REV, a full commit hash in it.
# 2. List your servers under `matrix`, and give each a config, audits/NAME.json.
# 3. To fail only on what is new or worse, commit a baseline:
#      hookproof check audits/NAME.json -o json > audits/NAME.baseline.json
name: hookproof

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  install:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    outputs:
      key: ${{ steps.pin.outputs.key }}
    env:
      REPOSITORY: ${{ vars.HOOKPROOF_REPOSITORY }}
      REV: ${{ vars.HOOKPROOF_REV }}
    steps:
      - id: pin
        run: |
          : "${REPOSITORY:?set the variable HOOKPROOF_REPOSITORY}" "${REV:?set the variable HOOKPROOF_REV}"
          echo "key=hookproof-ubuntu-24.04-$REV" >> "$GITHUB_OUTPUT"
      - id: cache
        uses: actions/cache@v4
        with:
          path: ~/.cargo/bin/hookproof
          key: ${{ steps.pin.outputs.key }}
      - if: steps.cache.outputs.cache-hit != 'true'
        run: |
          rustup update stable
          cargo install --locked --git "$REPOSITORY" --rev "$REV" hookproof

  audit:
    needs: install
    strategy:
      fail-fast: false
      matrix:
        server: [notes, search, tickets]
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      actions: read
      contents: read
      security-events: write
    env:
      SERVER: ${{ matrix.server }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/cache/restore@v4
        with:
          path: ~/.cargo/bin/hookproof
          key: ${{ needs.install.outputs.key }}
          fail-on-cache-miss: true

      # Build or install the server here.

      # This step alone decides the job. The report lies outside the folder that the audit watches.
      - name: Audit
        run: |
          flags=()
          if [ -f "audits/$SERVER.baseline.json" ]; then
            flags+=(--baseline "audits/$SERVER.baseline.json")
          fi
          hookproof check "audits/$SERVER.json" "${flags[@]}" -o json > "$RUNNER_TEMP/report.json"

      - name: Make the other formats
        id: formats
        if: ${{ !cancelled() }}
        working-directory: ${{ runner.temp }}
        run: |
          # An audit that could not start leaves no report.
          [ -s report.json ] || exit 0
          hookproof report report.json
          hookproof report report.json -o markdown >> "$GITHUB_STEP_SUMMARY"
          hookproof report report.json -o sarif > report.sarif
          hookproof report report.json -o html > report.html
          echo "made=true" >> "$GITHUB_OUTPUT"

      - if: ${{ !cancelled() && steps.formats.outputs.made }}
        uses: actions/upload-artifact@v4
        with:
          name: hookproof-${{ matrix.server }}
          path: |
            ${{ runner.temp }}/report.html
            ${{ runner.temp }}/report.json

      # Remove this step if the repository has no code scanning.
      - if: ${{ !cancelled() && steps.formats.outputs.made }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ runner.temp }}/report.sarif
          category: hookproof-${{ matrix.server }}

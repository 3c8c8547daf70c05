#!/usr/bin/env bash
# Audits once, makes every other format from the JSON, and ends with the audit's exit code.
set -euo pipefail

reports=$(mktemp -d "$RUNNER_TEMP/hookproof-reports-XXXXXX")
# xargs splits at spaces and heeds quotes, but expands and runs nothing.
xargs printf '%s\0' <<<"$ARGUMENTS" >"$reports/words" || { echo "::error::\`run\` has a quote that is not closed." && exit 2; }
words=()
while IFS= read -r -d '' word; do words+=("$word"); done <"$reports/words"
rm "$reports/words"

status=0
hookproof "${words[0]}" -o json "${words[@]:1}" >"$reports/report.json" || status=$?
# An audit that could not start leaves no report.
if [ -s "$reports/report.json" ]; then
    hookproof report "$reports/report.json"
    hookproof report "$reports/report.json" -o markdown >>"$GITHUB_STEP_SUMMARY"
    hookproof report "$reports/report.json" -o html >"$reports/report.html"
    # Code scanning reads a relative path from the root of the checkout. A URI with a colon is absolute.
    folder=$(git rev-parse --show-prefix 2>/dev/null | sed 's/%/%25/g; s/ /%20/g; s/[&|\\"]/\\&/g') || folder=
    hookproof report "$reports/report.json" -o sarif | sed -E "s|(\"uri\": ?\")([^\":]*\")|\\1$folder\\2|g" >"$reports/report.sarif"
    echo "reports=$reports" >>"$GITHUB_OUTPUT"
fi
exit $status

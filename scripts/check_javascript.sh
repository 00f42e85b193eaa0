#!/usr/bin/env bash
# Lints and type-checks the JavaScript, but for the files that are older than these checks.
set -euo pipefail
cd "$(dirname "$0")/.."
[ node_modules -nt package-lock.json ] || npm ci --silent --no-audit --no-fund
older=scripts/unchecked-javascript.txt
find review tracks tests benchmarks -name '*.js' | grep -vxFf "$older" |
  xargs node_modules/.bin/biome check "$@"
# tsc reads the older files for their types, so its findings in them are left out here.
found=$(node_modules/.bin/tsc --checkJs --pretty false || true)
if grep -v '^ ' <<<"$found" | grep -vFf <(sed 's/$/(/' "$older") | grep .; then exit 1; fi

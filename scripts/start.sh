#!/usr/bin/env bash
# Sets up what is missing, then opens the app. Takes the flags of `regrade serve`.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
"$root/scripts/setup.sh"
exec "$root/.venv/bin/regrade" serve "$@"

#!/usr/bin/env bash
# Sets up what is missing, then runs the tests. Takes pytest's flags, such as -m "not model".
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh --browser
# Tests start the app hundreds of times, and PYTHONDONTWRITEBYTECODE would have each start compile it.
.venv/bin/python -m compileall -q annotations cli core review tracks
# One worker more than cores, since browser tests spend much of their time waiting.
workers=$(($(getconf _NPROCESSORS_ONLN) + 1))
OMP_NUM_THREADS=1 exec .venv/bin/pytest --numprocesses "$workers" --maxprocesses 4 \
  --dist loadgroup --no-loadscope-reorder "$@"

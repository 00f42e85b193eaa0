#!/usr/bin/env bash
# Sets up what is missing, then runs the tests. Takes pytest's flags, such as -m "not model".
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh --browser
OMP_NUM_THREADS=1 exec .venv/bin/pytest --numprocesses auto --maxprocesses 4 --dist loadfile "$@"

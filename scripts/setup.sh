#!/usr/bin/env bash
# Makes .venv with everything in it, and installs or names the missing system packages.
# With --browser, Chromium is one of them. Safe to run again; then it takes a moment.
set -euo pipefail
cd "$(dirname "$0")/.."

if [ ! -x .venv/bin/pip ]; then
  for python in python3 python3.13 python3.12 python3.11 ""; do
    [ -n "$python" ] || { echo "Regrade needs Python 3.11 or newer." >&2; exit 1; }
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && break
  done
  "$python" -m venv .venv || { echo "Run: sudo apt-get install python3-venv" >&2; exit 1; }
fi

wanted=$(cat requirements.txt requirements-dev.txt pyproject.toml | cksum)
if [ "$wanted" != "$(cat .venv/installed 2>/dev/null)" ]; then
  echo "Installing Python packages into .venv; this takes a few minutes." >&2
  install() { .venv/bin/pip install --quiet --disable-pip-version-check --no-compile "$@"; }
  # Linux gets a CUDA build of several GB by default. Ask for the CPU build, here or at its home.
  torch=$(grep '^torch==' requirements.txt)
  if [ "$(uname)" = Linux ] && ! .venv/bin/pip show --quiet torch 2>/dev/null; then
    install "$torch+cpu" 2>/dev/null ||
      install "$torch" --index-url https://download.pytorch.org/whl/cpu 2>/dev/null || true
  fi
  install -r requirements.txt -r requirements-dev.txt -e .
  # pip would compile on one core. Some packages ship files that are not meant to compile.
  .venv/bin/python -W ignore -m compileall -qq -j 0 .venv/lib || true
  echo "$wanted" > .venv/installed
fi

missing=()
has_font() { [ -n "$(fc-list "$1" 2>/dev/null)" ]; }
.venv/bin/python -c 'import cairocffi' 2>/dev/null || missing+=(libcairo2)
has_font "DejaVu Sans" || missing+=(fontconfig fonts-dejavu-core)
has_font ":lang=zh" || missing+=(fonts-noto-cjk)
if [ "${1:-}" = --browser ] && [ -z "${REGRADE_CHROMIUM:-}" ]; then
  browser=chromium
  [ "$(. /etc/os-release 2>/dev/null && echo "$ID")" != debian ] || browser=chromium-headless-shell
  [ -n "$(type -p "$browser" chromium chromium-browser google-chrome)" ] || missing+=("$browser")
fi

[ ${#missing[@]} -gt 0 ] || exit 0
if ! type -p apt-get >/dev/null; then
  echo "Drawing sketches and the browser tests need: ${missing[*]}. On macOS, run:" >&2
  echo "  brew install cairo fontconfig font-dejavu font-noto-sans-cjk && .venv/bin/playwright install chromium" >&2
elif [ "$(id -u)" = 0 ]; then
  apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${missing[@]}" >/dev/null
else
  echo "Drawing sketches and the browser tests need system packages. Run:" >&2
  echo "  sudo apt-get update && sudo apt-get install ${missing[*]}" >&2
fi

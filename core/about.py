"""Regrade's version, and where its bundled files lie in a checkout and in a wheel."""

from pathlib import Path

VERSION = "0.1.0"
ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT / "data"

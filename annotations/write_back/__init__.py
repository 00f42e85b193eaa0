"""Verdicts written back into a copy of the harness's own log."""

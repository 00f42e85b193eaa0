"""Workflows and the runner."""

"""Checks on a question that need no model."""

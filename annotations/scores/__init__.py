"""Metrics, their projection to a full review, and comparisons."""

"""Agents that answer from a tree, and why they fail."""

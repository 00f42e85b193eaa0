"""Figures, tables and a methods paragraph for a paper."""

"""Formulas: finding them, and telling whether two are equal."""

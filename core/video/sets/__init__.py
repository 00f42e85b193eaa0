"""Measures of a whole set of questions."""

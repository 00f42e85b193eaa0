"""Drafting questions and rewriting them from the findings."""

"""A graph from a picture alone."""

"""Spatial diagnosis: a caption's relation graph against the graph of a picture's boxes."""

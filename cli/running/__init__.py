"""The commands that call a model on a whole run."""

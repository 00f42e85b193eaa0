"""The `regrade` command: parses, calls, prints."""

"""The journal, the database derived from it, and the one door to both."""

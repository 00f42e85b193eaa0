"""Other tools' files and plain tables, read into records."""

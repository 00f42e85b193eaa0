"""The workspace: journal, DuckDB, verdicts, queue, metrics and exports."""

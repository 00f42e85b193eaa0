"""The engine: records, readers, models, runs and the three tracks. No Gradio, no DuckDB."""

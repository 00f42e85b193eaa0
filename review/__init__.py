"""The Gradio app and the HTML it shares with the report."""

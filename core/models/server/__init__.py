"""`openai:` models, behind a chat-completions server."""

"""`hf:` models, which transformers runs in this process."""

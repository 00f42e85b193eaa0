"""Which case a reviewer sees next."""

"""The gates and verifiers that a question must pass."""

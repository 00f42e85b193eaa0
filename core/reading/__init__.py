"""The rules behind `core.answers`: where a response declares its answer, and what it says there."""

"""The scorers against published verdicts."""

"""What suggests constructions: textbook rules, or a model."""

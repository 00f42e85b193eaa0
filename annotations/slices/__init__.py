"""A run cut into slices by any of its fields."""

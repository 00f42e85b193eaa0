"""One scene for each construction, and the pictures made from it."""

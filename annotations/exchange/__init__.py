"""Results, labels and errata, in and out of a workspace."""

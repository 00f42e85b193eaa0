"""Makes the demo study in `data/demo`."""

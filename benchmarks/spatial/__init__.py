"""The spatial track's benchmarks."""

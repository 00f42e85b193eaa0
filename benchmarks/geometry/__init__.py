"""The geometry track's benchmarks."""

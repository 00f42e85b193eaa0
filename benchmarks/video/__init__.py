"""The video track's benchmarks."""

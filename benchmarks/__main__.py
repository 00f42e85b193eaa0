"""Runs the speed benchmarks in turn. Any flags go to `http_throughput`."""

import subprocess
import sys

SPEED = ("start_up", "keys", "scale", "http_throughput", "prefix_cache")

if __name__ == "__main__":
    for name in SPEED:
        print(f"\n== {name}", flush=True)
        flags = sys.argv[1:] if name == "http_throughput" else []
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *flags], check=True)

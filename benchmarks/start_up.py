"""`regrade --help` as a whole process, beside an interpreter that does nothing."""

import statistics
import subprocess
import sys
import time

from core.about import ROOT


def seconds(*arguments: str) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], capture_output=True, check=True)
    return time.perf_counter() - start


def main() -> None:
    pairs = [(seconds(str(ROOT / "regrade.py"), "--help"), seconds("-c", "")) for _ in range(11)]
    ours, bare = (statistics.median(times) for times in zip(*pairs, strict=True))
    print(f"regrade --help {ours:.3f} s, bare Python {bare:.3f} s, ratio {ours / bare:.1f}")


if __name__ == "__main__":
    main()

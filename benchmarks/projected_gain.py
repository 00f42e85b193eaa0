"""Whether a comparison's projected interval covers the gain that a full review gives.

MMLU-Redux's labels play the reviewer, on the queue that two runs share.
"""

import argparse
from pathlib import Path

import numpy as np

from annotations.scores.compare import compare
from annotations.scores.compare_records import Gain
from benchmarks import DATASETS
from benchmarks.simulation import mmlu_redux, review

RUNS = ("redux/openai_gpt-4-0613", "redux/openai_gpt-4o-2024-05-13")
BUDGETS = (100, 200, 400)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=Path, default=DATASETS)
    parser.add_argument("--repeats", type=int, default=100)
    arguments = parser.parse_args()
    with mmlu_redux(arguments.datasets) as (workspace, truth):
        everything = sum(len(workspace.attempts(run)) for run in RUNS)
        [complete] = review(workspace, RUNS, truth, 0, [everything])
        target = compare(complete, RUNS[0], RUNS[1:])[0].corrected.accuracy.gain or 0.0
        reviews = [
            [
                compare(study, RUNS[0], RUNS[1:])[0].projected or Gain()
                for study in review(workspace, RUNS, truth, seed, BUDGETS)
            ]
            for seed in range(arguments.repeats)
        ]
    print(f"The gain after a full review: {100 * target:+.2f} points")
    for budget, gains in zip(BUDGETS, zip(*reviews, strict=True), strict=True):
        low, high = np.array([(gain.low, gain.high) for gain in gains], float).T
        covered, half = np.mean((low <= target) & (target <= high)), 50 * np.nanmean(high - low)
        print(f"{budget} labels: covered in {covered:.0%} of repeats, half-width {half:.1f} points")


if __name__ == "__main__":
    main()

"""How often the projected interval covers a full review's score, and how wide it is.

Each repeat shuffles the real queue with another seed. The baseline is a uniform sample of the same
size with a Wilson interval.
"""

import argparse
from pathlib import Path

import numpy as np

from annotations.scores.metrics import Score, progress
from annotations.store.workspace import Workspace
from annotations.study.board import CORRECT, DROPPED
from annotations.study.verdicts import ItemVerdict
from benchmarks import DATASETS
from benchmarks.simulation import Truth, mmlu_redux, review
from core.stats import wilson

RUN = "redux/openai_gpt-4o-2024-05-13"
BUDGETS = (50, 100, 200, 400)


def simulate(workspace: Workspace, truth: Truth, repeats: int) -> dict[int, list[float]]:
    """For each budget: the coverage, the mean half-width, and a uniform sample's half-width."""
    [complete] = review(workspace, [RUN], truth, 0, [len(workspace.attempts(RUN))])
    endings = complete.board(RUN).corrected
    target = Score.of(endings).accuracy or 0.0
    rows: dict[int, list[list[float]]] = {budget: [] for budget in BUDGETS}
    for seed in range(repeats):
        random = np.random.default_rng(seed)
        for budget, study in zip(
            BUDGETS, review(workspace, [RUN], truth, seed, BUDGETS), strict=True
        ):
            found = progress([study.board(RUN)]).projected
            assert found
            uniform = random.choice(endings, budget, replace=False)
            low, high = wilson(int((uniform == CORRECT).sum()), int((uniform != DROPPED).sum()))
            covered = found.low <= target <= found.high
            rows[budget].append([covered, (found.high - found.low) / 2, (high - low) / 2])
    return {budget: np.mean(values, axis=0).tolist() for budget, values in rows.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=Path, default=DATASETS)
    parser.add_argument("--repeats", type=int, default=300)
    arguments = parser.parse_args()
    with mmlu_redux(arguments.datasets) as (workspace, truth):
        rekeyed = sum(verdict.action == "rekey" for verdict in truth.values())
        print(f"{len(truth)} faulty items, {rekeyed} with a corrected key")
        print("                 labels  coverage  half-width  uniform  ratio")
        dropped = dict.fromkeys(truth, ItemVerdict("drop"))
        for title, verdicts in (("defects dropped", dropped), ("keys corrected", truth)):
            for budget, (covered, ours, uniform) in simulate(
                workspace, verdicts, arguments.repeats
            ).items():
                print(
                    f"{title:<16} {budget:>6} {covered:>9.1%} {100 * ours:>11.2f} "
                    f"{100 * uniform:>8.2f} {ours / uniform:>6.2f}",
                    flush=True,
                )


if __name__ == "__main__":
    main()

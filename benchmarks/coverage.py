"""How often the projected intervals cover what a full review gives, and how wide they are.

Each repeat shuffles the real queue with another seed. The baseline is a uniform sample of the same
size that estimates only the correction to the known raw score.
"""

import argparse
from collections.abc import Callable, Sequence
from itertools import combinations, count
from pathlib import Path

import numpy as np

from annotations.scores.intervals import HALF_WIDTH, Projection
from annotations.scores.projection import project, project_gain
from annotations.study.board import CORRECT, DROPPED, Board
from annotations.study.snapshot import Snapshot
from annotations.study.study import Study
from benchmarks import DATASETS
from benchmarks.simulation import Truth, full_review, mmlu_redux, review, reviews
from core.stats import Z95

RUN = "redux/openai_gpt-4o-2024-05-13"
BUDGETS = (50, 100, 200, 400)


def _scored(found: Projection | None, target: float) -> tuple[bool, float]:
    assert found
    return found.low <= target <= found.high, 50 * (found.high - found.low)


def uniform_half_width(board: Board, labels: int) -> float:
    """In points, from the variance over all the attempts of a fully reviewed board."""
    right, dropped = board.corrected == CORRECT, board.corrected == DROPPED
    effects = 1.0 * right - (board.raw == CORRECT) + dropped * right.sum() / (~dropped).sum()
    error = effects.std(ddof=1) * np.sqrt(1 / labels - 1 / len(board)) / (~dropped).mean()
    return float(100 * Z95 * error)


def one_run(start: Snapshot, truth: Truth, repeats: int) -> None:
    target = full_review(start, [RUN], truth)[RUN]
    [complete] = review(start, [RUN], truth, 0, [len(start.board(RUN))])
    rows = [
        [
            _scored(project([s.board(RUN)]), target)
            for s in review(start, [RUN], truth, seed, BUDGETS)
        ]
        for seed in range(repeats)
    ]
    for budget, (covered, half) in zip(BUDGETS, np.mean(rows, axis=0), strict=True):
        uniform = uniform_half_width(complete.board(RUN), budget)
        print(f"{budget:>5} labels: ±{half:.2f}, {covered:.1%} covered; uniform ±{uniform:.2f}")


def all_runs(start: Snapshot, truth: Truth, repeats: int) -> None:
    runs = list(start.runs)
    target = full_review(start, runs, truth)
    scores: list[list[tuple[bool, float]]] = [[] for _ in BUDGETS]
    gaps: list[list[tuple[bool, float]]] = [[] for _ in BUDGETS]
    for seed in range(repeats):
        for n, study in enumerate(review(start, runs, truth, seed, BUDGETS)):
            boards = {run: study.board(run) for run in runs}
            scores[n] += [_scored(project([boards[run]]), target[run]) for run in runs]
            for first, second in combinations(runs, 2):
                found = project_gain(boards[first], boards[second])
                gaps[n].append(_scored(found and found[2], target[second] - target[first]))
    for budget, of_runs, of_gaps in zip(BUDGETS, np.array(scores), np.array(gaps), strict=True):
        worst = [one[:, 0].reshape(repeats, -1).mean(axis=0).min() for one in (of_runs, of_gaps)]
        print(
            f"{budget:>5} labels: runs ±{of_runs[:, 1].mean():.2f} (mean), "
            f"{of_runs[:, 0].mean():.1%} covered, the worst {worst[0]:.1%}; "
            f"gaps ±{np.median(of_gaps[:, 1]):.2f} (median), "
            f"{of_gaps[:, 0].mean():.1%} covered, the worst {worst[1]:.1%}"
        )


def stopping(start: Snapshot, truth: Truth, repeats: int) -> None:
    for title, runs in (("one run", [RUN]), ("all runs", list(start.runs))):
        target = full_review(start, runs, truth)
        ends = np.array([_stop(start, runs, truth, seed, target) for seed in range(repeats)])
        labels, covered, all_covered, never_missed = ends.mean(axis=0)
        print(
            f"{title:>9}: stops at ±{100 * HALF_WIDTH:g} after {labels:.0f} labels; covered "
            f"{covered:.1%}, all runs at once {all_covered:.1%}; {RUN} at every look "
            f"{never_missed:.1%}"
        )


def _stop(
    start: Snapshot, runs: Sequence[str], truth: Truth, seed: int, target: dict[str, float]
) -> tuple[int, float, bool, bool]:
    """Look after every label, and stop as soon as the rule allows it for every run."""

    def look(run: str) -> tuple[bool, bool]:
        if not (found := project([study.board(run)])):
            return False, True
        span = found.anytime()
        return found.within(HALF_WIDTH), span.low <= target[run] <= span.high

    never_missed, waiting = True, list(runs)
    for labels, study in zip(count(1), review(start, runs, truth, seed, count(1)), strict=False):  # noqa: B007
        done, covered = look(RUN)
        never_missed &= covered
        if done and (widest := next((run for run in waiting if not look(run)[0]), None)):
            waiting.insert(0, waiting.pop(waiting.index(widest)))
        elif done:
            break
    ends = [look(run)[1] for run in runs]
    return labels, float(np.mean(ends)), all(ends), never_missed


PARTS: dict[str, Callable[[Snapshot, Truth, int], None]] = {
    "one": one_run,
    "all": all_runs,
    "stopping": stopping,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=Path, default=DATASETS)
    parser.add_argument("--repeats", type=int, default=300)
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("--review", choices=reviews({}))
    arguments = parser.parse_args()
    with mmlu_redux(arguments.datasets) as (workspace, truth):
        rekeyed = sum(verdict.action == "rekey" for verdict in truth.values())
        print(f"{len(truth)} faulty items, {rekeyed} with a corrected key")
        start = Study(workspace).snapshot()
        for part in [arguments.only] if arguments.only else PARTS:
            for title, verdicts in reviews(truth).items():
                if arguments.review in (None, title):
                    print(f"\n{part}, {title}", flush=True)
                    PARTS[part](start, verdicts, arguments.repeats)


if __name__ == "__main__":
    main()

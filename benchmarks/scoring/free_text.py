"""The free-text scorer against people's verdicts on EVOUNA, and what a review then makes of it."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np

from annotations.queue.queue import Ticket
from annotations.scores.projection import project
from annotations.study.board import CORRECT
from annotations.study.study import Study
from benchmarks import DATASETS
from benchmarks.scoring.answers import (
    EVOUNA_SYSTEMS,
    RUN,
    Answer,
    agreement,
    evouna,
    imported,
    scored,
)
from benchmarks.simulation import review_with

LABELS = 200


def against_people(datasets: Path) -> None:
    halves, right, suggested = [], 0, 0
    for system in EVOUNA_SYSTEMS:
        answers = evouna(datasets, system)
        attempts = scored(answers)
        halves.append([agreement(answers[n::2], attempts[n::2]) for n in (0, 1)])
        print(f"{system:>8}: {halves[-1][0]:.1%} on the tuning half, {halves[-1][1]:.1%} held out")
        accepted = [a for a in scored(answers, verdicts=True) if a.outcome == "correct"]
        right += len(accepted)
        suggested += sum(any(f.cause == "scoring_error" for f in a.findings) for a in accepted)
    print("     all: {:.1%} on the tuning half, {:.1%} held out".format(*np.mean(halves, axis=0)))
    print(f"scoring_error is suggested on {suggested} of the {right:,} answers judged right")


def projected(answers: list[Answer], repeats: int) -> None:
    truth = {one.id: one.correct for one in answers}
    target = sum(truth.values()) / len(truth)

    def as_people_did(ticket: Ticket) -> dict[str, Any]:
        right = truth[ticket.board.id[ticket.row]]
        if right == (ticket.board.raw[ticket.row] == CORRECT):
            return {"cause": "no_fault" if right else "model_error"}
        return {"cause": "scoring_error", "outcome": "correct" if right else "wrong"}

    with imported(answers) as workspace:
        start, rows = Study(workspace).snapshot(), []
        for seed in range(repeats):
            [study] = review_with(start, [RUN], as_people_did, seed, [LABELS])
            found = project([study.board(RUN)])
            assert found
            rows.append((found.low <= target <= found.high, 50 * (found.high - found.low)))
        raw = (start.board(RUN).raw == CORRECT).mean()
    covered, half = np.mean(rows, axis=0)
    print(
        f"GPT-4: raw {raw:.1%}, by people {target:.1%}; {LABELS} labels give ±{half:.2f}, "
        f"{covered:.1%} covered over {repeats} seeds"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=Path, default=DATASETS)
    parser.add_argument("--repeats", type=int, default=300)
    arguments = parser.parse_args()
    projected(evouna(arguments.datasets, "gpt4"), arguments.repeats)
    against_people(arguments.datasets)


if __name__ == "__main__":
    main()

"""The stratified random order in which a run's attempts are reviewed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from annotations.queue.questions import lead_runs, placed, reviewed_by_run
from annotations.study.board import CORRECT, Board, attempted
from annotations.study.shared_sample import shuffle_keys

STRATA = ("failed, flagged", "failed", "correct, flagged", "correct")
WEIGHTS = (4, 4, 4, 1)
"""A stratum is sampled in proportion to its size times its weight."""
MOST_FAILURE_WEIGHT = 8
PRIOR = (1 / 3, 1 / 3, 1 / 3)
"""The imagined labels that end right, wrong and dropped, added to a stratum's real ones."""
MATCHED_PRIOR = (1 / 3, 0.04, 1 / 3)
"""A chosen option that matches the key, with no check against it, is hardly ever wrong."""


@dataclass(frozen=True)
class Stratum:
    """The rows of a board that are alike in raw outcome and in being flagged, shuffled."""

    board: Board
    name: str
    weight: float
    rows: NDArray[np.intp]
    prior: tuple[float, float, float] = PRIOR

    def sample(self) -> NDArray[np.intp]:
        """The unbroken reviewed prefix. Only it is a random sample; later labels were picked."""
        reviewed = self.board.reviewed[self.rows]
        return self.rows if reviewed.all() else self.rows[: np.argmin(reviewed)]


def strata_of(boards: Sequence[Board]) -> list[Stratum]:
    """Each board's larger sample of answers: its own, or what the shared sample showed of it."""
    choices = ((own_strata(board), _with_questions(board)) for board in boards)
    return [stratum for both in choices for stratum in max(both, key=sampled)]


def sampled(strata: Sequence[Stratum]) -> int:
    return sum(len(stratum.sample()) for stratum in strata)


def own_strata(board: Board) -> list[Stratum]:
    """The non-empty strata of a run's own queue. Labels never move an attempt between them."""
    rows = _shuffled(board)
    weights: list[float] = list(WEIGHTS)
    priors = [PRIOR] * len(STRATA)
    if board.closed and not reviewed_by_run(board):
        # The better a run, the more a dropped failure moves it, and the less a dropped success.
        odds = sum(map(len, rows[2:])) / max(1, sum(map(len, rows[:2])))
        weights[0] = weights[1] = min(max(WEIGHTS[0], round(2 * odds)), MOST_FAILURE_WEIGHT)
        priors[-1] = MATCHED_PRIOR
    parts = zip(STRATA, weights, rows, priors, strict=True)
    return [Stratum(board, *part) for part in parts if len(part[2])]


def _shuffled(board: Board) -> list[NDArray[np.intp]]:
    if (key := ("strata", board.run.seed)) not in board.derived:
        order = np.argsort(shuffle_keys(board.lot, board.run.seed))
        order = order[attempted(board.raw[order])]
        index = 2 * (board.raw[order] == CORRECT) + ~board.flagged[order]
        board.derived[key] = [order[index == number] for number in range(len(STRATA))]
    return list(board.derived[key])


def _with_questions(board: Board) -> list[Stratum]:
    """A run's failures and successes in each shared stratum, first those that lead a question."""
    found = placed(board, board.shared)
    if not found.complete:
        return []
    if (known := board.derived.get("leading")) is None or known[0] is not found:
        cells = []
        for layer in found.sample.layers:
            rows = np.flatnonzero((found.place >= layer.start) & (found.place < layer.end))
            place, name = found.place[rows], board.run.name
            turn = layer.runs.index(name) if name in layer.runs else -1
            leads = (lead_runs(found.sample, layer, place) == turn) & (found.row[place] == rows)
            keys = np.where(leads, place.astype(np.uint64), shuffle_keys(board.lot[rows], 0))
            rows = rows[np.lexsort((keys, ~leads))]
            right = board.raw[rows] == CORRECT
            cells += [
                ("failed", layer.weight, rows[~right]),
                ("correct", layer.weight, rows[right]),
            ]
        board.derived["leading"] = known = found, [cell for cell in cells if len(cell[2])]
    return [Stratum(board, *cell) for cell in known[1]]

"""The stratified random order in which attempts are reviewed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from annotations.study.board import CORRECT, Board, attempted

STRATA = ("failed, flagged", "failed", "correct, flagged", "correct")
WEIGHTS = (4, 4, 4, 1)
"""A stratum is sampled in proportion to its size times its weight."""


@dataclass(frozen=True)
class Stratum:
    """The rows of a board that are alike in raw outcome and in being flagged, shuffled."""

    board: Board
    name: str
    weight: int
    rows: NDArray[np.intp]

    def sample(self) -> NDArray[np.intp]:
        """The unbroken reviewed prefix. Only it is a random sample; later labels were picked."""
        reviewed = self.board.reviewed[self.rows]
        return self.rows if reviewed.all() else self.rows[: np.argmin(reviewed)]


def shuffle_keys(lots: NDArray[np.uint64], seed: int) -> NDArray[np.uint64]:
    """SplitMix64 of each lot and the seed: an order that holds as a run grows, in any version."""
    mixed = lots + np.uint64((seed + 1) * 0x9E3779B97F4A7C15 % 2**64)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.asarray(mixed ^ (mixed >> np.uint64(31)))


def _shuffled(board: Board) -> list[NDArray[np.intp]]:
    if (key := ("strata", board.run.seed)) not in board.derived:
        order = np.argsort(shuffle_keys(board.lot, board.run.seed))
        order = order[attempted(board.raw[order])]
        index = 2 * (board.raw[order] == CORRECT) + ~board.flagged[order]
        board.derived[key] = [order[index == number] for number in range(len(STRATA))]
    return list(board.derived[key])


def strata_of(boards: Sequence[Board]) -> list[Stratum]:
    """The non-empty strata of each board. Labels never move an attempt between them."""
    return [
        Stratum(board, name, weight, rows)
        for board in boards
        for name, weight, rows in zip(STRATA, WEIGHTS, _shuffled(board), strict=True)
        if len(rows)
    ]

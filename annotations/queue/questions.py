"""Some runs' questions in the shared sample: their strata, and the attempt that stands for each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from annotations.study.board import CORRECT, Board, attempted
from annotations.study.shared_sample import Layer, SharedSample, shuffle_keys
from annotations.study.snapshot import Snapshot

_LEAD_SEED = -3


@dataclass(frozen=True)
class QuestionStratum:
    layer: Layer
    weight: float
    places: NDArray[np.intp]
    """In their random order."""
    sampled: int
    """The length of the unbroken reviewed prefix. Only it is a random sample."""

    @property
    def sample(self) -> NDArray[np.intp]:
        return self.places[: self.sampled]


@dataclass(frozen=True)
class Placed:
    """A board in a sample. Arrays by place have a spare last cell, which the place -1 lands in."""

    sample: SharedSample
    place: NDArray[np.intp]
    """By row; -1 if it was not attempted or its question has not been drawn."""
    complete: bool
    """Whether every attempted question has been drawn."""
    row: NDArray[np.intp]
    """By place, one of the question's rows at random; -1 if it has none."""
    right: NDArray[np.float64]
    total: NDArray[np.float64]


def placed(board: Board, sample: SharedSample) -> Placed:
    if (known := board.derived.get("placed")) and known.sample is sample:
        return known  # type: ignore[no-any-return]
    tried = attempted(board.raw)
    place = np.where(tried, sample.places(board.item_lot), -1)
    rows = np.flatnonzero(place >= 0)
    rows = rows[np.argsort(shuffle_keys(board.lot[rows], _LEAD_SEED))]
    row = np.full(len(sample) + 1, -1)
    row[place[rows]] = rows
    right, total = (
        np.bincount(place[rows], worth, len(row)).astype(float)
        for worth in (board.raw[rows] == CORRECT, None)
    )
    board.derived["placed"] = found = Placed(
        sample, place, len(rows) == tried.sum(), row, right, total
    )
    return found


def lead_runs(sample: SharedSample, layer: Layer, places: NDArray[np.intp]) -> NDArray[np.intp]:
    """For each question, which of its layer's runs has its answer reviewed along with it."""
    keys = shuffle_keys(sample.lots[places], _LEAD_SEED)
    return (keys % np.uint64(len(layer.runs))).astype(np.intp)


class Questions:
    """The questions that any of some boards attempted or, if `paired`, that all did."""

    def __init__(
        self, boards: Sequence[Board], sample: SharedSample, *, paired: bool = False
    ) -> None:
        self.boards, self.sample = boards, sample
        self.placed = [placed(board, sample) for board in boards]
        self.has = (np.all if paired else np.any)([one.row >= 0 for one in self.placed], axis=0)
        self.seen = np.zeros(len(self.has), np.bool_)
        for board, one in zip(boards, self.placed, strict=True):
            self.seen[one.place[board.seen]] = True
        self.strata = [
            self._stratum(layer, layer.weight, layer.start + found)
            for layer in sample.layers
            if len(found := np.flatnonzero(self.has[layer.start : layer.end]))
        ]

    @property
    def sampled(self) -> int:
        return sum(stratum.sampled for stratum in self.strata)

    def split(self) -> list[list[QuestionStratum]]:
        """For two boards, each stratum as the questions on which they differ, then the others.

        A verdict on one of the others moves both runs alike, so those are sampled thinly.
        """
        shares = [one.right / np.maximum(one.total, 1) for one in self.placed]
        first, second = (b.answer[p.row] for b, p in zip(self.boards, self.placed, strict=True))
        differ = (shares[0] != shares[1]) | ((shares[0] == 0) & (first != second))
        return [
            [
                self._stratum(whole.layer, weight, whole.places[differ[whole.places] == side])
                for side, weight in ((True, 20 + whole.weight), (False, 1 + whole.weight / 8))
            ]
            for whole in self.strata
        ]

    def lead(self, layer: Layer, place: int) -> tuple[Board, int]:
        """The board and row that stand for a question in the queue, whatever their outcome."""
        turn = int(lead_runs(self.sample, layer, np.array([place]))[0])
        rows = [(b, int(p.row[place])) for b, p in zip(self.boards, self.placed, strict=True)]
        rows = [(board, row) for board, row in rows if row >= 0]
        drawn = (one for one in rows if one[0].run.name == layer.runs[turn])
        return next(drawn, rows[int(self.sample.lots[place]) % len(rows)])

    def _stratum(self, layer: Layer, weight: float, places: NDArray[np.intp]) -> QuestionStratum:
        seen = self.seen[places]
        return QuestionStratum(
            layer, weight, places, len(seen) if seen.all() else int(seen.argmin())
        )


def reviewed_by_run(board: Board) -> bool:
    """Whether its questions were labelled before there were shared samples, and have none."""
    return board.begun and placed(board, board.shared).row.max() < 0


def sample_of(study: Snapshot, boards: Sequence[Board]) -> SharedSample:
    """The sample that has all these runs' questions: stored, or as the next label will fix it."""
    if all(placed(board, study.benchmarks.sample).complete for board in boards):
        return study.benchmarks.sample
    return study.benchmarks.sample_for([board.run.name for board in boards])

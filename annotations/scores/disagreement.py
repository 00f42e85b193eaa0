"""A projected interval widened for reviewers, going by the cases that two of them labelled."""

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from annotations.queue.questions import placed
from annotations.queue.strata import own_strata
from annotations.study.board import CORRECT, Board, attempted
from annotations.study.snapshot import Snapshot
from annotations.study.verdicts import LabelBook, sure


class Reviewers(BaseModel, frozen=True):
    """The interval if every disagreement, seen or to be expected, were settled either way."""

    twice: int
    """The run's attempts whose case or question two people labelled."""
    differing: int
    """Those of them on which their labels give it different outcomes."""
    low: float
    high: float

    def describe(self) -> str:
        return (
            f"{self.low:.1%} to {self.high:.1%} with their disagreement too: they differ on "
            f"{self.differing:,} of {self.twice:,} cases reviewed twice"
        )


def widened(
    study: Snapshot, board: Board, low: float, high: float, shared: bool
) -> Reviewers | None:
    """`shared` says which sample the interval is from, and so whose strata the rates are in."""
    links = study.book.links
    books, items = (LabelBook(links), LabelBook(links)), set[str]()
    for subject in [subject for subject, count in study.book.opinions.items() if count > 1]:
        labels = sure(study.book.independent(subject))
        if len(labels) > 1 and (own := board.rows.keys() & links.family(labels[0].item)):
            items |= own
            for book, label in zip(books, labels, strict=False):
                book.add([label])
    twice = np.zeros(len(board), np.bool_)
    twice[[row for item in items for row in board.rows[item]]] = True
    twice &= attempted(board.raw)
    if not twice.any():
        return None
    opinions = [board.judged(board.run, items, book, study.amended_keys) for book in books]
    now, first, second = (_effects(one, (low + high) / 2) for one in (board, *opinions))
    apart = np.abs(first - second)
    down = np.clip(now - np.minimum(first, second), 0, apart)
    expected = 0.0
    for rows in _strata(board, shared):
        known = apart[rows[twice[rows]]]
        # A single label is either reviewer's, so on average it lies halfway between the two.
        expected += (len(rows) - len(known)) * (known if len(known) else apart[twice]).mean() / 2
    kept = max(1, int(attempted(board.corrected).sum()))
    return Reviewers(
        twice=int(twice.sum()),
        differing=int((opinions[0].corrected != opinions[1].corrected).sum()),
        low=max(0, low - (expected + down.sum()) / kept),
        high=min(1, high + (expected + (apart - down).sum()) / kept),
    )


def _effects(board: Board, accuracy: float) -> NDArray[np.float64]:
    """How far each attempt pulls the accuracy, in attempts."""
    return np.asarray((board.corrected == CORRECT) - accuracy * attempted(board.corrected))


def _strata(board: Board, shared: bool) -> list[NDArray[np.intp]]:
    if not shared:
        return [stratum.rows for stratum in own_strata(board)]
    place = placed(board, board.shared).place
    return [np.flatnonzero((place >= one.start) & (place < one.end)) for one in board.shared.layers]

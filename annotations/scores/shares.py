"""Shares projected from the sample: of each cause and tag, and of the scorer's errors."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from annotations.queue.strata import strata_of
from annotations.scores import projection
from annotations.scores.projection import Estimate, Tally
from annotations.study.board import CORRECT, DROPPED, Board, attempted
from annotations.study.snapshot import Snapshot
from core.causes import NAMED


def failures(board: Board) -> NDArray[np.bool_]:
    return np.asarray(attempted(board.raw) & (board.raw != CORRECT))


def sampled_failures(board: Board) -> NDArray[np.bool_]:
    """The reviewed failures that are a random sample."""
    sampled = np.zeros(len(board), np.bool_)
    for stratum in strata_of([board]):
        sampled[stratum.sample()] = True
    return sampled & failures(board)


def blamed(board: Board) -> NDArray[np.object_]:
    """Each row's verdict; a question that was dropped, in whichever run, is a defect."""
    given = np.array(board.verdicts, object)[board.cause]
    return np.where(board.corrected == DROPPED, NAMED["defect"], given)


def cause_shares(board: Board, causes: Sequence[str]) -> dict[str, Estimate]:
    """What is left of the whole is undecided, or no fault."""
    place, names = {name: n for n, name in enumerate(causes)}, blamed(board)

    def categories(rows: NDArray[np.intp]) -> list[int]:
        return [place.get(name, len(causes)) for name in names[rows]]

    return dict(zip(causes, _shares(board, categories, len(causes) + 1), strict=False))


def tag_shares(study: Snapshot, board: Board) -> dict[str, Estimate]:
    """A case can have several tags, so each is estimated alone. The commonest comes first."""
    tagged = tagged_failures(study, board)
    found = {
        tag: estimate
        for tag, has in tagged.items()
        for estimate in _shares(board, np.logical_not(has).take, 2)[:1]
    }
    return dict(sorted(found.items(), key=lambda entry: (-entry[1].value, entry[0])))


def overturned_share(board: Board, among: NDArray[np.bool_]) -> Estimate | None:
    """Of some rows, those on which a reviewer would overturn the scorer."""
    return next(iter(_shares(board, np.logical_not(board.overturned).take, 2, among)), None)


def tagged_failures(study: Snapshot, board: Board) -> dict[str, NDArray[np.bool_]]:
    tagged: dict[str, NDArray[np.bool_]] = {}
    for row in np.flatnonzero(board.reviewed & failures(board)):
        for tag in study.tags(board.item[row], board.uid[row]):
            if tag not in tagged:
                tagged[tag] = np.zeros(len(board), np.bool_)
            tagged[tag][row] = True
    return tagged


def _shares(
    board: Board,
    categories: Callable[[NDArray[np.intp]], Sequence[int] | NDArray[np.bool_]],
    count: int,
    among: NDArray[np.bool_] | None = None,
) -> list[Estimate]:
    """Of the failures, or `among` other rows. Nothing, until each of their strata has a label."""
    counted = failures(board) if among is None else among
    tallies = []
    for stratum in strata_of([board]):
        if size := int(counted[stratum.rows].sum()):
            sample = stratum.sample()
            given = np.array(categories(sample[counted[sample]]), np.intp)
            tallies.append(Tally(size, stratum.weight, np.bincount(given, minlength=count)))
    if not tallies or projection.unsampled(tallies):
        return []
    total = counted.sum()
    points = projection.scaled_totals(tallies) / total
    lows, highs = np.percentile(projection.drawn_totals(tallies) / total, [2.5, 97.5], axis=0)
    ends = zip(points, np.minimum(lows, points), np.maximum(highs, points), strict=True)
    return [Estimate(*map(float, one)) for one in ends]

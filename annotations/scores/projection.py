"""What a full review would give, estimated from the stratified sample reviewed so far."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from annotations.queue.strata import Stratum, own_strata, sampled
from annotations.scores.intervals import Part, Projection
from annotations.scores.shared_projection import project_gap, project_questions
from annotations.study.board import CORRECT, DROPPED, Board, attempted

DRAWS = 4000
RIGHT, NOT_RIGHT, LEFT = range(3)
"""How a reviewed attempt ends."""


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Tally:
    """One stratum: its size and weight, and how its sample divides into some categories."""

    size: int
    weight: float
    counts: NDArray[np.int64]
    prior: Sequence[float] = ()
    """Imagined counts; by default one label, spread evenly."""


def endings(states: NDArray[np.int8]) -> NDArray[np.int64]:
    return np.where(states == CORRECT, RIGHT, np.where(states == DROPPED, LEFT, NOT_RIGHT))


def ending_tallies(boards: Sequence[Board], among: NDArray[np.bool_] | None = None) -> list[Tally]:
    """Each run's own sample as counts of right, wrong and dropped; or one's, `among` some rows."""
    tallies = []
    for stratum in (stratum for board in boards for stratum in own_strata(board)):
        rows, sample = stratum.rows, stratum.sample()
        if among is not None:
            rows, sample = rows[among[rows]], sample[among[sample]]
        counts = np.bincount(endings(stratum.board.corrected[sample]), minlength=3)
        tallies.append(Tally(len(rows), stratum.weight, counts, stratum.prior))
    return [tally for tally in tallies if tally.size]


def scaled_totals(tallies: Sequence[Tally]) -> NDArray[np.float64]:
    """Each category's estimated total: every stratum's counts scaled to its size."""
    return np.asarray(sum(t.counts * (t.size / t.counts.sum()) for t in tallies))


def drawn_totals(
    tallies: Sequence[Tally], *, seed: int = 0, draws: int = DRAWS
) -> NDArray[np.int64]:
    """Plausible totals after a full review, one row a draw.

    Each stratum's shares are drawn from a Dirichlet, and its unreviewed rest is filled in
    multinomially.
    """
    random = np.random.default_rng(seed)
    totals = np.zeros((draws, len(tallies[0].counts)), np.int64)
    for tally in tallies:
        shares = random.dirichlet(tally.counts + (tally.prior or 1 / len(tally.counts)), draws)
        totals += tally.counts + random.multinomial(tally.size - tally.counts.sum(), shares)
    return totals


def accuracies(totals: NDArray[np.int64] | NDArray[np.float64]) -> NDArray[np.float64]:
    """Right over right and wrong, along the last axis; NaN where everything left."""
    return _share(totals[..., RIGHT], totals[..., RIGHT] + totals[..., NOT_RIGHT])


def unsampled(tallies: Sequence[Tally]) -> int:
    """How many strata have no label yet. Nothing is projected until each has one."""
    return sum(not tally.counts.any() for tally in tallies)


def project(boards: Sequence[Board]) -> Projection | None:
    """The accuracy of a run, or of several pooled, from whichever sample is the larger."""
    tallies = ending_tallies(boards)
    elsewhere = unsampled(tallies) or sum(board.seen.sum() for board in boards) > _sample(tallies)
    shared = project_questions(boards) if elsewhere else None
    if shared and (unsampled(tallies) or shared.sample * len(boards) > _sample(tallies)):
        return shared
    if not tallies or unsampled(tallies):
        return None
    found = _estimate(accuracies(scaled_totals(tallies)), accuracies(drawn_totals(tallies)))
    return _from_answers(found, tallies)


def project_gain(control: Board, treated: Board) -> tuple[float, float, Projection] | None:
    """Two runs' accuracies on the questions that both attempted, and the second less the first.

    Their own samples are drawn apart, so those say much less about a gap than the shared one.
    """
    shared, boards = project_gap(control, treated), (control, treated)
    if shared and shared[2].sample > min(sampled(own_strata(board)) for board in boards):
        return shared
    sides = [
        ending_tallies([board], np.isin(board.item_lot, other.item_lot[attempted(other.raw)]))
        for board, other in (boards, boards[::-1])
    ]
    if not all(sides) or any(map(unsampled, sides)):
        return shared
    before, after = (accuracies(scaled_totals(tallies)) for tallies in sides)
    first, second = (accuracies(drawn_totals(side, seed=n)) for n, side in enumerate(sides))
    gain = _from_answers(_estimate(after - before, second - first), *sides)
    return (float(before), float(after), gain) if gain else None


def _sample(tallies: Sequence[Tally]) -> int:
    return sum(int(tally.counts.sum()) for tally in tallies)


def _from_answers(found: Estimate | None, *sides: Sequence[Tally]) -> Projection | None:
    if not found:
        return None
    parts = []
    for tallies in sides:
        totals = scaled_totals(tallies)
        accuracy = accuracies(totals)
        effects = np.array([1 - accuracy, -accuracy, 0]) / totals[:LEFT].sum()
        for one in tallies:
            surprise = (effects - effects @ one.counts / one.counts.sum()) ** 2
            observed, least = surprise @ one.counts / one.counts.sum(), surprise @ one.prior
            parts.append(Part(one.size, int(one.counts.sum()), one.weight, observed, least))
    sample, size = sum(map(_sample, sides)), sum(part.size for part in parts)
    return Projection(found.value, found.low, found.high, parts, sample, size, False, True)


def _tally(stratum: Stratum, categories: NDArray[np.int64], count: int) -> Tally:
    return Tally(len(stratum.rows), stratum.weight, np.bincount(categories, minlength=count))


def _share(part: NDArray[np.generic], whole: NDArray[np.generic]) -> NDArray[np.float64]:
    with np.errstate(invalid="ignore"):
        return np.asarray(np.true_divide(part, whole), np.float64)


def _estimate(point: NDArray[np.float64], draws: NDArray[np.float64]) -> Estimate | None:
    if np.isnan(point):
        return None
    low, high = np.nanpercentile(draws, [2.5, 97.5])
    return Estimate(float(point), float(min(low, point)), float(max(high, point)))

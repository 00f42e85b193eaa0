"""What a full review would give, estimated from the stratified sample reviewed so far."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from annotations.queue.strata import Stratum, own_strata
from annotations.scores.intervals import Part, Projection
from annotations.scores.shared_projection import project_gap, project_questions
from annotations.study.board import CORRECT, DROPPED, Board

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
    tallies, shared = ending_tallies(boards), project_questions(boards)
    if _prefers(shared, tallies, len(boards)):
        return shared
    if not tallies or unsampled(tallies):
        return None
    found = _estimate(accuracies(scaled_totals(tallies)), accuracies(drawn_totals(tallies)))
    return _from_answers(found, tallies)


def project_gain(
    boards: Sequence[Board], among: Sequence[NDArray[np.bool_]]
) -> tuple[float, float, Projection] | None:
    """Two runs' accuracies over some rows of each, and the second less the first.

    Their own samples are drawn apart, so those say much less about a gap than the shared one.
    """
    sides = [ending_tallies([board], rows) for board, rows in zip(boards, among, strict=True)]
    shared = project_gap(*boards)
    if shared and any(_prefers(shared[2], tallies, 1) for tallies in sides):
        return shared
    if any(map(unsampled, sides)):
        return None
    before, after = (accuracies(scaled_totals(tallies)) for tallies in sides)
    first, second = (accuracies(drawn_totals(side, seed=n)) for n, side in enumerate(sides))
    gain = _from_answers(_estimate(after - before, second - first), *sides)
    return (float(before), float(after), gain) if gain else None


def _prefers(shared: Projection | None, own: Sequence[Tally], runs: int) -> bool:
    return bool(shared and (unsampled(own) or shared.sample * runs > _sample(own)))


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


def labels_needed(tallies: Sequence[Tally], half_width: float) -> int:
    """About how many more labels narrow the interval to ± `half_width`, if the rates hold."""
    if unsampled(tallies):
        return 0
    sizes = np.array([tally.size for tally in tallies])
    pull = sizes * np.array([tally.weight for tally in tallies])
    counts = np.array([tally.counts for tally in tallies])
    done = counts.sum(axis=1)
    accuracy = float(np.nan_to_num(accuracies(scaled_totals(tallies))))
    kept = max(1.0, float(scaled_totals(tallies)[:LEFT].sum()))
    # The delta method, for every length of review at once.
    planned = np.clip(np.outer(np.geomspace(1e-7, 1, 4000), pull).round(), done, sizes)
    shares = (planned[..., None] * (counts / done[:, None]) + 1 / 3) / (planned[..., None] + 1)
    influence = np.array([1 - accuracy, -accuracy, 0])
    spread = shares @ influence**2 - (shares @ influence) ** 2
    variance = (spread * (sizes - planned) * (sizes + 1) / (planned + 2)).sum(axis=1) / kept**2
    enough = np.argmax(1.96 * np.sqrt(variance) <= half_width)
    return int(planned[enough].sum() - done.sum())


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

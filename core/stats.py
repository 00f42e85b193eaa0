"""Intervals and tests: arrays in, numbers out."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Z95 = 1.959963984540054
DRAWS = 10_000
_MAX_CELLS = 2_000_000
"""The most resampling weights that are held in memory at once."""


class Estimate(NamedTuple):
    """A value with its 95% interval."""

    value: float
    low: float
    high: float


def wilson(successes: int, total: int) -> tuple[float, float]:
    """The 95% Wilson score interval of a proportion; (0, 1) when nothing was counted."""
    if total <= 0:
        return 0.0, 1.0
    share, spread = successes / total, Z95**2 / total
    centre = (share + spread / 2) / (1 + spread)
    half = math.sqrt(spread * share * (1 - share) + spread**2 / 4) / (1 + spread)
    return (centre - half if successes else 0.0), (centre + half if successes < total else 1.0)


def resampled_sums(rows: ArrayLike, *, draws: int = DRAWS, seed: int = 0) -> NDArray[np.float64]:
    """Column sums of `draws` bootstrap samples of `rows`.

    Equal rows are drawn together from a multinomial, so the cost follows the number of distinct
    rows, and the result does not depend on their order.
    """
    distinct, counts = np.unique(np.asarray(rows, dtype=float), axis=0, return_counts=True)
    generator, size = np.random.default_rng(seed), int(counts.sum())
    step = max(1, _MAX_CELLS // len(counts))
    return np.concatenate(
        [
            generator.multinomial(size, counts / size, min(step, draws - done)) @ distinct
            for done in range(0, draws, step)
        ]
    )


def paired_bootstrap(
    differences: ArrayLike, clusters: ArrayLike | None = None, *, draws: int = DRAWS, seed: int = 0
) -> Estimate:
    """The mean of per-item differences, with a percentile interval that resamples clusters."""
    values = np.asarray(differences, dtype=float)
    if not values.size:
        raise ValueError("A paired bootstrap needs at least one pair.")
    if clusters is None:
        rows = np.column_stack([values, np.ones(values.size)])
    else:
        index = np.unique(np.asarray(clusters), return_inverse=True)[1]
        rows = np.column_stack([np.bincount(index, values), np.bincount(index)])
    sums = resampled_sums(rows.round(12), draws=draws, seed=seed)
    low, high = np.percentile(sums[:, 0] / sums[:, 1], [2.5, 97.5])
    return Estimate(float(values.mean()), float(low), float(high))


def paired_shares(gained: int, lost: int, total: int) -> Estimate:
    """The difference of two shares of the same cases, with Bonett and Price's 95% interval."""
    up, down = (gained + 1) / (total + 2), (lost + 1) / (total + 2)
    half = Z95 * math.sqrt((up + down - (up - down) ** 2) / (total + 2))
    value = (gained - lost) / total
    low, high = max(-1.0, up - down - half), min(1.0, up - down + half)
    return Estimate(value, min(low, value), max(high, value))


def mcnemar(lost: int, gained: int) -> float:
    """The exact two-sided p-value for the counts of the two kinds of discordant pair."""
    from scipy.special import bdtr

    return (
        1.0 if lost == gained else min(1.0, 2 * float(bdtr(min(lost, gained), lost + gained, 0.5)))
    )


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values, in the order given."""
    adjusted, floor = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        floor = max(floor, min(1.0, (len(p_values) - rank) * p_values[index]))
        adjusted[index] = floor
    return adjusted


def binomial_test(successes: int, total: int, expected: float) -> float:
    """The exact two-sided p-value for a proportion against a known one."""
    from scipy.stats import binomtest

    return float(binomtest(successes, total, expected).pvalue) if total else 1.0


def fisher_test(successes: int, total: int, other_successes: int, other_total: int) -> float:
    """The exact two-sided p-value for two unpaired proportions."""
    from scipy.stats import fisher_exact

    table = [[successes, total - successes], [other_successes, other_total - other_successes]]
    return float(fisher_exact(table).pvalue)


def krippendorff_alpha(counts: ArrayLike, *, draws: int = 2000, seed: int = 0) -> Estimate | None:
    """Nominal alpha from each unit's votes per category, with a bootstrap over units.

    None where it is undefined: no unit has two votes, or all votes are the same.
    """
    votes = np.asarray(counts, dtype=float)
    if not votes.size or not len(votes := votes[votes.sum(axis=1) >= 2]):
        return None
    sizes = votes.sum(axis=1)
    rows = np.column_stack([(sizes**2 - (votes**2).sum(axis=1)) / (sizes - 1), votes])
    sums = np.vstack([rows.sum(axis=0), resampled_sums(rows, draws=draws, seed=seed)])
    total = sums[:, 1:].sum(axis=1)
    return _agreement(sums[:, 0] * (total - 1), total**2 - (sums[:, 1:] ** 2).sum(axis=1))


def cohen_kappa(confusion: ArrayLike, *, draws: int = 2000, seed: int = 0) -> Estimate | None:
    """Kappa from two raters' square table of counts, with a bootstrap over units.

    None where it is undefined: the table is empty, or both raters gave one category throughout.
    """
    table = np.asarray(confusion, dtype=float)
    if not (total := int(table.sum())):
        return None
    samples = np.random.default_rng(seed).multinomial(total, table.ravel() / total, draws)
    tables = np.concatenate([table[None], samples.reshape(draws, *table.shape)])
    chance = (tables.sum(axis=1) * tables.sum(axis=2)).sum(axis=1)
    return _agreement((total - tables.trace(axis1=1, axis2=2)) * total, total**2 - chance)


def _agreement(observed: NDArray[np.float64], expected: NDArray[np.float64]) -> Estimate | None:
    """One minus observed over expected disagreement: first of the data, then of its resamples."""
    if expected[0] <= 0:
        return None
    values = 1 - observed[expected > 0] / expected[expected > 0]
    low, high = np.percentile(values, [2.5, 97.5])
    return Estimate(float(values[0]), float(low), float(high))


Bias = Literal["yes-bias", "no-bias"]
MIN_LEAN = 0.10
"""How far from a half the yes-rate on evenly split keys must lie to be called a bias."""
ALPHA = 0.05


def bias(tp: int, tn: int, fp: int, fn: int) -> Bias | None:
    """A lean to one answer: far more errors on one kind of key than on the other.

    Both kinds count equally, so a coin toss has no bias even where most keys are no.
    """
    if not (tp + fn and tn + fp):
        return None
    lean = (fp / (tn + fp) - fn / (tp + fn)) / 2
    if round(abs(lean), 9) < MIN_LEAN or fisher_test(fp, tn + fp, fn, tp + fn) >= ALPHA:
        return None
    return "yes-bias" if lean > 0 else "no-bias"

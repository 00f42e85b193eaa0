"""What a full review of the questions would give, estimated from the shared sample.

Only the change to the known raw score is estimated. docs/metrics.md has the method.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from annotations.queue.questions import Questions, QuestionStratum
from annotations.queue.strata import strata_of
from annotations.scores.intervals import Part, Projection, spread
from annotations.study.board import CORRECT, DROPPED, Board, attempted
from core.causes import NAMED
from core.stats import Z95

Column = NDArray[np.float64]

MOST_UNSAMPLED = 0.05
"""Nothing is projected while strata without a label hold more than this share of the cases."""
MANY_RUNS = 8
"""From here on, a question's stratum says most of what any one run's answer would."""
UNSEEN_DEFECTS = {True: 0.25, False: 1.0}
"""A stratum varies at least as if its sample had this many, by whether many runs made it."""
FAILURE_ODDS = 5
"""How much likelier those imagined defects are among a run's failures."""
PAIR_LABELS = 4
"""A stratum is split for a pair once that adds so many of their differences to its sample."""


@dataclass(frozen=True)
class _Side:
    """One score. By place: the raw counts, and how the verdicts on questions change them."""

    right: Column
    total: Column
    gained: Column
    left: Column
    mended: float
    """The right answers that verdicts on the scorer add."""
    mending: list[Part]
    """The uncertainty of that; empty where it is only what has been found."""

    def plus(self, other: "_Side") -> "_Side":
        return _Side(*(own + getattr(other, name) for name, own in vars(self).items()))


def project_questions(boards: Sequence[Board]) -> Projection | None:
    """The accuracy of a board, or of several pooled."""
    questions = Questions(boards, boards[0].shared)
    if not _ready(questions, questions.strata):
        return None
    sides = [_side(questions, n, np.ones(len(questions.has))) for n in range(len(boards))]
    pooled = reduce(_Side.plus, sides)
    if not (fit := _fit(pooled, questions.strata)):
        return None
    value, parts = fit.steadied
    low, high = value - Z95 * spread(parts), value + Z95 * spread(parts)
    bounds = (0.0, 1.0) if pooled.mending else _possible(pooled, questions.seen)
    value, low, high = np.clip([value, low, high], *bounds).tolist()
    scoring = all(map(_covers_scoring, boards, sides))
    return Projection(value, low, high, parts, *_sizes(questions.strata), True, scoring)


def project_gap(control: Board, treated: Board) -> tuple[float, float, Projection] | None:
    """Two runs' accuracies on the questions that both attempted, and the second less the first."""
    questions = Questions([control, treated], control.shared, paired=True)
    strata = _strata_for_pair(questions)
    if not _ready(questions, strata):
        return None
    first, second = (_paired_fit(questions, number, strata) for number in (0, 1))
    if not (first and second):
        return None
    odds = first.odds + second.odds
    parts = _parts(strata, second.effect - first.effect, second.if_dropped - first.if_dropped, odds)
    parts += first.mending + second.mending
    before, after = (float(np.clip(fit.steadied[0], 0, 1)) for fit in (first, second))
    gap, margin = second.accuracy - first.accuracy, Z95 * spread(parts)
    value = after - before
    low, high = max(-1.0, min(gap - margin, value)), min(1.0, max(gap + margin, value))
    scoring = all(map(_covers_scoring, questions.boards, (first.side, second.side)))
    return before, after, Projection(value, low, high, parts, *_sizes(strata), True, scoring)


_fits: "WeakKeyDictionary[Board, tuple[object, _Fit | None]]" = WeakKeyDictionary()
"""A board's latest. On a leaderboard, a run's fit is mostly the same against each of the others."""


def _paired_fit(
    questions: Questions, number: int, strata: Sequence[QuestionStratum]
) -> "_Fit | None":
    board, key = questions.boards[number], [stratum.places.tobytes() for stratum in strata]
    if not (known := _fits.get(board)) or known[0] != key:
        # Repeats are averaged within a question, as in the comparison that this projects.
        weight = questions.has / np.maximum(questions.placed[number].total, 1)
        _fits[board] = known = key, _fit(_side(questions, number, weight), strata)
    return known[1]


def _covers_scoring(board: Board, side: _Side) -> bool:
    return bool(side.mending) or bool(board.reviewed[attempted(board.raw)].all())


def _sizes(strata: Sequence[QuestionStratum]) -> tuple[int, int]:
    return sum(s.sampled for s in strata), sum(len(s.places) for s in strata)


def _ready(questions: Questions, strata: Sequence[QuestionStratum]) -> bool:
    drawn = bool(strata) and all(one.complete for one in questions.placed)
    return drawn and _covered([(len(s.places), s.sampled) for s in strata])


def _covered(strata: Sequence[tuple[int, int]]) -> bool:
    unsampled = sum(size for size, sampled in strata if not sampled)
    return unsampled <= MOST_UNSAMPLED * sum(size for size, _ in strata)


def _strata_for_pair(questions: Questions) -> list[QuestionStratum]:
    if questions.seen[:-1].sum() < questions.sampled + PAIR_LABELS:
        return questions.strata
    strata = []
    for whole, (differing, alike) in zip(questions.strata, questions.split(), strict=True):
        added = differing.sampled - np.isin(differing.sample, whole.sample).sum()
        settled = added and differing.sampled == len(differing.places)
        strata += [differing, alike] if added >= PAIR_LABELS or settled else [whole]
    return [stratum for stratum in strata if len(stratum.places)]


def _side(questions: Questions, number: int, weight: Column) -> _Side:
    """`weight` is what an attempt counts for, by its question's place."""
    board, one = questions.boards[number], questions.placed[number]
    rows = np.flatnonzero((board.corrected != board.raw) & (one.place >= 0))
    place, dropped = one.place[rows], board.corrected[rows] == DROPPED
    change = weight[place] * ((board.corrected[rows] == CORRECT) * 1 - (board.raw[rows] == CORRECT))
    rescored = board.has_cause(NAMED["rescore"])[rows] & ~dropped
    gained = np.bincount(place, change * ~rescored, len(weight)).astype(float)
    left = np.bincount(place, weight[place] * dropped, len(weight)).astype(float)
    mended = _mended(board, rows[rescored], change[rescored])
    return _Side(one.right * weight, one.total * weight, gained, left, *mended)


def _mended(board: Board, rows: NDArray[np.intp], change: Column) -> tuple[float, list[Part]]:
    """Scoring errors belong to answers, so they are projected from the run's sample of those."""
    if not change.any():
        return 0.0, []
    by_row = np.bincount(rows, change, len(board))
    samples = [(stratum, by_row[stratum.sample()]) for stratum in strata_of([board])]
    sizes = [(len(stratum.rows), len(values)) for stratum, values in samples]
    if not (_covered(sizes) and any(values.any() for _, values in samples)):
        return float(change.sum()), []
    least = float(np.abs(change).max()) ** 2 / 2
    parts = [Part.of(len(s.rows), s.weight, values, least) for s, values in samples]
    return sum(len(s.rows) * values.mean() for s, values in samples if len(values)), parts


@dataclass(frozen=True)
class _Fit:
    side: _Side
    strata: Sequence[QuestionStratum]
    accuracy: float
    kept: float

    @cached_property
    def effect(self) -> Column:
        """What each question's verdict does to the accuracy."""
        return (self.side.gained + self.accuracy * self.side.left) / self.kept

    @cached_property
    def if_dropped(self) -> Column:
        return (self.accuracy * self.side.total - self.side.right) / self.kept

    @cached_property
    def odds(self) -> Column:
        return self.side.right + FAILURE_ODDS * (self.side.total - self.side.right)

    @cached_property
    def mending(self) -> list[Part]:
        return [part.scaled(1 / self.kept) for part in self.side.mending]

    @cached_property
    def steadied(self) -> tuple[float, list[Part]]:
        """The accuracy with half of the run's luck taken out, and the parts of its uncertainty.

        Its luck is how it did on the sample's dropped questions, against how it does on their
        strata. More of that than chance explains is no luck, as when it has learnt wrong keys.
        """
        side, strata = self.side, self.strata
        if_lucky = np.zeros(len(side.total))
        for stratum in strata:
            if len(stratum.layer.runs) >= MANY_RUNS and stratum.sampled < len(stratum.places):
                right, total = side.right[stratum.places], side.total[stratum.places]
                if_lucky[stratum.places] = (total * right.sum() / total.sum() - right) / self.kept
        lucky = if_lucky * (side.left > 0)
        # What has been reviewed is known, so only the luck that is scaled up can be taken out.
        scales = [1 - stratum.sampled / len(stratum.places) for stratum in strata]
        luck = sum(
            scale * _scaled(lucky, [stratum]) for scale, stratum in zip(scales, strata, strict=True)
        )
        share = 0.5 if abs(luck) <= 2 * spread(_parts(strata, lucky, if_lucky, self.odds)) else 0
        effect, if_dropped = self.effect - share * lucky, self.if_dropped - share * if_lucky
        parts = _parts(strata, effect, if_dropped, self.odds)
        return self.accuracy - share * luck, parts + self.mending


def _fit(side: _Side, strata: Sequence[QuestionStratum]) -> _Fit | None:
    kept = side.total.sum() - _scaled(side.left, strata)
    right = side.right.sum() + _scaled(side.gained, strata) + side.mended
    return _Fit(side, strata, float(right / kept), float(kept)) if kept > 1e-6 else None


def _scaled(values: Column, strata: Sequence[QuestionStratum]) -> float:
    """The estimated total: each stratum's sample scaled to its size."""
    return sum(
        float(values[s.sample].sum()) * len(s.places) / s.sampled for s in strata if s.sampled
    )


def _parts(
    strata: Sequence[QuestionStratum], effect: Column, if_dropped: Column, odds: Column
) -> list[Part]:
    parts = []
    for stratum in strata:
        chances = odds[stratum.places]
        one_defect = if_dropped[stratum.places] ** 2 @ chances / chances.sum()
        least = one_defect * UNSEEN_DEFECTS[len(stratum.layer.runs) >= MANY_RUNS]
        parts.append(Part.of(len(stratum.places), stratum.weight, effect[stratum.sample], least))
    return parts


def _possible(side: _Side, seen: NDArray[np.bool_]) -> tuple[float, float]:
    """The accuracy if every unreviewed question turned out wrong, and if every one right."""
    right = (side.right + side.gained)[seen].sum() + side.mended
    kept, rest = (side.total - side.left).sum(), side.total[~seen].sum()
    return float(right / kept), float(min(1.0, (right + rest) / kept))

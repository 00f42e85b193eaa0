"""A benchmark's runs in order, with the ranks that the evidence allows."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from math import ceil, erfc, floor, sqrt

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import BaseModel

from annotations.scores.intervals import HALF_WIDTH, Span
from annotations.scores.metrics import Progress, reviewed_progress
from annotations.scores.projection import project_gain
from annotations.study.board import CORRECT, Board, attempted
from annotations.study.snapshot import Snapshot
from core.stats import ALPHA, Z95, holm

_RANKS = {
    True: "The order is by projected score. Ranks allow for the unreviewed cases and for the "
    "choice of questions, at 95% over all pairs.",
    False: "The order is by corrected score. Ranks allow for the choice of questions, at 95% over "
    "all pairs, but not for faults that a review has yet to find.",
}


class Rank(BaseModel, frozen=True):
    best: int
    worst: int

    def __str__(self) -> str:
        return str(self.best) if self.best == self.worst else f"{self.best}–{self.worst}"


class Gap(BaseModel, frozen=True):
    """How far a run leads the next, over the questions that both attempted."""

    run: str
    gap: float
    """Projected where that can be had, else corrected."""
    review: Span | None
    """The 95% interval from the cases that are not reviewed yet."""
    questions: Span
    """The 95% interval from the choice of questions."""
    p_holm: float
    """With both uncertainties, adjusted over all the leaderboard's pairs."""
    apart: bool

    @property
    def verdict(self) -> str:
        p_value = "p < 0.001" if self.p_holm < 0.001 else f"p = {self.p_holm:.2g}"
        return f"{'told apart' if self.apart else 'not told apart'}, {p_value}"


class Placing(Progress, frozen=True):
    """A row of `regrade leaderboard`; docs/leaderboard.md defines each field."""

    run: str
    questions: int
    place: int
    raw_place: int
    rank: Rank
    rank_on_these_questions: Rank | None
    next: Gap | None

    @property
    def moved(self) -> int:
        """The places that the review has gained it."""
        return self.raw_place - self.place


@dataclass(frozen=True)
class Leaderboard:
    placings: list[Placing]
    projected: bool
    """Whether the order is that of the projected scores, and not of the corrected ones."""
    warnings: list[str]

    @property
    def axis(self) -> tuple[float, float]:
        """A range in steps of five points that holds every score and projected interval."""
        values = [score.accuracy for one in self.placings for score in (one.raw, one.corrected)]
        projections = [one.projected for one in self.placings if one.projected]
        values += [end for one in projections for end in (one.low, one.high)]
        known = [20 * value for value in values if value is not None] or [0, 20]
        return max(0, ceil(min(known)) - 1) / 20, min(20, floor(max(known)) + 1) / 20

    def notes(self) -> list[str]:
        """What the table rests on, and what it leaves out."""
        projections = [one.projected for one in self.placings if one.projected]
        lines = list(dict.fromkeys(f"Projected {one.describe()}." for one in projections))
        if len(lines) > 2:
            lines = ["The projections rest on different samples; each run's metrics say which."]
        if twice := [one.reviewers for one in projections if one.reviewers]:
            widest = max(twice, key=lambda one: one.high - one.low)
            lines.append(f"The widest interval is {widest.describe()}.")
        return lines + [_RANKS[self.projected]] * (len(self.placings) > 1)


@dataclass(frozen=True)
class _Lead:
    """One run's accuracy less another's."""

    gap: float
    choice: float
    """The standard error from the choice of questions."""
    step: float
    """What one question is worth."""
    review: Span | None

    def p_value(self, *, on_these: bool = False) -> float:
        review = 0.0
        if self.review:
            review = abs(self.gap - (self.review.low if self.gap > 0 else self.review.high)) / Z95
        excess = abs(self.gap) - (0 if on_these else self.step)
        error = review if on_these else float(np.hypot(review, self.choice))
        return 1.0 if excess < 1e-12 else erfc(excess / error / sqrt(2)) if error else 0.0


def leaderboard(
    study: Snapshot, runs: Sequence[str], half_width: float = HALF_WIDTH
) -> Leaderboard:
    scores = {run: reviewed_progress(study, study.board(run), half_width) for run in runs}
    projected = all(one.projected for one in scores.values() if one.corrected.total)
    values = {
        run: one.projected.accuracy if projected and one.projected else one.corrected.accuracy
        for run, one in scores.items()
    }
    places = _places(values)
    raw_places = _places({run: one.raw.accuracy for run, one in scores.items()})
    order = sorted(runs, key=lambda run: (places[run], raw_places[run], run))
    boards = [study.board(run) for run in order]
    leads = _leads(boards, projected)
    p_values = dict(zip(leads, holm([lead.p_value() for lead in leads.values()]), strict=True))
    on_these = holm([lead.p_value(on_these=True) for lead in leads.values()])
    ranks = _ranks(len(order), leads, list(p_values.values()))
    ranks_on_these = _ranks(len(order), leads, on_these)
    placings = [
        Placing(
            **dict(scores[run]),
            run=run,
            questions=len(set(boards[n].item[attempted(boards[n].raw)])),
            place=places[run],
            raw_place=raw_places[run],
            rank=ranks[n],
            rank_on_these_questions=ranks_on_these[n] if projected else None,
            next=_gap(order[n + 1], lead, p_values[n, n + 1])
            if (lead := leads.get((n, n + 1)))
            else None,
        )
        for n, run in enumerate(order)
    ]
    return Leaderboard(placings, projected, _warnings(boards, placings))


def _places(values: dict[str, float | None]) -> dict[str, int]:
    """Ties share the better place; a run without a score comes last."""
    known = {run: -1 if value is None else round(value, 12) for run, value in values.items()}
    return {run: 1 + sum(other > own for other in known.values()) for run, own in known.items()}


def _leads(boards: Sequence[Board], projected: bool) -> dict[tuple[int, int], _Lead]:
    """For each pair that has a question left in common, the earlier one's lead."""
    shares, clusters = _by_question(boards)
    leads = {}
    for first, second in combinations(range(len(boards)), 2):
        change = shares[first] - shares[second]
        if not (count := int((common := ~np.isnan(change)).sum())):
            continue
        # Questions about one picture or video rise and fall together, unless all are about one.
        groups, change = clusters[common], change[common]
        sums = change if (groups == groups[0]).all() else np.bincount(groups, change)
        gap, review = float(change.mean()), None
        if projected and (found := project_gain(boards[second], boards[first])):
            gap, review = found[2].value, Span(low=found[2].low, high=found[2].high)
        leads[first, second] = _Lead(gap, sqrt(sums @ sums) / count, 1 / count, review)
    return leads


def _by_question(boards: Sequence[Board]) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Each run's corrected accuracy on each question, NaN for none; and each question's cluster."""
    questions, names = pd.factorize(np.concatenate([board.item_lot for board in boards]))
    clusters = np.zeros(len(names), np.intp)
    clusters[questions] = pd.factorize(np.concatenate([board.cluster for board in boards]))[0]
    ends = np.cumsum([len(board) for board in boards])
    shares = []
    for board, own in zip(boards, np.split(questions, ends[:-1]), strict=True):
        right = np.bincount(own, board.corrected == CORRECT, len(names))
        with np.errstate(invalid="ignore"):
            shares.append(right / np.bincount(own, attempted(board.corrected), len(names)))
    return np.array(shares), clusters


def _ranks(count: int, leads: dict[tuple[int, int], _Lead], p_values: list[float]) -> list[Rank]:
    """A run can have any rank that the runs shown to be better or worse leave open."""
    beats = np.zeros((count, count), np.bool_)
    for (pair, lead), p_value in zip(leads.items(), p_values, strict=True):
        beats[pair if lead.gap > 0 else pair[::-1]] = p_value < ALPHA
    return [
        Rank(best=1 + int(beats[:, n].sum()), worst=count - int(beats[n].sum()))
        for n in range(count)
    ]


def _gap(run: str, lead: _Lead, p_value: float) -> Gap:
    questions = Span(low=lead.gap - Z95 * lead.choice, high=lead.gap + Z95 * lead.choice)
    told = {"p_holm": p_value, "apart": p_value < ALPHA}
    return Gap.model_validate(
        {"run": run, "gap": lead.gap, "review": lead.review, "questions": questions} | told
    )


def _warnings(boards: Sequence[Board], placings: Sequence[Placing]) -> list[str]:
    warnings = [text for board in boards for text in board.run.details.get("warnings", [])]
    every = len(np.unique(np.concatenate([b.item_lot[attempted(b.raw)] for b in boards])))
    if short := [one for one in placings if one.questions < every]:
        named = ", ".join(f"{one.run} {one.questions:,}" for one in short[:5])
        warnings.append(
            f"Not every run attempted all {every:,} questions: {named}{', …' * (len(short) > 5)}. "
            "Scores are over a run's own questions; gaps and ranks compare two runs over those "
            "that both attempted."
        )
    return list(dict.fromkeys(warnings))

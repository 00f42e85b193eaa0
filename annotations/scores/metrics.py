"""A run's scores, before and after review."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, computed_field

from annotations.scores import projection, shares
from annotations.scores.credit import Credit, mean_credit, pass_rates
from annotations.scores.disagreement import Reviewers, widened
from annotations.scores.intervals import HALF_WIDTH, Grounds
from annotations.scores.trials import TrialScores, trial_scores
from annotations.slices.slicing import Slicing, slice_by
from annotations.study.board import (
    CORRECT,
    DROPPED,
    STATES,
    UNREVIEWED,
    UTILITY,
    Board,
    attempted,
)
from annotations.study.snapshot import Snapshot
from core.causes import faults, with_effect
from core.stats import wilson


class Score(BaseModel, frozen=True):
    """An accuracy. Its 95% Wilson interval is about the choice of questions, not the review."""

    correct: int
    total: int

    @computed_field  # type: ignore[prop-decorator]
    @property
    def accuracy(self) -> float | None:
        return self.correct / self.total if self.total else None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def low(self) -> float | None:
        return wilson(self.correct, self.total)[0] if self.total else None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def high(self) -> float | None:
        return wilson(self.correct, self.total)[1] if self.total else None

    @classmethod
    def of(cls, states: NDArray[np.int8]) -> "Score":
        return cls(correct=int((states == CORRECT).sum()), total=int(attempted(states).sum()))


class Projected(Grounds, frozen=True):
    accuracy: float
    low: float
    high: float
    reviewers: Reviewers | None = None


class Share(BaseModel, frozen=True):
    share: float
    low: float
    high: float

    def describe(self) -> str:
        return f"{self.share:.1%} ({self.low:.1%} to {self.high:.1%})"


class ScorerAudit(BaseModel, frozen=True):
    """A rate is None until the sample has reached the answers that it is about."""

    names: dict[str, int]
    """How many attempts each scorer has scored."""
    false_accept: Share | None
    """Of the answers scored as correct, those that are not."""
    false_reject: Share | None
    """Of the failures, those that are correct."""
    undecided: int
    """Answers that wait for a person, since the scorer can't judge them under a corrected key."""


class Utility(BaseModel, frozen=True):
    total: int
    corrected: int


class GroupScores(BaseModel, frozen=True):
    group: str
    by: dict[str, str]
    raw: Score
    corrected: Score
    causes: dict[str, int]


class Progress(BaseModel, frozen=True):
    """The figures that move with each label."""

    raw: Score
    corrected: Score
    projected: Projected | None
    reviewed: int
    dropped: int
    disputed: int


class Metrics(Progress, frozen=True):
    """The JSON of `regrade metrics`; docs/metrics.md defines each field."""

    run: str
    headroom: Score
    trials: TrialScores | None
    utility: Utility
    outcomes: dict[str, int]
    causes: dict[str, int]
    cause_shares: dict[str, Share]
    tag_shares: dict[str, Share]
    scorer: ScorerAudit
    credit: Credit | None
    pass_at: dict[str, float]
    pass_all: dict[str, float]
    corrected_pass_at: dict[str, float]
    corrected_pass_all: dict[str, float]
    confusion: dict[str, int] | None
    groups: list[GroupScores]
    warnings: list[str]


def progress(boards: Sequence[Board], half_width: float = HALF_WIDTH) -> Progress:
    """The scores of one board, or of an experiment's boards pooled."""
    projected = None
    if found := projection.project(boards):
        grounds = dict(found.grounds(half_width))
        projected = Projected(accuracy=found.value, low=found.low, high=found.high, **grounds)
    corrected = _pooled(boards, "corrected")
    return Progress(
        raw=Score.of(_pooled(boards, "raw")),
        corrected=Score.of(corrected),
        projected=projected,
        reviewed=int(_pooled(boards, "reviewed").sum()),
        dropped=int((corrected == DROPPED).sum()),
        disputed=int(_pooled(boards, "disputed").sum()),
    )


def reviewed_progress(study: Snapshot, board: Board, half_width: float = HALF_WIDTH) -> Progress:
    """A run's `progress`, with its interval widened for the reviewers' disagreement as well."""
    found = progress([board], half_width)
    if not (now := found.projected):
        return found
    reviewers = widened(study, board, now.low, now.high, now.basis == "questions")
    return found.model_copy(update={"projected": now.model_copy(update={"reviewers": reviewers})})


def run_metrics(study: Snapshot, run: str, by: Sequence[str] = ()) -> Metrics:
    board = study.board(run)
    mended = board.has_cause(*with_effect(study.causes, "headroom")) & attempted(board.corrected)
    raw, corrected = (pass_rates(board, states) for states in (board.raw, board.corrected))
    return Metrics(
        **dict(reviewed_progress(study, board)),
        run=run,
        headroom=Score.of(np.where(mended, CORRECT, board.corrected)),
        trials=trial_scores(study, board),
        utility=Utility(
            total=int(UTILITY[board.raw].sum()), corrected=int(UTILITY[board.corrected].sum())
        ),
        outcomes=_counts(board.raw, STATES),
        causes=_counts(board.cause[board.cause != UNREVIEWED], board.verdicts),
        cause_shares=_shares(shares.cause_shares(board, faults(study.causes))),
        tag_shares=_shares(shares.tag_shares(study, board)),
        scorer=_audit(board),
        credit=mean_credit(board),
        pass_at=raw[0],
        pass_all=raw[1],
        corrected_pass_at=corrected[0],
        corrected_pass_all=corrected[1],
        confusion=_confusion(board),
        groups=group_scores(board, slice_by(study, board, by)),
        warnings=[
            *filter(None, [study.workspace.warning()]),
            *board.run.details.get("warnings", []),
        ],
    )


def _audit(board: Board) -> ScorerAudit:
    accepted = shares.overturned_share(board, board.raw == CORRECT)
    rejected = shares.overturned_share(board, shares.failures(board))
    return ScorerAudit(
        names=dict(Counter(filter(None, board.scorer)).most_common()),
        false_accept=_share(accepted) if accepted else None,
        false_reject=_share(rejected) if rejected else None,
        undecided=int(board.undecided.sum()),
    )


def _pooled(boards: Sequence[Board], column: str) -> NDArray[Any]:
    return np.concatenate([getattr(board, column) for board in boards])


def _shares(found: dict[str, projection.Estimate]) -> dict[str, Share]:
    return {name: _share(estimate) for name, estimate in found.items()}


def _share(estimate: projection.Estimate) -> Share:
    return Share(share=estimate.value, low=estimate.low, high=estimate.high)


def _counts(codes: NDArray[Any], names: Sequence[str]) -> dict[str, int]:
    return {names[code]: int(count) for code, count in enumerate(np.bincount(codes)) if count}


def _confusion(board: Board) -> dict[str, int] | None:
    """Raw counts over the yes/no questions, with yes as positive. Other replies are in no cell."""
    if not board.yes_no.any():
        return None
    said_yes, said_no = board.yes_no & (board.said == 1), board.yes_no & (board.said == -1)
    right = board.raw == CORRECT
    wrong = attempted(board.raw) & ~right
    cells = {
        "tp": said_yes & right,
        "tn": said_no & right,
        "fp": said_yes & wrong,
        "fn": said_no & wrong,
    }
    return {name: int(cell.sum()) for name, cell in cells.items()}


def group_scores(board: Board, slicing: Slicing) -> list[GroupScores]:
    def scores(states: NDArray[np.int8]) -> list[Score]:
        counts = zip(
            slicing.count(states == CORRECT), slicing.count(attempted(states)), strict=True
        )
        return [Score(correct=correct, total=total) for correct, total in counts]

    raw, corrected = scores(board.raw), scores(board.corrected)
    causes = {
        name: slicing.count(board.has_cause(name))
        for name in _counts(board.cause[board.cause != UNREVIEWED], board.verdicts)
    }
    return [
        GroupScores(
            group=slicing.name(code),
            by=slicing.fields(code),
            raw=raw[code],
            corrected=corrected[code],
            causes={name: counts[code] for name, counts in causes.items() if counts[code]},
        )
        for code in range(len(slicing.values))
    ]

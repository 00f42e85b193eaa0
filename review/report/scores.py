"""A report's runs, grouped by the questions they share, and ranked before and after review."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from annotations.scores.compare import compare
from annotations.scores.compare_records import Comparison
from annotations.scores.metrics import Metrics, run_metrics
from annotations.study.board import UNSUPPORTED, attempted
from annotations.study.snapshot import Snapshot
from core.names import experiment_of
from core.stats import bias

SAME_QUESTIONS = 0.8
"""Runs are ranked together if the items they share are this much of the items either has."""


@dataclass(frozen=True)
class Standing:
    metrics: Metrics
    raw_rank: int
    corrected_rank: int
    eligible: int
    items: int

    @property
    def moved(self) -> int:
        """The places that the review has gained it."""
        return self.raw_rank - self.corrected_rank

    @property
    def bias(self) -> str | None:
        return bias(**self.metrics.confusion) if self.metrics.confusion else None


@dataclass(frozen=True)
class Leaderboard:
    title: str
    prefix: str
    """What all its runs' names begin with, which tables leave out."""
    standings: list[Standing]
    """By corrected rank."""
    axis: tuple[float, float]
    comparisons: list[Comparison]
    planned: bool
    """Whether the control was named beforehand; if not, it is the best run by raw accuracy."""
    warnings: list[str]


def leaderboards(study: Snapshot, runs: Sequence[str]) -> list[Leaderboard]:
    groups: list[tuple[str | None, set[str], list[str]]] = []
    for name in runs:
        board = study.board(name)
        control, items = board.run.details.get("control"), set(board.item[attempted(board.raw)])
        for their_control, theirs, members in groups:
            shared = len(items & theirs)
            enough = 1 if control else max(1, SAME_QUESTIONS * len(items | theirs))
            if control == their_control and shared >= enough:
                members.append(name)
                break
        else:
            groups.append((control, items, [name]))
    return [_leaderboard(study, members, control) for control, _, members in groups]


def _leaderboard(study: Snapshot, names: Sequence[str], control: str | None) -> Leaderboard:
    scores = [run_metrics(study, name) for name in names]
    raw = _ranks([found.raw.accuracy for found in scores])
    corrected = _ranks([found.corrected.accuracy for found in scores])
    standings = []
    for found, *ranks in zip(scores, raw, corrected, strict=True):
        board = study.board(found.run)
        eligible = len(set(board.item[board.raw != UNSUPPORTED]))
        standings.append(Standing(found, ranks[0], ranks[1], eligible, len(board.rows)))
    standings.sort(key=lambda standing: (standing.corrected_rank, standing.raw_rank))
    base = control if control and control in names else names[int(np.argmin(raw))]
    others = [one.metrics.run for one in standings if one.metrics.run != base]
    comparisons = compare(study, base, [name for name in others if _overlap(study, base, name)])
    folders = {experiment_of(study.runs[name]) for name in names}
    folder = folders.pop() if len(folders) == 1 and len(names) > 1 else ""
    return Leaderboard(
        title=folder
        or (names[0] if len(names) == 1 else f"{len(names)} runs on the same questions"),
        prefix=folder and f"{folder}/",
        standings=standings,
        axis=_axis(scores),
        comparisons=comparisons,
        planned=control in names,
        warnings=[text for found in scores for text in found.warnings],
    )


def _overlap(study: Snapshot, first: str, second: str) -> bool:
    one, other = study.board(first), study.board(second)
    return not set(one.item[attempted(one.raw)]).isdisjoint(other.item[attempted(other.raw)])


def _ranks(accuracies: Sequence[float | None]) -> list[int]:
    """Ties share the better rank; a run without a score comes last."""
    values = [-1 if accuracy is None else accuracy for accuracy in accuracies]
    return [1 + sum(other > value for other in values) for value in values]


def _axis(scores: Sequence[Metrics]) -> tuple[float, float]:
    """A range in steps of five points that holds every score and projected interval."""
    values = [score.accuracy for one in scores for score in (one.raw, one.corrected)]
    values += [
        v for one in scores if one.projected for v in (one.projected.low, one.projected.high)
    ]
    known = [value for value in values if value is not None] or [0, 1]
    return max(0, math.ceil(20 * min(known)) - 1) / 20, min(
        20, math.floor(20 * max(known)) + 1
    ) / 20

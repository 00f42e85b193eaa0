"""The scores above the case."""

from typing import Any

from annotations.queue.questions import Questions, sample_of
from annotations.queue.queue import Queue
from annotations.scores import projection
from annotations.scores.metrics import progress
from annotations.study.board import CORRECT, DROPPED, attempted
from annotations.study.snapshot import Snapshot
from core.names import pair_named

_KEPT = 4


class Strips:
    """Keeps the latest runs' figures until a label or an attempt changes them."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[object, dict[str, Any]]] = {}

    def of(self, study: Snapshot, run: str, half_width: float) -> dict[str, Any]:
        boards = study.boards(run)
        version = (study.version, tuple(boards), half_width)
        if run not in self._kept or self._kept[run][0] != version:
            self._kept = dict(list(self._kept.items())[1 - _KEPT :])
            self._kept[run] = version, _scores(study, run, half_width)
        return self._kept[run][1]


def _scores(study: Snapshot, run: str, half_width: float) -> dict[str, Any]:
    boards = study.boards(run)
    now = progress(boards, half_width)
    counts = {"unsampled": projection.unsampled(projection.ending_tallies(boards))}
    if Queue(study, boards).shared:
        counts = _by_question(Questions(boards, sample_of(study, boards)))
    gap = projection.project_gain(boards[1], boards[0]) if pair_named(run, study.runs) else None
    failing = [attempted(b.raw) & (b.raw != CORRECT) for b in boards]
    return {
        **now.model_dump(),
        **counts,
        "grounds": now.projected and now.projected.describe(),
        "gap": gap and {"value": gap[2].value, **dict(gap[2].anytime(least=-1))},
        "failures": sum(int(rows.sum()) for rows in failing),
        "failures_reviewed": sum(
            int(board.reviewed[rows].sum()) for board, rows in zip(boards, failing, strict=True)
        ),
    }


def _by_question(questions: Questions) -> dict[str, int]:
    """The progress of a review that takes each question once."""
    dropped, disputed = set(), set()
    for board, one in zip(questions.boards, questions.placed, strict=True):
        dropped.update(one.place[board.corrected == DROPPED].tolist())
        disputed.update(one.place[board.disputed].tolist())
    return {
        "questions": int(questions.has.sum()),
        "reviewed": int((questions.has & questions.seen).sum()),
        "dropped": len(dropped - {-1}),
        "disputed": len(disputed - {-1}),
        "unsampled": sum(not stratum.sampled for stratum in questions.strata),
    }

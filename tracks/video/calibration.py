"""Calibrates one stored run against another."""

from dataclasses import dataclass

import numpy as np

from annotations.study.board import CORRECT, FAILED, INVALID, attempted
from annotations.study.snapshot import Snapshot
from core.errors import RegradeError
from core.video.sets.calibration import (
    UNGROUPED,
    Answered,
    Confounder,
    GroupGap,
    Side,
    confounders,
    group_gaps,
)


@dataclass(frozen=True)
class Calibration:
    gaps: list[GroupGap]
    confounders: list[Confounder]


def calibrate(study: Snapshot, generated: str, benchmark: str) -> Calibration:
    """Raw accuracies, since only they are comparable between sets reviewed to different depths."""
    ours, theirs = _side(study, generated), _side(study, benchmark)
    return Calibration(group_gaps(ours, theirs), confounders(ours, theirs))


def _side(study: Snapshot, name: str) -> Side:
    board = study.board(name)
    items, rows = study.workspace.run_items(name), []
    for row in np.flatnonzero(attempted(board.raw)).tolist():
        item, keys = items[board.item[row]], board.source_keys(row)
        answered = Answered(
            board.item[row],
            item.tags.get("group") or UNGROUPED,
            item.context.get("video_id", item.cluster),
            keys[0] if item.kind == "choice" and len(keys) == 1 else None,
            len(item.options),
            bool(board.raw[row] == CORRECT),
            board.raw[row] in (INVALID, FAILED),
        )
        rows.append(answered)
    if not rows:
        raise RegradeError(f"Run {name!r} has no scored attempt. Name a run whose items have keys.")
    return Side(board.run, rows)

"""Calibrates one stored run against another."""

from dataclasses import dataclass

from annotations.workspace import Workspace
from core.errors import RegradeError
from core.questions.calibration import (
    UNGROUPED,
    Answered,
    Confounder,
    GroupGap,
    Side,
    confounders,
    group_gaps,
)
from core.records import ATTEMPTED

_ANSWERS = """
SELECT a.item, coalesce(nullif(i."group", ''), ?),
    coalesce(i.body->>'$.context.video_id', i.cluster),
    CASE WHEN i.kind = 'choice' AND len(a.keys) = 1 THEN a.keys[1] END,
    coalesce(json_array_length(i.body, '$.options'), 0),
    a.outcome = 'correct', a.outcome IN ('invalid', 'failed')
FROM live_attempts a JOIN item_records i ON i.uid = a.item
WHERE a.run = ? AND list_contains(?, a.outcome)"""


@dataclass(frozen=True)
class Calibration:
    gaps: list[GroupGap]
    confounders: list[Confounder]


def calibrate(workspace: Workspace, generated: str, benchmark: str) -> Calibration:
    """Raw accuracies, since only they are comparable between sets reviewed to different depths."""
    ours, theirs = _side(workspace, generated), _side(workspace, benchmark)
    return Calibration(group_gaps(ours, theirs), confounders(ours, theirs))


def _side(workspace: Workspace, name: str) -> Side:
    run = workspace.run(name)
    rows = workspace.query(_ANSWERS, UNGROUPED, run.name, list(ATTEMPTED))
    if not rows:
        raise RegradeError(f"Run {name!r} has no scored attempt. Name a run whose items have keys.")
    return Side(run, [Answered(*row) for row in rows])

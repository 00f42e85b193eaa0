"""The scores above the case."""

from typing import Any

from annotations.scores import projection
from annotations.scores.metrics import progress
from annotations.study.board import CORRECT, Board, attempted
from annotations.study.snapshot import Snapshot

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
            self._kept[run] = version, _scores(boards, half_width)
        return self._kept[run][1]


def _scores(boards: list[Board], half_width: float) -> dict[str, Any]:
    now = progress(boards, half_width)
    failing = [attempted(b.raw) & (b.raw != CORRECT) for b in boards]
    return now.model_dump() | {
        "needed": now.projected and now.projected.stop.needed,
        "unsampled": projection.unsampled(projection.ending_tallies(boards)),
        "failures": sum(int(rows.sum()) for rows in failing),
        "failures_reviewed": sum(
            int(board.reviewed[rows].sum()) for board, rows in zip(boards, failing, strict=True)
        ),
    }

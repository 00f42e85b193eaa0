"""Finding cases by run, outcome, cause, group and text."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from annotations.queue.queue import Ticket
from annotations.study.board import CORRECT, DROPPED, STATES, Board, attempted
from annotations.study.snapshot import Snapshot

_SEARCH = """
SELECT a.uid FROM live_attempts a JOIN item_records i ON i.uid = a.item
WHERE a.run = $1 AND contains(lower(concat_ws(chr(10), i.id, i.question,
    array_to_string((i.body->'options')::VARCHAR[], chr(10)), a.body->>'response')), lower($2))"""


class CaseFilter(BaseModel, frozen=True, extra="forbid"):
    """An empty field matches everything."""

    run: str = ""
    outcome: str = ""
    """A raw outcome, `dropped`, `changed` (by the review), `failure` or `flagged`."""
    cause: str = ""
    """A cause, `disputed` or `unreviewed`."""
    group: str = ""
    search: str = ""


@dataclass(frozen=True)
class Matches:
    """The matching rows of each board."""

    parts: list[tuple[Board, NDArray[np.intp]]]

    def __len__(self) -> int:
        return sum(len(rows) for _, rows in self.parts)

    def tickets(self, skip: int = 0) -> Iterator[Ticket]:
        for board, rows in self.parts:
            yield from (Ticket(board, int(row)) for row in rows[skip:])
            skip = max(0, skip - len(rows))


def find_cases(study: Snapshot, wanted: CaseFilter) -> Matches:
    boards = study.boards(wanted.run) if wanted.run else map(study.board, study.runs)
    return Matches([(b, np.flatnonzero(_matching(study, b, wanted))) for b in boards])


def _matching(study: Snapshot, board: Board, wanted: CaseFilter) -> NDArray[np.bool_]:
    keep = np.ones(len(board), np.bool_)
    if wanted.outcome:
        keep &= _has_outcome(board, wanted.outcome)
    if wanted.cause == "disputed":
        keep &= board.disputed
    elif wanted.cause:
        keep &= board.has_cause(wanted.cause)
    if wanted.group:
        keep &= _is(board.group, tuple(board.groups), wanted.group)
    if text := wanted.search.strip():
        found = {uid for (uid,) in study.workspace.query(_SEARCH, board.run.name, text)}
        keep &= np.fromiter(map(found.__contains__, board.uid), np.bool_, len(board))
    return keep


def _has_outcome(board: Board, outcome: str) -> NDArray[np.bool_]:
    special = {
        "dropped": board.corrected == DROPPED,
        "changed": board.corrected != board.raw,
        "failure": attempted(board.raw) & (board.raw != CORRECT),
        "flagged": board.flagged,
    }
    return special[outcome] if outcome in special else _is(board.raw, STATES, outcome)


def _is(codes: NDArray[np.integer], names: tuple[str, ...], name: str) -> NDArray[np.bool_]:
    return np.asarray(codes == (names.index(name) if name in names else -1))

"""The likeliest defects as a queue."""

from collections.abc import Iterator, Sequence
from typing import Any

from annotations.queue.queue import Ticket
from annotations.queue.suspects import rank_suspects
from annotations.study.board import CORRECT, Board
from annotations.study.snapshot import Snapshot
from core.records import Finding

LENGTH = 500


class SuspectQueue:
    """Keeps the ranking, which reads every run, until new attempts or findings arrive."""

    def __init__(self) -> None:
        self._version: object = None
        self._findings: dict[str, Finding] = {}

    def tickets(self, study: Snapshot, boards: Sequence[Board]) -> Iterator[Ticket]:
        """One attempt on each undecided suspect, a failed one if there is any."""
        self._rank(study)
        for item in self._findings:
            found = [Ticket(board, row) for board in boards for row in board.rows.get(item, ())]
            if found and item not in study.book.item_verdicts:
                yield min(found, key=lambda ticket: bool(ticket.board.raw[ticket.row] == CORRECT))

    def with_reason(self, case: dict[str, Any]) -> dict[str, Any]:
        finding = self._findings.get(case["item"])
        return case | {"findings": (finding, *case["findings"])} if finding else case

    def _rank(self, study: Snapshot) -> None:
        version = [study.workspace.version(kind) for kind in ("attempt", "item", "note")]
        if version != self._version:
            self._version = version
            self._findings = {
                suspect.item: Finding(
                    check="suspect",
                    status="failed",
                    message=suspect.reason,
                    cause="question_defect",
                    keys=tuple(suspect.keys),
                )
                for suspect in rank_suspects(study, LENGTH, reviewed=True)
            }

"""A case in brief, as the report and the Compare and Agreement tabs show it."""

from collections.abc import Sequence
from dataclasses import dataclass

from annotations.board import STATES
from annotations.study import Study
from core.records import LETTERS, Attempt, Item, Media

CONTEXT = 240
"""Characters of a response that are shown on each side of its answer."""


@dataclass(frozen=True)
class Case:
    item: Item
    attempt: Attempt | None
    keys: tuple[str, ...]
    """Those in force."""
    outcome: str
    """After verdicts; empty without an attempt."""

    @property
    def options(self) -> list[tuple[str, str]]:
        return list(zip(LETTERS, self.item.options, strict=False))

    @property
    def picture(self) -> Media | None:
        """The last picture of the first evidence that has any, else the item's own."""
        evidence = (*(self.attempt.evidence if self.attempt else ()), *self.item.evidence)
        media = [one for piece in evidence for one in reversed(piece.media)]
        return next((one for one in (*media, *self.item.media) if one.is_image), None)

    @property
    def excerpt(self) -> tuple[str, str, str]:
        """The response before, within and after the span that was read."""
        text = self.attempt.response if self.attempt else ""
        start, end = (self.attempt and self.attempt.span) or (len(text), len(text))
        first, last = max(0, start - CONTEXT), min(end, start + CONTEXT) + CONTEXT
        before, after = "…" * (first > 0) + text[first:start], text[min(end, last) : last]
        return before, text[start : min(end, last)], after + "…" * (last < len(text))


def cases(study: Study, subjects: Sequence[tuple[str, str | None]]) -> list[Case]:
    """A case for each item uid with its attempt's uid. Hold the study's lock."""
    items = study.workspace.items(list({item for item, _ in subjects}))
    attempts = study.workspace.attempts_by_uid([uid for _, uid in subjects if uid])
    found = []
    for item_uid, attempt_uid in subjects:
        item, attempt = items[item_uid], attempts.get(attempt_uid or "")
        keys = study.keys_in_force(item_uid) or (attempt.keys if attempt else ()) or item.accepted
        found.append(Case(item, attempt, keys, _outcome(study, attempt) if attempt else ""))
    return found


def _outcome(study: Study, attempt: Attempt) -> str:
    board = study.board(attempt.run)
    rows = (row for row in board.rows.get(attempt.item, ()) if board.uid[row] == attempt.uid)
    return next((STATES[board.corrected[row]] for row in rows), attempt.outcome)

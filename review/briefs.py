"""A case in brief, as the report and the Compare and Agreement tabs show it."""

import re

from annotations.study.snapshot import Case
from core.records import LETTERS, Attempt, Media

CONTEXT = 240
"""Characters of a response that are shown on each side of its answer."""

_WORKED_OUT = re.compile(r"-?\d*\.\d{9,}")


def written_answer(attempt: Attempt) -> str | None:
    """The answer; as the model wrote it, where a root or a fraction is stored as its value."""
    if attempt.span and _WORKED_OUT.fullmatch(attempt.answer or ""):
        return attempt.response[slice(*attempt.span)]
    return attempt.answer


def lettered(case: Case) -> list[tuple[str, str]]:
    return list(zip(LETTERS, case.item.options, strict=False))


def picture(case: Case) -> Media | None:
    """The last picture of the first evidence that has any, else the item's own."""
    evidence = (*(case.attempt.evidence if case.attempt else ()), *case.item.evidence)
    media = [one for piece in evidence for one in reversed(piece.media)]
    return next((one for one in (*media, *case.item.media) if one.is_image), None)


def excerpt(case: Case) -> tuple[str, str, str]:
    """The response before, within and after the span that was read."""
    text = case.attempt.response if case.attempt else ""
    start, end = (case.attempt and case.attempt.span) or (len(text), len(text))
    first, last = max(0, start - CONTEXT), min(end, start + CONTEXT) + CONTEXT
    before, after = "…" * (first > 0) + text[first:start], text[min(end, last) : last]
    return before, text[start : min(end, last)], after + "…" * (last < len(text))

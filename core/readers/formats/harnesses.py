"""What the readers of harness logs share: building an item, and reading a score."""

import math
from collections.abc import Sequence
from typing import Any

from core.checks.gates import with_gates
from core.errors import RegradeError
from core.readers.attachments import Found
from core.readers.keys import accepted_keys, infer_kind
from core.readers.source import Source
from core.records import LETTERS, Item
from core.tables.cells import split_prompt
from core.tables.rows import as_flag, as_text

_GRADES = {"C": 1.0, "I": 0.0, "P": 0.5, "N": 0.0}


def harness_item(
    where: str,
    item_id: str,
    question: str,
    options: Sequence[str],
    keys: Sequence[str],
    *,
    found: Found = ((), ()),
    group: str = "",
    provenance: dict[str, Any] | None = None,
    video: str = "",
) -> Item:
    """A gated item. Options that survive only in the prompt are taken out of it."""
    if not item_id:
        raise RegradeError(f"{where}: the sample has no id. Write the log again with the harness.")
    if not options and keys and all(len(key) == 1 and key.upper() in LETTERS for key in keys):
        question, options = split_prompt(question)
    if len(options) > len(LETTERS):
        # Too many to letter, as in an intent classifier: the answers are compared as text.
        options = ()
    kind = infer_kind(keys, options)
    media, findings = found
    item = Item(
        id=item_id,
        question=question.strip(),
        kind=kind,
        options=tuple(options),
        media=media,
        keys={"dataset": accepted_keys(keys, kind, options)} if keys else {},
        tags={"group": group} if group else {},
        cluster=video or (media[0].digest[:16] if media else None),
        context={"video_id": video} if video else {},
        findings=findings,
        provenance=provenance or {},
    )
    return with_gates(item)


def score_of(value: Any) -> float | None:
    """A harness's score as a number; None if it is none."""
    text = as_text(value).strip()
    if text in _GRADES:
        return _GRADES[text]
    if (flag := as_flag(text)) is not None:
        return float(flag)
    try:
        return score if math.isfinite(score := float(text)) else None
    except ValueError:
        return None


class Credit:
    """Turns scores into verdicts, and says once that partial credit counts as wrong."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._partial = 0

    def verdict(self, value: Any) -> bool | None:
        if (score := score_of(value)) is None:
            return None
        self._partial += score not in (0, 1)
        return score == 1

    def report(self) -> None:
        if self._partial:
            self._source.options.warn(
                f"{self._source.path}: scores that are neither 0 nor 1 count as wrong "
                f"({self._partial:,} of them). --map verdict=NAME chooses another score."
            )


def mapping_of(value: Any) -> dict[str, Any]:
    """An object of a log; empty if something else stands in its place."""
    return value if isinstance(value, dict) else {}


def list_of(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def amount_of(value: Any) -> float:
    """A count or a duration of a log; 0 if it is absent or absurd."""
    return value if isinstance(value, int | float) and 0 <= value < 1e12 else 0


def content_text(content: Any) -> str:
    """The text of a chat message, whether that is a string or a list of parts."""
    if not isinstance(content, list):
        return as_text(content)
    parts = [mapping_of(part) for part in content]
    return "\n".join(as_text(part.get("text")) for part in parts if part.get("type") == "text")

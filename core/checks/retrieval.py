"""Whether the passages that were retrieved hold the gold ones."""

import re
from collections.abc import Sequence
from itertools import pairwise

from core.causes import BUILT_IN
from core.records import Finding, Passage

TITLE = "Passages"
_MISS = BUILT_IN["retrieval_miss"]
_FOUND_FROM = 0.8
"""The share of the shorter text's word pairs that two passages must share to be the same."""


def holders(gold: Passage, retrieved: Sequence[Passage]) -> list[int] | None:
    """The ranks, from 0, of the passages that hold `gold`; None if they can't be compared."""
    # A bare list of strings may be of texts or of ids.
    name = gold.id or gold.text
    named = [rank for rank, one in enumerate(retrieved) if name == (one.id or one.text)]
    if not (wanted := _pairs(gold.text)) or not any(one.text for one in retrieved):
        return named if named or not retrieved or any(one.id for one in retrieved) else None
    own = [_pairs(one.text) for one in retrieved]
    # The gold text may lie within a passage, or be a document of which the passage is a chunk.
    return [
        rank
        for rank, pairs in enumerate(own)
        if pairs and len(wanted & pairs) >= _FOUND_FROM * min(len(wanted), len(pairs))
    ] or named


def check_retrieval(gold: Sequence[Passage], retrieved: Sequence[Passage]) -> Finding:
    """For a failed answer: fail, and suggest the cause, if gold evidence never came back."""
    ranks = [holders(one, retrieved) for one in gold]
    if None in ranks:
        message = "The gold passages have only ids, and the retrieved ones have none."
        return Finding(check="retrieval", status="skipped", message=message)
    if not (missing := ranks.count([])):
        return Finding(check="retrieval", status="passed", message="All gold passages came back.")
    return Finding(
        check="retrieval",
        status="failed",
        message=f"Gold passages never retrieved: {missing} of {len(gold)}.",
        cause=_MISS.name,
        tags=_MISS.tags[:1],
        evidence=TITLE,
    )


def _pairs(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"[\u3040-\u9fff]|\w+", text.casefold())
    return set(pairwise(words))

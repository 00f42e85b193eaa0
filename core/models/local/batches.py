"""Which token sequences go through a model together."""

from collections.abc import Iterator, Sequence

from core.models.local.network import Tokens

BATCH_TOKENS = 8192
"""Bounds rows × length, and so the memory of a batch's attention cache."""
MOST_PADDING = 1.25


def similar_lengths(rows: Sequence[Tokens], prefix: int = 0) -> Iterator[list[int]]:
    """Row numbers in groups of similar length. `prefix` tokens come before every row."""
    chunk: list[int] = []
    for index in sorted(range(len(rows)), key=lambda index: len(rows[index])):
        width = len(rows[index])
        too_wide = chunk and width > len(rows[chunk[0]]) * MOST_PADDING + 2
        if too_wide or (chunk and (len(chunk) + 1) * (prefix + width) > BATCH_TOKENS):
            yield chunk
            chunk = []
        chunk.append(index)
    yield chunk

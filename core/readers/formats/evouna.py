"""EVOUNA: several systems' answers to open questions, each judged by people."""

from collections.abc import Iterator

from core.readers.formats.plain import table_format
from core.readers.source import Layout
from core.tables.rows import Row


def _with_key_lists(rows: Iterator[Row]) -> Iterator[Row]:
    for row in rows:
        if isinstance(keys := row.get("golden_answer"), str):
            row["golden_answer"] = keys.split("/")
        yield row


FORMAT = table_format(
    "EVOUNA",
    lambda head: head.has("golden_answer", "improper"),
    Layout(rewrite=_with_key_lists),
)

"""VSR's rows: a caption, and whether it is true of a picture."""

from collections.abc import Iterator

from core.readers.formats.plain import table_format
from core.readers.source import Layout
from core.tables.rows import Row, as_flag, as_text


def _as_questions(rows: Iterator[Row]) -> Iterator[Row]:
    """A row's id is its place in the file, counted from 0, as in `regrade spatial tasks`."""
    for position, row in enumerate(rows):
        caption, label = as_text(row.get("caption")).strip(), row.pop("label", None)
        truth = as_flag(label)
        plain = {
            "id": position,
            "question": f'Is this statement true of the picture? "{caption}"',
            "kind": "yes_no",
            "answer": label if truth is None else ("yes" if truth else "no"),
            "group": row.get("relation"),
        }
        yield row.holding(plain | row)


FORMAT = table_format(
    "VSR",
    lambda head: head.has("caption", "label", "relation") and not head.has("question"),
    Layout(rewrite=_as_questions),
)

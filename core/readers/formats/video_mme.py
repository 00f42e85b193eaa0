"""Video-MME's official template, which nests each video's questions."""

from collections.abc import Iterator

from core.errors import RegradeError
from core.readers.formats.plain import table_format
from core.readers.source import Layout
from core.tables.rows import Row


def _flattened(rows: Iterator[Row]) -> Iterator[Row]:
    for row in rows:
        questions = row.pop("questions", None)
        if not isinstance(questions, list) or not all(isinstance(q, dict) for q in questions):
            raise RegradeError(f"{row.where}: `questions` is not a list of objects. Mend it there.")
        for position, question in enumerate(questions, 1):
            flat = row.holding(row | question)
            flat.unit = f"{row.unit} {row.number}, question"
            flat.number = position
            yield flat


FORMAT = table_format(
    "Video-MME",
    lambda head: isinstance(head.row.get("questions"), list) and not head.has("question"),
    Layout(rewrite=_flattened),
)

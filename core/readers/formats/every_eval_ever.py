"""Every Eval Ever's instance-level rows. A sample has one row for each metric."""

from collections.abc import Iterator

from core.readers.formats.plain import read_table
from core.readers.source import Format, Layout, Result, Source
from core.readers.transcripts import first_of, list_of, mapping_of
from core.tables.rows import Row, as_text

_COLUMNS = {
    "id": "sample_id",
    "question": "input.raw",
    "options": "input.choices",
    "answer": "input.reference",
    "response": "output.raw",
    "extracted": "extracted_value",
    "verdict": "evaluation.is_correct",
    "credit": "evaluation.score",
    "group": "metadata.subject",
    "model": "model_id",
}


def _read(source: Source) -> Iterator[Result]:
    """Each metric is a run of its own, as it is a result of its own in the aggregate file."""
    rows = list(map(_outline, source.file.rows_ahead()))
    several = len({result for result, _ in rows}) > 1
    columns = _COLUMNS | ({"model": "run"} if several else {})
    if not all(isinstance(score, int | float) and 0 <= score <= 1 for _, score in rows):
        columns["credit"] = ""
    return read_table(source, Layout(columns, lambda rows: _rewritten(rows, several)))


def _outline(row: Row) -> tuple[str, object]:
    result = as_text(first_of(row, "evaluation_result_id", "evaluation_name"))
    return result, mapping_of(row.get("evaluation")).get("score")


def _rewritten(rows: Iterator[Row], several: bool) -> Iterator[Row]:
    for row in rows:
        answers = map(mapping_of, list_of(row.get("answer_attribution")))
        if last := [
            answer.get("extracted_value") for answer in answers if answer.get("is_terminal")
        ]:
            row["extracted_value"] = last[-1]
        if replies := list_of(mapping_of(row.get("output")).get("raw")):
            row["output"] = row["output"] | {"raw": "\n\n".join(map(as_text, replies))}
        usage = mapping_of(row.get("token_usage"))
        row["prompt_tokens"] = usage.get("input_tokens")
        row["completion_tokens"] = usage.get("output_tokens")
        if several:
            row["run"] = f"{as_text(row.get('model_id'))}/{_outline(row)[0]}"
        yield row


FORMAT = Format(
    "Every Eval Ever",
    lambda head: head.has("sample_id", "interaction_type", "evaluation"),
    _read,
    repeats=True,
)

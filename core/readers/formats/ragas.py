"""Ragas's results, as `to_pandas()` gives them: the sample, and a column for each metric."""

from collections.abc import Iterator
from itertools import zip_longest

from core.readers.formats.plain import read_table
from core.readers.source import Format, Head, Layout, Result, Source
from core.readers.transcripts import is_transcript
from core.tables.cells import as_list
from core.tables.rows import Row

_OF_CORRECTNESS = (
    *("answer_correctness", "factual_correctness", "answer_accuracy", "nv_accuracy"),
    *("agent_goal_accuracy", "tool_call_accuracy", "tool_call_f1", "exact_match", "string_present"),
)
"""The metrics that say whether an answer is right. Faithfulness and recall do not."""


def _recognises(head: Head) -> bool:
    if head.has("user_input"):
        others = ("reference", "retrieved_contexts", "reference_tool_calls")
        return not head.has("question") and any(map(head.has, others))
    return head.has("question", "contexts", "answer") and (
        head.has("ground_truth") or head.has("ground_truths") or head.has("faithfulness")
    )


def _read(source: Source) -> Iterator[Result]:
    first = source.file.head[0]
    metrics = [column for name in _OF_CORRECTNESS for column in first if column.startswith(name)]
    if "user_input" not in first:  # Before version 0.2, `answer` was the response.
        key = next((name for name in ("ground_truth", "ground_truths") if name in first), "")
        columns = {"response": "answer", "answer": key}
    else:
        columns = {"messages" if is_transcript(first["user_input"]) else "question": "user_input"}
    columns["verdict"] = metrics[0] if metrics else ""
    return read_table(source, Layout(columns, _with_passage_ids))


def _with_passage_ids(rows: Iterator[Row]) -> Iterator[Row]:
    for row in rows:
        for name in ("retrieved_context", "reference_context"):
            if ids := as_list(row.pop(f"{name}_ids", None)):
                pairs = zip_longest(ids, as_list(row.get(f"{name}s")) or ())
                row[f"{name}s"] = [{"id": each, "text": text} for each, text in pairs]
        yield row


FORMAT = Format("Ragas", _recognises, _read)

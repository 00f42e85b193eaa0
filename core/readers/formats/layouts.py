"""Well-known datasets, recognised by their fields and rewritten as plain rows."""

from collections.abc import Callable, Iterator

from core.errors import RegradeError
from core.tables.rows import Row, as_flag, as_id, as_text

Adapter = Callable[[Iterator[Row]], Iterator[Row]]

_NEXTQA_TYPES = {"C": "causal", "T": "temporal", "D": "descriptive"}


def layout_of(first: Row) -> Adapter:
    return _ADAPTERS[layout_name(first)]


def layout_name(first: Row) -> str:
    if first.keys() >= {"caption", "label", "relation"} and "question" not in first:
        return "VSR"
    if isinstance(first.get("questions"), list) and "question" not in first:
        return "Video-MME"
    if first.keys() >= {"qid", "a0", "a1"} and first.keys() & {"video", "video_id"}:
        return "NExT-QA"
    if first.keys() >= {"index", "question", "prediction"}:
        return "VLMEvalKit"
    return "plain"


def _vsr(rows: Iterator[Row]) -> Iterator[Row]:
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


def _video_mme(rows: Iterator[Row]) -> Iterator[Row]:
    """The official template nests each video's questions."""
    for row in rows:
        questions = row.pop("questions", None)
        if not isinstance(questions, list) or not all(isinstance(q, dict) for q in questions):
            raise RegradeError(f"{row.where}: `questions` is not a list of objects. Mend it there.")
        for position, question in enumerate(questions, 1):
            flat = row.holding(row | question)
            flat.unit = f"{row.unit} {row.number}, question"
            flat.number = position
            yield flat


def _next_qa(rows: Iterator[Row]) -> Iterator[Row]:
    """`qid` starts again with each video, so the id is `VIDEO_QID`, as in its own scorer."""
    for row in rows:
        video = as_id(row.get("video_id", row.get("video")))
        kind = as_text(row.get("type"))
        plain = {
            "id": f"{video}_{as_id(row.get('qid'))}",
            "group": _NEXTQA_TYPES.get(kind[:1], kind),
        }
        yield row.holding(plain | row)


def _vlmevalkit(rows: Iterator[Row]) -> Iterator[Row]:
    """`log` has the option that the harness matched; a short `image` is another row's index."""
    for row in rows:
        if (log := as_text(row.get("log"))).startswith("Match Log: ") and "hit" in row:
            matched = log.removeprefix("Match Log: ")[:2].rstrip(". ")
            if len(matched) == 1:
                row["extracted"] = "" if matched == "Z" else matched
        if as_text(row.get("prediction")).startswith("Failed to obtain answer via API"):
            row["error"], row["prediction"] = row["prediction"], None
        yield row


_ADAPTERS: dict[str, Adapter] = {
    "VSR": _vsr,
    "Video-MME": _video_mme,
    "NExT-QA": _next_qa,
    "VLMEvalKit": _vlmevalkit,
    "plain": lambda rows: rows,
}

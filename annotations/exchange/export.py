"""Labels, the corrected dataset and the errata, as files."""

import shutil
from pathlib import Path
from typing import Any, Literal

from annotations.exchange import errata
from annotations.exchange.corrected import Question, corrected
from annotations.study.snapshot import Snapshot
from annotations.study.study import Study
from core.files import whole_file
from core.readers.labels import NO_ANSWER, time_text
from core.records import LETTERS, Label
from core.tables.columns import KNOWN_NAMES, simple_name
from core.tables.writing import check_format, write_table

What = Literal["labels", "dataset", "errata"]

LABEL_COLUMNS = (
    *("run", "id", "reviewer", "cause", "key", "answer", "note", "tags", "repeat", "time"),
    *("seconds", "suggested", "shown_keys", "adjudication", "by_model", "undoes"),
    *("uuid", "item", "attempt", "outcome", "credit", "step"),
)
_DATASET_COLUMNS = ("id", "question", "options", *LETTERS, "answer", "kind", "group", "image")


def export(
    study: Study, what: What, path: Path, *, run: str | None = None, history: bool = False
) -> int:
    """Write one file, in the format of its suffix, and return its number of rows.

    `run` keeps only the questions of a run or an experiment. `history` adds the labels that were
    changed or undone.
    """
    lettered = check_format(path) in ("csv", "tsv", "xlsx")
    study.refresh()
    now = study.snapshot()
    runs = [arm.name for arm in now.runs_of(run)] if run else []
    select = "SELECT DISTINCT item FROM live_attempts WHERE list_contains(?, run)"
    kept = {uid for (uid,) in study.workspace.query(select, runs)} if runs else None
    columns: tuple[str, ...]
    if what == "labels":
        columns, rows = LABEL_COLUMNS, _label_rows(now, kept, history)
    elif what == "errata":
        columns, rows = errata.COLUMNS, errata.errata_rows(now, kept)
    else:
        rows = _dataset_rows(now, runs, path, lettered)
        present = dict.fromkeys(name for row in rows for name in row) or dict.fromkeys(
            ("id", "question", "answer")
        )
        first = [name for name in _DATASET_COLUMNS if name in present]
        columns = (*first, *(name for name in present if name not in first))
    write_table(path, columns, rows)
    return len(rows)


def _label_rows(study: Snapshot, kept: set[str] | None, history: bool) -> list[dict[str, Any]]:
    book = study.book
    if history:
        labels = dict(book.by_uuid)
    else:
        # An adjudicator's own earlier label still counts towards agreement.
        before = (label for subject in book.subjects() for label in book.independent(subject))
        labels = {label.uuid: label for label in (*before, *book.current())}
    ids = dict(study.workspace.query("SELECT uid, id FROM item_records"))
    return [
        _label_row(label, ids.get(label.item, ""))
        for label in sorted(labels.values(), key=lambda label: label.time)
        if kept is None or label.item in kept
    ]


def _label_row(label: Label, item_id: str) -> dict[str, Any]:
    return label.model_dump(exclude={"keys"}) | {
        "id": item_id,
        "key": _joined(label.keys),
        "answer": NO_ANSWER if label.answer == "" else label.answer,
        "tags": _joined(label.tags),
        "shown_keys": _joined(label.shown_keys),
        "time": time_text(label.time),
    }


def _joined(values: tuple[str, ...]) -> str | list[str]:
    return list(values) if any("|" in value for value in values) else "|".join(values)


def _dataset_rows(
    study: Snapshot, runs: list[str], path: Path, lettered: bool
) -> list[dict[str, Any]]:
    """A plain dataset without the dropped questions. Pictures go in a folder beside it."""
    rows, folder = [], f"{path.stem}-media"
    for question in corrected(study, runs).questions:
        row = _dataset_row(question, lettered)
        if pictures := [media for media in question.item.media if media.is_image]:
            names = [f"{folder}/{media.name}" for media in pictures]
            row["image"] = names[0] if len(names) == 1 else names
            for media, name in zip(pictures, names, strict=True):
                if not (target := path.parent / name).exists():
                    with (
                        study.workspace.media.path(media).open("rb") as source,
                        whole_file(target) as copy,
                    ):
                        shutil.copyfileobj(source, copy)
        rows.append(row)
    return rows


def _dataset_row(question: Question, lettered: bool) -> dict[str, Any]:
    item = question.item
    kind = "select_all" if item.select_all else item.kind
    row: dict[str, Any] = {"id": item.id, "question": item.question, "kind": kind}
    if item.options:
        row |= (
            dict(zip(LETTERS, item.options, strict=False))
            if lettered
            else {"options": list(item.options)}
        )
    row["answer"] = "|".join(question.keys)
    if set(question.keys) != set(question.source_keys):
        row["corrected_from"] = "|".join(question.source_keys)
    if video := item.context.get("video_id"):
        row["video_id"] = video
    elif item.cluster:
        row["cluster"] = item.cluster
    # Under its own name, a source's field such as `label` would be read back as something else.
    extras = {
        f"source_{name}" if simple_name(name) in KNOWN_NAMES or len(name) == 1 else name: value
        for name, value in question.extras.items()
    }
    return row | item.tags | {name: value for name, value in extras.items() if name not in row}

"""A benchmark's next version, as a folder that can be pushed to the Hugging Face Hub."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from annotations.exchange import errata
from annotations.exchange.corrected import Question, corrected
from annotations.exchange.dataset_card import dataset_card
from annotations.scores.overview import overview
from annotations.study.snapshot import Snapshot
from core.errors import RegradeError
from core.files import whole_file
from core.records import LETTERS, RunDetails
from core.tables.columns import split_columns
from core.tables.rows import as_text
from core.tables.writing import write_table

DATA, CHANGES, CARD = "data/test.parquet", "changes.csv", "README.md"
ALL_KEYS = "all_keys"


@dataclass(frozen=True)
class ReleaseOptions:
    version: str = "2.0"
    licence: str = ""
    keep: Collection[str] = ()
    omit: Collection[str] = ()


def release(study: Snapshot, name: str, folder: Path, options: ReleaseOptions) -> dict[str, Any]:
    """Write the corrected dataset, its changes and its card; returns what they hold."""
    if folder.is_file() or (any(folder.glob("[!.]*")) and not (folder / CHANGES).exists()):
        raise RegradeError(f"{folder} holds other files. Name a new folder, or an earlier release.")
    runs = study.benchmarks.members[name]
    found = corrected(study, runs, keep=options.keep, omit=options.omit)
    if not found.questions:
        raise RegradeError(f"The review has dropped every question of {name!r}.")
    layout = _Layout(study, study.runs[runs[0]].details, found.questions)
    table = layout.table()
    changes = errata.errata_rows(study, {uid for run in runs for uid in study.board(run).rows})
    summary = overview(study, name)
    with whole_file(folder / DATA) as file:
        pq.write_table(table, file)
    write_table(folder / CHANGES, errata.COLUMNS, changes)
    several = ALL_KEYS if ALL_KEYS in table.column_names else ""
    card = dataset_card(
        summary, options.version, options.licence, table.num_rows, changes, (DATA, CHANGES), several
    )
    with whole_file(folder / CARD) as file:
        file.write(card.encode())
    return {
        "folder": str(folder),
        "benchmark": name,
        "version": options.version,
        "rows": table.num_rows,
        "changes": len(changes),
        "columns": table.column_names,
        "left_out": found.left_out,
    }


class _Layout:
    """Writes questions under the source's own column names, with keys in its own style."""

    def __init__(self, study: Snapshot, source: RunDetails, questions: list[Question]) -> None:
        self._media, self._questions = study.workspace.media, questions
        self._style = source.get("key_style", "letter")
        own = source.get("mapping", {})
        self._names: Mapping[str, str] = {f: name for f, name in own.items() if "." not in name}
        self._listed_keys = any(len(one.source_keys) > 1 for one in questions)
        self._added_keys = not self._listed_keys and any(len(one.keys) > 1 for one in questions)
        self._pictures = max(sum(m.is_image for m in one.item.media) for one in questions)

    def table(self) -> pa.Table:
        rows = list(map(self._row, self._questions))
        names = dict.fromkeys(name for row in rows for name in row)
        table = pa.table({name: _column([row.get(name) for row in rows]) for name in names})
        if not self._pictures:
            return table
        # This is how `datasets` marks a column that it should decode as pictures.
        feature = {"_type": "Image"} if self._pictures == 1 else [{"_type": "Image"}]
        info = {"info": {"features": {self._name("image"): feature}}}
        return table.replace_schema_metadata({"huggingface": json.dumps(info)})

    def _name(self, field: str) -> str:
        return self._names.get(field, field)

    def _row(self, question: Question) -> dict[str, Any]:
        item, name = question.item, self._name
        row: dict[str, Any] = {name("id"): item.id, name("question"): item.question}
        if len(columns := split_columns(name("options"))) >= max(2, len(item.options)):
            row |= dict(zip(columns, item.options, strict=False))
        elif item.options:
            row[columns[0] if len(columns) == 1 else "options"] = list(item.options)
        keys = [self._key(key, item.options) for key in question.keys]
        row[name("answer")] = keys if self._listed_keys else next(iter(keys), None)
        if self._added_keys:
            row[ALL_KEYS] = keys
        pictures = [
            {"bytes": self._media.path(media).read_bytes(), "path": media.name}
            for media in item.media
            if media.is_image
        ]
        if pictures:
            row[name("image")] = pictures if self._pictures > 1 else pictures[0]
        elif video := item.context.get("video_id"):
            row[name("video")] = video
        elif item.cluster:
            row[name("cluster" if "cluster" in self._names else "image_name")] = item.cluster
        if item.gold_passages:
            row[name("gold_passages")] = [one.text or one.id for one in item.gold_passages]
        tags = {name(tag) if tag == "group" else tag: value for tag, value in item.tags.items()}
        return row | {
            key: value for key, value in (tags | question.extras).items() if key not in row
        }

    def _key(self, key: str, options: tuple[str, ...]) -> str | int:
        if self._style == "letter" or key not in tuple(LETTERS[: len(options)]):
            return key
        place = LETTERS.index(key)
        return options[place] if self._style == "text" else place + int(self._style)


def _column(values: list[Any]) -> pa.Array:
    """Typed where its cells agree on a type that Parquet can hold, else text."""
    try:
        column = pa.array(values)
        pq.write_table(pa.table({"": column[:0]}), pa.BufferOutputStream())
    except (pa.ArrowException, OverflowError):
        return pa.array([None if value is None else as_text(value) for value in values])
    return column

"""A file or a folder of questions as items."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from core.checks.gates import with_gates
from core.errors import RegradeError
from core.media import MediaStore
from core.readers.columns.table import Table
from core.readers.formats.catalogue import format_of
from core.readers.items import Questions
from core.readers.source import Layout, ReadOptions, Source
from core.records import Item
from core.tables.rows import NotUnderstood, Row, as_id

TABLE_SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".xlsx", ".parquet")


def load_dataset(
    path: Path, media: MediaStore, *, root: Path | None = None, options: ReadOptions | None = None
) -> Iterator[Item]:
    """Plain, VSR, Video-MME or NExT-QA questions, lazily and with their gates' findings."""
    options = options or ReadOptions()
    options = replace(options, root=root or options.root)
    if not path.is_dir():
        yield from _items(Source(path, media, options))
        return
    found = False
    for file in files_under(path, TABLE_SUFFIXES):
        name = file.relative_to(path).with_suffix("").as_posix()
        try:
            yield from _items(Source(file, media, options, subset=name.__str__))
            found = True
        except NotUnderstood as error:
            options.warn(f"Passed over: {error}")
    if not found:
        raise RegradeError(f"{path} holds no file of questions. Name the file itself.")


def files_under(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """In name order, without hidden files and Excel's lock files."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in suffixes
        and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
        and path.is_file()
    )


def _items(source: Source) -> Iterator[Item]:
    table = Table(source, format_of(source).layout or Layout())
    questions = Questions(table)
    table.require("question", "the question")
    places: dict[str, str] = {}
    for number, row in enumerate(table.rows(), 1):
        item = questions.item(row, number, table.extras(row, table.item_columns))
        if item.id in places:
            raise RegradeError(
                f"{row.where}: the id {item.id!r} is also that of {places[item.id]}. "
                "Give each question its own id."
            )
        places[item.id] = f"{row.unit} {row.number}"
        yield with_gates(item)


class JoinedQuestions(Questions):
    """Each row's question, by its id, from the dataset that `--questions` names."""

    has_keys = has_text = True

    def __init__(self, table: Table, path: Path) -> None:
        super().__init__(table)
        table.require("id", "the id")
        given, self._path = table.source.options, path
        options = ReadOptions(
            warn=given.warn,
            key_base=given.key_base,
            media_dir=given.media_dir,
            root=given.root if given.root and path.is_relative_to(given.root) else None,
        )
        self._items = {
            item.id: item for item in load_dataset(path, table.source.media, options=options)
        }

    def item(self, row: Row, number: int, provenance: dict[str, Any]) -> Item:
        return self._outline(row)

    def _outline(self, row: Row) -> Item:
        if (item_id := as_id(self.table.value(row, "id"))) not in self._items:
            raise RegradeError(
                f"{row.where}: {self._path} has no question with the id {item_id!r}. "
                "Give --questions the dataset that was run.",
                remedies=("questions",),
            )
        return self._items[item_id]

"""A file or a folder of questions as items."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from core.checks.gates import with_gates
from core.errors import RegradeError
from core.media import MediaStore
from core.readers.items import ItemTable
from core.readers.source import ReadOptions, Source
from core.records import Item
from core.tables.rows import NotUnderstood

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
    table = ItemTable(source)
    table.require("question", "the question")
    places: dict[str, str] = {}
    for number, row in enumerate(table.rows(), 1):
        item = table.item(row, number, table.extras(row, table.item_columns))
        if item.id in places:
            raise RegradeError(
                f"{row.where}: the id {item.id!r} is also that of {places[item.id]}. "
                "Give each question its own id."
            )
        places[item.id] = f"{row.unit} {row.number}"
        yield with_gates(item)

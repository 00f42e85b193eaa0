"""A look at an upload before it is imported. Nothing is written to the workspace."""

import base64
import contextlib
import io
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from annotations.exchange.errata import holds_errata
from annotations.exchange.importing import ImportReport, RunTally
from core.errors import RegradeError
from core.media import MediaStore
from core.readers.attachments import is_media_name
from core.readers.formats.catalogue import LABELS, TABLE_FORMATS, format_of
from core.readers.formats.plain import response_columns
from core.readers.items import ItemTable
from core.readers.labels import read_labels
from core.readers.results import RESULT_SUFFIXES, ImportOptions, Results, default_name
from core.readers.source import Source
from core.records import Attempt, Item
from core.tables.archives import Archive
from core.tables.containers import container_of
from core.tables.rows import TableOptions

_CASES, _SECONDS, _THUMBNAIL = 5, 3.0, (160, 120)


@dataclass(frozen=True)
class Upload:
    """Dropped files, laid out in one folder that no path in them may leave."""

    root: Path
    path: Path
    """The only table or log among them, or else the folder."""
    tables: tuple[Path, ...]
    name: str
    has_media: bool
    questions: Path | None = None
    """The dataset, for results that hold only ids."""

    def tidy(self, message: str) -> str:
        """A message without the server's folders."""
        return message.replace(f"{self.root}/", "").replace(str(self.root), self.name)


@contextlib.contextmanager
def gathered(files: Sequence[Path], questions: Path | None = None) -> Iterator[Upload]:
    with tempfile.TemporaryDirectory(prefix="regrade-upload-") as scratch:
        name = default_name(
            next((file for file in files if not is_media_name(file.name)), files[0])
        )
        root = Path(scratch).resolve() / name
        try:
            _lay_out(files, root)
            found = sorted(path for path in root.rglob("*") if path.is_file())
            others = [path for path in found if not is_media_name(path.name)]
            tables = [path for path in others if path.suffix.lower() in RESULT_SUFFIXES] or others
            path = tables[0] if len(tables) == 1 else root
            if len(files) > 1 and path.parent == root:
                name = default_name(path)
            dataset = _place(questions, root) if questions else None
            yield Upload(root, path, tuple(tables), name, len(others) < len(found), dataset)
        except RegradeError as error:
            message = Upload(root, root, (), name, False).tidy(str(error))
            for file in files:
                message = message.replace(str(file), file.name)
            raise RegradeError(message) from error


def _lay_out(files: Sequence[Path], root: Path) -> None:
    root.mkdir()
    for file in files:
        if not is_media_name(file.name) and container_of(file, TableOptions()) == "zip":
            with Archive(file) as archive:
                archive.unpack(root)
        else:
            _place(file, root)


def _place(file: Path, root: Path) -> Path:
    placed = root / file.name
    if placed.exists():
        raise RegradeError(f"Two files are named {file.name}. Rename one, or drop a zip.")
    try:
        placed.hardlink_to(file)
    except OSError:
        shutil.copyfile(file, placed)
    return placed


@dataclass(frozen=True)
class Layout:
    """A table's columns, and those that were found for each field."""

    header: tuple[str, ...] = ()
    found: dict[str, tuple[str, ...]] = field(default_factory=dict)


def layout_of(upload: Upload, options: ImportOptions) -> Layout:
    """Empty unless the upload is of tables, whose columns can be mapped."""
    if not upload.tables:
        return Layout()
    source = Source(upload.tables[0], MediaStore(upload.root), options)
    layout = Layout()
    with contextlib.suppress(RegradeError):  # The preview says what is wrong.
        if format_of(source) in TABLE_FORMATS:
            layout = Layout(tuple(next(source.rows_ahead())))
            table = ItemTable(source)
            layout = Layout(tuple(table.header), table.columns)
            layout = Layout(layout.header, table.columns | {"response": response_columns(table)})
    return layout


@dataclass(frozen=True)
class Case:
    item: Item
    attempt: Attempt
    picture: str
    """A small copy of its first picture as a data URL, if it has one."""


@dataclass
class Preview:
    report: ImportReport = field(default_factory=ImportReport)
    cases: list[Case] = field(default_factory=list)
    whole: bool = True
    """Whether the report covers all of the upload, or only what a few seconds allowed."""
    causes: Counter[str] = field(default_factory=Counter)
    """For a label file: how many labels have each cause."""


def kind_of(upload: Upload, options: ImportOptions) -> str:
    """`errata`, `labels` or `results`."""
    if upload.path.is_dir() or container_of(upload.path, options) == "gzip":
        return "results"
    if format_of(Source(upload.path, MediaStore(upload.root), options)) != LABELS:
        return "results"
    return "errata" if holds_errata(upload.path, options) else "labels"


def preview(upload: Upload, options: ImportOptions) -> Preview:
    seen = Preview()
    media = MediaStore(upload.root.with_name(f"{upload.root.name}.media"))
    source = Source(upload.path, media, options)
    if (kind := kind_of(upload, options)) != "results":
        seen.report.formats = [kind]
        if kind == "errata":
            seen.causes["question_defect"] = sum(1 for _ in source.rows())
        else:
            seen.causes.update(row.cause for row in read_labels(source, lambda where: None))
        return seen
    results, items, runs = Results(upload.path, media, options), set(), seen.report.runs
    deadline = time.monotonic() + _SECONDS
    for _, item, attempts, _ in results:
        if attempts[0].item not in items:
            items.add(attempts[0].item)
            seen.report.add_item(item)
            if len(seen.cases) < _CASES:
                seen.cases.append(Case(item, attempts[0], _thumbnail(item, media)))
        for attempt in attempts:
            runs.setdefault(attempt.run, RunTally(attempt.run, "", None)).add(attempt)
        if time.monotonic() > deadline and len(seen.cases) == _CASES:
            seen.whole = False
            break
    seen.report.formats = results.formats
    return seen


def _thumbnail(item: Item, store: MediaStore) -> str:
    if not (pictures := [media for media in item.media if media.is_image]):
        return ""
    image, buffer = store.image(pictures[0]), io.BytesIO()
    image.thumbnail(_THUMBNAIL)
    image.save(buffer, "PNG")
    return f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"

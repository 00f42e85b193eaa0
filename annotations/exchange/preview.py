"""A look at an upload before it is imported. Nothing is written to the workspace."""

import base64
import contextlib
import hashlib
import io
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from annotations.exchange.errata import holds_errata
from annotations.exchange.import_report import ImportReport, RunTally
from core.causes import BUILT_IN, Causes
from core.errors import RegradeError
from core.media import MediaStore
from core.readers.attachments import is_media_name
from core.readers.formats.label_files import HoldsLabels
from core.readers.labels import read_labels
from core.readers.results import RESULT_SUFFIXES, ImportOptions, Results, default_name
from core.readers.source import Source
from core.records import Attempt, Item
from core.tables.archives import Archive
from core.tables.containers import archive_kind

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

    @property
    def identity(self) -> str:
        """Of the tables alone, so that pictures can be added to an upload."""
        digest = hashlib.blake2b()
        for table in self.tables:
            with table.open("rb") as file:
                digest.update(f"{table.name}{table.stat().st_size}".encode() + file.read(1 << 20))
        return digest.hexdigest()

    def add(self, file: Path) -> Path:
        """Lay one more file beside the others, without taking it for results."""
        return _place(file, self.root)

    def tidy(self, message: str) -> str:
        """A message without the server's folders."""
        return message.replace(f"{self.root}/", "").replace(str(self.root), self.name)


@contextlib.contextmanager
def gathered(files: Sequence[Path]) -> Iterator[Upload]:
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
            yield Upload(root, path, tuple(tables), name, len(others) < len(found))
        except RegradeError as error:
            message = Upload(root, root, (), name, False).tidy(str(error))
            for file in files:
                message = message.replace(str(file), file.name)
            error.reworded(message)
            raise


def _lay_out(files: Sequence[Path], root: Path) -> None:
    root.mkdir()
    for file in files:
        if not is_media_name(file.name) and archive_kind(file) == "zip":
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
class Case:
    item: Item
    attempt: Attempt
    picture: str
    """A small copy of its first picture as a data URL, if it has one."""


@dataclass
class Preview:
    kind: str = "results"
    """Or `labels`, or `errata`."""
    report: ImportReport = field(default_factory=ImportReport)
    cases: list[Case] = field(default_factory=list)
    whole: bool = True
    """Whether the report covers all of the upload, or only what a few seconds allowed."""
    causes: Counter[str] = field(default_factory=Counter)
    """For a label file: how many labels have each cause."""
    error: RegradeError | None = None
    """Why it can't be imported. The report still has the columns that were found."""


def preview(upload: Upload, options: ImportOptions, causes: Causes = BUILT_IN) -> Preview:
    seen = Preview()
    media = MediaStore(upload.root.with_name(f"{upload.root.name}.media"))
    results = Results(upload.path, media, options)
    try:
        try:
            _look_at_results(seen, results)
        except HoldsLabels:
            _look_at_labels(seen, Source(upload.path, media, options), causes)
    except RegradeError as error:
        seen.error = error.reworded(upload.tidy(str(error)))
    seen.report.close(results)
    return seen


def _look_at_results(seen: Preview, results: Results) -> None:
    items, runs = set(), seen.report.runs
    deadline = time.monotonic() + _SECONDS
    for _, item, attempts, _ in results:
        if time.monotonic() > deadline and len(seen.cases) == _CASES:
            seen.whole = False
            break
        if attempts[0].item not in items:
            items.add(attempts[0].item)
            seen.report.add_item(item)
            if len(seen.cases) < _CASES:
                seen.cases.append(Case(item, attempts[0], _thumbnail(item, results.media)))
        for attempt in attempts:
            runs.setdefault(attempt.run, RunTally(attempt.run, "", None)).add(attempt)


def _look_at_labels(seen: Preview, source: Source, causes: Causes) -> None:
    if holds_errata(source.path, source.options):
        seen.kind, seen.causes["question_defect"] = "errata", sum(1 for _ in source.rows())
    else:
        seen.kind = "labels"
        seen.causes.update(row.cause for row in read_labels(source, lambda where: None, causes))


def _thumbnail(item: Item, store: MediaStore) -> str:
    if not (pictures := [media for media in item.media if media.is_image]):
        return ""
    image, buffer = store.image(pictures[0]), io.BytesIO()
    image.thumbnail(_THUMBNAIL)
    image.save(buffer, "PNG")
    return f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"

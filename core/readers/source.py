"""The contract between the importer and the reader of one format."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from core.media import MediaStore
from core.readers.attachments import Attachments
from core.readers.keys import KeyBase
from core.records import Attempt, Item, Note
from core.tables.containers import read_rows
from core.tables.rows import Row, TableOptions


@dataclass(frozen=True)
class ReadOptions(TableOptions):
    """What the user said about a file."""

    mapping: Mapping[str, str] = field(default_factory=dict)
    """The column of each field named with `--map`."""
    key_base: KeyBase | None = None
    media_dir: Path | None = None
    questions: Path | None = None
    """A dataset that gives the questions, for results that hold only ids."""
    root: Path | None = None
    """For an upload: the folder that no path in the file may leave."""


@dataclass(frozen=True)
class Source:
    """One file to read."""

    path: Path
    media: MediaStore
    options: ReadOptions = field(default_factory=ReadOptions)
    run_name: Callable[[str, str], str] = lambda part, model: part
    """Names a run, given its part and its model. The part is empty if the file holds one run."""
    model_run_name: Callable[[str, bool], str] = lambda model, several: model
    """Names the run of a model's column, given whether the file has several."""
    subset: Callable[[], str] = lambda: ""
    """The file's name, if it is one of several that make up the same runs."""
    folder: Path | None = None
    """Where relative paths start, if not beside the file."""

    def rows(self) -> Iterator[Row]:
        return read_rows(self.path, self.options)

    def rows_ahead(self) -> Iterator[Row]:
        """The rows for a look ahead, which repeats no warning."""
        options = self.options
        return read_rows(self.path, TableOptions(options.sheet, options.encoding, True))

    @cached_property
    def attachments(self) -> Attachments:
        options, folder = self.options, self.folder or self.path.parent
        return Attachments(self.media, folder, root=options.root, extra=options.media_dir)


class Result(NamedTuple):
    """An item, with its gates' findings, and the attempts on it that one row holds."""

    where: str
    """The file and row, for messages."""
    item: Item
    attempts: tuple[Attempt, ...]
    notes: tuple[Note, ...] = ()
    """Anything else to store with them, such as a video's tree."""


Reader = Callable[[Source], Iterator[Result]]


@dataclass(frozen=True)
class Format:
    """One kind of result file."""

    name: str
    recognises: Callable[[Source], bool]
    read: Reader

"""Every result in a file, a folder or an archive, with its runs named and duplicates caught."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from core.errors import RegradeError
from core.media import MediaStore
from core.readers.datasets import TABLE_SUFFIXES, files_under
from core.readers.formats.catalogue import LABELS, format_of, reader_for
from core.readers.source import ReadOptions, Result, Source
from core.tables import limits
from core.tables.archives import Archive, gunzip
from core.tables.containers import container_of
from core.tables.rows import NotUnderstood, in_batches

Duplicates = Literal["refuse", "first", "repeats"]

RESULT_SUFFIXES = (*TABLE_SUFFIXES, ".eval", ".db", ".sqlite")
_NAMED_DUPLICATES = 10


@dataclass(frozen=True)
class ImportOptions(ReadOptions):
    run: str | None = None
    """The run's name; by default that of the file or folder."""
    duplicates: Duplicates = "refuse"
    merge: bool = False
    """Whether a folder's files are parts of one run, rather than a run each."""


@contextmanager
def unpacked(path: Path, options: ReadOptions) -> Iterator[Path]:
    """`path`, or what it holds if it is a zip or gzip file. Errors name the archive."""
    container = None if path.is_dir() else container_of(path, options)
    if container not in ("zip", "gzip"):
        yield path
        return
    with tempfile.TemporaryDirectory(prefix="regrade-") as scratch:
        inner = Path(scratch) / (path.stem or "unpacked")
        try:
            if container == "gzip":
                gunzip(path, inner)
            else:
                inner.mkdir()
                with Archive(path) as archive:
                    archive.unpack(inner)
            yield inner
        except RegradeError as error:
            raise type(error)(str(error).replace(str(inner), str(path))) from error


def default_name(path: Path) -> str:
    name = path.resolve().name.removesuffix(".gz")
    return name if path.is_dir() else Path(name).stem


class Results:
    """Iterates once. `models` has each run that has been met, and `formats` each format."""

    def __init__(self, path: Path, media: MediaStore, options: ImportOptions) -> None:
        self.path, self.media, self.options = path, media, options
        self.name = (default_name(path) if options.run is None else options.run).strip()
        if not self.name.strip("/") or not self.name.isprintable():
            raise RegradeError(f"{self.name!r} cannot name a run. Give --run a name in letters.")
        if options.media_dir and not options.media_dir.is_dir():
            raise RegradeError(f"--media {options.media_dir} is not a folder. Check the path.")
        self.models: dict[str, str] = {}
        self.formats: list[str] = []
        self._places: dict[tuple[str, int], dict[str, str]] = {}
        self._duplicates: list[str] = []

    def __iter__(self) -> Iterator[Result]:
        with unpacked(self.path, self.options) as path:
            options = self.options
            if path != self.path:
                packed = str(self.path)
                options = replace(
                    options, warn=lambda text: self.options.warn(text.replace(str(path), packed))
                )
            if path != self.path and path.is_dir():
                # An archive is self-contained: it names no file outside itself.
                options = replace(options, root=path)
            for source, format_name in self._sources(path, options):
                yield from self._results(source, format_name, in_folder=path.is_dir())
            self._report_duplicates()
            if not self.models or not self._places:
                raise NotUnderstood(f"{self.path} holds no results. Choose a file that has some.")

    def _sources(self, path: Path, options: ImportOptions) -> list[tuple[Source, str]]:
        if not path.is_dir():
            source = Source(path, self.media, options, folder=self.path.parent)
            return [(self._named(source, ""), format_of(source))]
        found, passed_over = [], []
        for file in files_under(path, RESULT_SUFFIXES):
            source = Source(file, self.media, options)
            try:
                if file != options.questions:
                    format_name = format_of(source)
                    next(self._reader_of(source, format_name), None)
                    found.append((source, format_name))
            except NotUnderstood as error:
                passed_over.append(error)
        if not found and len(passed_over) == 1:
            raise passed_over[0]
        for reason in passed_over[:_NAMED_DUPLICATES]:
            options.warn(f"Passed over: {reason}")
        stems = _stems([source.path.relative_to(path) for source, _ in found])
        return [(self._named(s, stem), name) for (s, name), stem in zip(found, stems, strict=True)]

    def _reader_of(self, source: Source, format_name: str) -> Iterator[Result]:
        if format_name == LABELS:
            raise NotUnderstood(f"{source.path} holds labels. Use `regrade labels import`.")
        return reader_for(format_name)(source)

    def _named(self, source: Source, stem: str) -> Source:
        """Models' runs gather across a folder's files. Other runs are one file's, unless merged."""
        gathers = self.options.merge

        def run_name(part: str, model: str) -> str:
            return self._register("" if self.options.merge else stem, part, model=model)

        def model_run_name(model: str, several: bool) -> str:
            nonlocal gathers
            if not several:
                return run_name("", model)
            gathers = True
            return self._register(model, model=model)

        return replace(
            source,
            run_name=run_name,
            model_run_name=model_run_name,
            subset=lambda: stem if gathers else "",
        )

    def _register(self, *parts: str, model: str) -> str:
        name = "/".join(filter(None, (self.name, *parts)))
        self.models.setdefault(name, model)
        if len(self.models) > limits.MAX_RUNS:
            raise RegradeError(
                f"{self.path}: over {limits.MAX_RUNS:,} runs. If its `model` column is no model's "
                "name, pass --map model= to read it as one run."
            )
        return name

    def _results(self, source: Source, format_name: str, *, in_folder: bool) -> Iterator[Result]:
        if format_name not in self.formats:
            self.formats.append(format_name)
        file = f"{source.path}, "
        for result in in_batches(self._reader_of(source, format_name)):
            # Ids start again in each file of a folder, so there the whole item tells duplicates.
            by_content = in_folder and source.subset() and result.attempts
            key = result.attempts[0].item if by_content else result.item.id
            place = result.where if by_content else result.where.removeprefix(file)
            # The attempts of one row stand or fall together, so the first speaks for them all.
            for first in result.attempts[:1]:
                places = self._places.setdefault((first.run, first.repeat), {})
                if key in places:
                    yield from self._duplicate(result, key, places[key])
                else:
                    places[key] = place
                    yield result

    def _duplicate(self, result: Result, key: str, earlier: str) -> Iterator[Result]:
        self._duplicates.append(f"{result.where}: the id {result.item.id!r} is also at {earlier}")
        if self.options.duplicates == "repeats":
            run, repeat = result.attempts[0].run, result.attempts[0].repeat
            while key in self._places.setdefault((run, repeat), {}):
                repeat += 1
            self._places[run, repeat][key] = earlier
            moved = tuple(each.model_copy(update={"repeat": repeat}) for each in result.attempts)
            yield result._replace(attempts=moved)
        elif self.options.duplicates == "refuse" and len(self._duplicates) > _NAMED_DUPLICATES:
            self._report_duplicates()

    def _report_duplicates(self) -> None:
        if not self._duplicates:
            return
        named = ";\n".join(self._duplicates[:_NAMED_DUPLICATES])
        named += "; and more" if len(self._duplicates) > _NAMED_DUPLICATES else ""
        if self.options.duplicates == "refuse":
            raise RegradeError(
                f"{named}.\nGive each question its own id (--map id=COLUMN, or --map id= to number "
                "the rows), or pass --duplicates first to keep only the first of each, "
                "or --duplicates repeats to keep all as repeated attempts."
            )
        kept = "left out" if self.options.duplicates == "first" else "kept as repeats"
        self.options.warn(f"{named}. Duplicates {kept}: {len(self._duplicates):,}.")


def _stems(files: list[Path]) -> list[str]:
    """The shortest names that tell the files apart; none for a file on its own."""
    if len(files) == 1:
        return [""]
    for names in ([f.stem for f in files], [f.with_suffix("").as_posix() for f in files]):
        if len(set(names)) == len(files):
            return names
    return [file.as_posix() for file in files]

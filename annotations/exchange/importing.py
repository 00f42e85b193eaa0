"""Results from a file, a folder or a zip into a workspace: whole, or not at all."""

import contextlib
import hashlib
import shutil
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from annotations.store.workspace import Workspace
from core.about import VERSION
from core.checks.gates import GATES, with_gates
from core.collector import few_collections
from core.errors import RegradeError
from core.files import sync_folder, write_error
from core.media import MediaStore
from core.readers.attachments import MISSING_MEDIA
from core.readers.results import ImportOptions, Results
from core.readers.verdicts import MISREAD
from core.records import ATTEMPTED, Attempt, Item, Media, Record, Run, RunDetails
from core.tables.rows import in_batches

_PROGRESS_EVERY = 2000
_NAMED_FAULTS = 20
_STORED_KEYS = "SELECT uid, json_extract_string(body, '$.keys.dataset[*]') FROM item_records"


@dataclass
class RunTally:
    """One run of an import, as far as it has been read."""

    name: str
    model: str
    earlier: Run | None
    outcomes: Counter[str] = field(default_factory=Counter)
    misread: int = 0
    first_epoch: int = 1
    _sum: int = 0

    def __post_init__(self) -> None:
        self.generation = self.earlier.generation + 1 if self.earlier else 0

    def add(self, attempt: Attempt) -> None:
        self.outcomes[attempt.outcome] += 1
        if attempt.details.get("epoch") == 0:
            self.first_epoch = 0
        if attempt.findings:
            self.misread += any(finding.check == MISREAD for finding in attempt.findings)
        content = f"{attempt.item}{attempt.repeat}{attempt.outcome}{attempt.keys}{attempt.response}"
        self._sum += int.from_bytes(hashlib.blake2b(content.encode(), digest_size=16).digest())

    @property
    def digest(self) -> str:
        """Of the results, whatever the file's form or the order of its rows."""
        return f"{self._sum % (1 << 128):032x}"

    @property
    def status(self) -> str:
        if self.earlier is None:
            return "imported"
        return "unchanged" if self.earlier.details.get("digest") == self.digest else "replaced"

    def summary(self) -> dict[str, Any]:
        correct, total = self.outcomes["correct"], sum(self.outcomes[name] for name in ATTEMPTED)
        return {
            "name": self.name,
            "status": self.status,
            "attempts": self.outcomes.total(),
            "raw": {
                "correct": correct,
                "total": total,
                "accuracy": correct / total if total else None,
            },
            "unscored": self.outcomes["unscored"],
            "read_differently": self.misread,
        }


@dataclass
class ImportReport:
    formats: list[str] = field(default_factory=list)
    runs: dict[str, RunTally] = field(default_factory=dict)
    items: int = 0
    updated: int = 0
    """Items already in the workspace that gained media or slices, or took other keys."""
    checks: Counter[str] = field(default_factory=Counter)
    """How many items fail each check."""
    flagged: int = 0
    faults: list[tuple[str, str]] = field(default_factory=list)
    """The first flagged items' ids, with what is wrong."""

    def summary(self) -> dict[str, Any]:
        return {
            "format": ", ".join(self.formats),
            "runs": [run.summary() for run in self.runs.values()],
            "items": self.items,
            "flagged": self.flagged,
            "checks": dict(self.checks),
            "faults": [{"id": item_id, "message": message} for item_id, message in self.faults],
            "updated": self.updated,
        }

    def add_item(self, item: Item) -> None:
        self.items += 1
        if failed := [finding for finding in item.findings if finding.status == "failed"]:
            self.flagged += 1
            self.checks.update(finding.check for finding in failed)
            messages = [finding.message for finding in failed if finding.check != MISSING_MEDIA]
            if messages and len(self.faults) < _NAMED_FAULTS:
                self.faults.append((item.id, " ".join(messages)))


class StagedMedia(MediaStore):
    """Keeps new files aside until the import that brings them is known to be good."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace.folder / f".import-{uuid.uuid4().hex}")
        self._home = workspace.media

    def path(self, media: Media) -> Path:
        stored = self._home.path(media)
        return stored if stored.exists() else super().path(media)

    def keep(self) -> None:
        if self.folder.is_dir():
            try:
                self._home.folder.mkdir(exist_ok=True)
                for path in self.folder.iterdir():
                    path.replace(self._home.folder / path.name)
                sync_folder(self._home.folder)
            except OSError as error:
                raise write_error(self._home.folder, error) from error


class NothingNew(Exception):
    """Ends a write that would only repeat what the workspace has."""


def write_staged(workspace: Workspace, records: Callable[[MediaStore], Iterator[Record]]) -> None:
    """Store records with their media. If reading them raises, no trace is left."""
    media, folder = StagedMedia(workspace), workspace.folder
    had_folder, had_journal = folder.exists(), (folder / "journal").exists()

    def then_media() -> Iterator[Record]:
        yield from in_batches(records(media))
        media.keep()

    try:
        with few_collections():
            workspace.write_whole(then_media())
    except BaseException as error:
        shutil.rmtree(media.folder, ignore_errors=True)
        with contextlib.suppress(OSError):  # A folder that another writer has begun to use stays.
            if not had_journal:
                (folder / "journal").rmdir()
            if not had_folder:
                folder.rmdir()
        if not isinstance(error, NothingNew):
            raise
    shutil.rmtree(media.folder, ignore_errors=True)


def import_results(
    workspace: Workspace,
    path: Path,
    options: ImportOptions | None = None,
    *,
    replace: bool = False,
    progress: Callable[[int], object] = lambda attempts: None,
) -> ImportReport:
    """Import every run at `path`. A run that exists with other results needs `replace`."""
    workspace.refresh()
    job = _Import(workspace, path, options or ImportOptions(), replace, progress)
    write_staged(workspace, job.records)
    return job.report


@dataclass
class _Import:
    workspace: Workspace
    path: Path
    options: ImportOptions
    replace: bool
    progress: Callable[[int], object]
    report: ImportReport = field(default_factory=ImportReport)

    def records(self, media: MediaStore) -> Iterator[Record]:
        earlier = {run.name: run for run in self.workspace.runs()}
        groups = dict(self.workspace.query('SELECT uid, "group" FROM item_records'))
        keys = dict(self.workspace.query(_STORED_KEYS))
        other_keys: list[str] = []
        results, seen, tallies = Results(self.path, media, self.options), set(), self.report.runs
        richer: dict[str, Item] = {}
        pending = 0
        for where, item, attempts, notes in results:
            yield from notes
            if (uid := attempts[0].item) not in seen:
                seen.add(uid)
                self.report.add_item(item)
                if uid not in groups:
                    yield item
                elif self.replace or item.media or (item.tags and groups[uid] is None):
                    richer[uid] = item
                stored, own = keys.get(uid), item.keys.get("dataset")
                if stored and own and set(stored) != set(own):
                    given, kept = "|".join(own), "|".join(stored)
                    other_keys.append(f"{where}: {item.id!r} has the key {given}, not {kept}")
            for attempt in attempts:
                if (tally := tallies.get(name := attempt.run)) is None:
                    tally = tallies[name] = RunTally(name, results.models[name], earlier.get(name))
                tally.add(attempt)
                if tally.generation:
                    attempt = attempt.model_copy(update={"generation": tally.generation})
                yield attempt
            if (pending := pending + len(attempts)) >= _PROGRESS_EVERY:
                yield from self._updated(richer)
                self.progress(pending)
                pending, richer = 0, {}
        yield from self._updated(richer)
        self.report.formats = results.formats
        yield from self._runs()
        if other_keys and not self.replace:
            more = f" ({len(other_keys) - 1:,} more differ)" if len(other_keys) > 1 else ""
            self.options.warn(
                f"{other_keys[0]} as in the workspace{more}. Each run keeps its own file's keys; "
                "to score all alike, label the question question_defect with the right key."
            )

    def _updated(self, items: dict[str, Item]) -> Iterator[Item]:
        """Stored items with the media and slices that they lacked, or a replacing file's keys."""
        for uid, old in self.workspace.items(list(items)).items():
            new = items[uid]
            media = new.media if len(new.media) > len(old.media) else old.media
            keys = old.keys | new.keys if self.replace else old.keys
            tags = old.tags | new.tags if self.replace else new.tags | old.tags
            if (media, keys, tags) != (old.media, old.keys, old.tags):
                self.report.updated += 1
                item = old.model_copy(update={"media": media, "keys": keys, "tags": tags})
                stale = GATES if media == old.media else (*GATES, MISSING_MEDIA)
                kept = tuple(finding for finding in old.findings if finding.check not in stale)
                yield with_gates(item.model_copy(update={"findings": kept}))

    def _runs(self) -> Iterator[Run]:
        tallies = list(self.report.runs.values())
        if not self.replace:
            for tally in tallies:
                if tally.status == "replaced":
                    raise self._conflict(tally.name)
        if not self.report.updated and all(tally.status == "unchanged" for tally in tallies):
            raise NothingNew
        for tally in tallies:
            details = RunDetails(format=", ".join(self.report.formats), digest=tally.digest)
            if not tally.first_epoch:
                details["first_epoch"] = 0
            yield Run(
                name=tally.name,
                model=tally.model,
                workflow="import",
                seed=tally.earlier.seed if tally.earlier else 0,
                code_version=VERSION,
                source=self.path.resolve().name,
                details=details,
                generation=tally.generation,
            )

    def _conflict(self, name: str) -> RegradeError:
        [(labels,)] = self.workspace.query("SELECT count(*) FROM labels WHERE run = ?", name)
        labelled = f" and {labels:,} label{'s' * (labels != 1)}" if labels else ""
        return RegradeError(
            f"{self.path}: the run {name!r} already exists, with other results{labelled}. "
            "Import under another name with --run NAME, or pass --replace; "
            "labels then stay on the answers that did not change."
        )

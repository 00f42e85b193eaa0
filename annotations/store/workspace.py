"""A workspace: a folder with a journal, the DuckDB file derived from it, and media."""

import json
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

from annotations.store.database import Database
from annotations.store.journal import Journal
from annotations.store.migrations import FORMAT
from core.errors import RegradeError
from core.files import whole_file
from core.media import MediaStore
from core.names import runs_named
from core.records import Attempt, Item, Label, Note, Record, Run
from core.topics import Topic

T = TypeVar("T")

MARKER = "workspace.json"


class Workspace:
    """Safe to share between threads, and to open in several processes at once.

    Reads see other processes' writes after `refresh`. A folder that holds no workspace yet stays
    untouched until the first write.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.media = MediaStore(folder / "media")
        self.cache_dir = folder / "cache"
        self.lock = threading.RLock()
        self._journal = Journal(folder / "journal")
        self._format = _check_format(folder)
        self._marked = False
        self.database = Database(folder / "regrade.duckdb" if self._format else None, self._journal)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        with self.lock:
            self._journal.close()
            self.database.close()

    def refresh(self) -> None:
        """Catch up with everything that any process has written."""
        with self.lock:
            if not self._format and (found := _check_format(self.folder)):
                self._format = found
                self.database.reopen(self.folder / "regrade.duckdb")
            self.database.catch_up()

    def write(self, records: Iterable[Record], *, refresh: bool = True) -> None:
        """Store a few records durably. A crash may keep only the first of them.

        A busy writer can pass `refresh=False`; the database then catches up later, in bulk.
        """
        with self.lock:
            self._mark()
            self._journal.append(records)
            if refresh:
                self.refresh()

    def write_whole(self, records: Iterable[Record]) -> None:
        """Store any number of records in bounded memory: all, or none if the iterable raises."""

        def then_marked() -> Iterator[Record]:
            yield from records
            self._mark()

        Journal(self._journal.folder).add_whole(then_marked())
        self.refresh()

    def query(self, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
        """Rows from Regrade's own SQL. Users' values go in `parameters`."""
        with self.lock:
            return self.database.use(lambda db: db.execute(sql, parameters).fetchall())

    def columns(self, sql: str, *parameters: object) -> dict[str, Any]:
        """As `query`, but as a NumPy array for each column; NULLs are masked."""
        with self.lock:
            return self.database.use(lambda db: db.execute(sql, parameters).fetchnumpy())

    def runs(self) -> list[Run]:
        rows = self.query("SELECT body FROM run_records ORDER BY name")
        return [Run.model_validate_json(body) for (body,) in rows]

    def runs_of(self, name: str) -> list[Run]:
        """The run called `name`, or else the arms of the experiment called so."""
        runs = {run.name: run for run in self.runs()}
        if found := runs_named(name, runs):
            return [runs[one] for one in found]
        known = ", ".join(list(runs)[:20]) + (", …" if len(runs) > 20 else "")
        hint = f"Its runs are: {known}." if runs else "It is empty: use `regrade import` first."
        raise RegradeError(f"{self.folder} has no run named {name!r}. {hint}")

    def run(self, name: str) -> Run:
        runs = self.runs_of(name)
        if runs[0].name != name:
            arms = ", ".join(run.name for run in runs)
            raise RegradeError(f"{name!r} is an experiment. Name one of its runs: {arms}.")
        return runs[0]

    def items(self, uids: Sequence[str] | None = None) -> dict[str, Item]:
        """Items by uid; all of them by default."""
        rows = self._bodies("item_records", uids)
        return {uid: Item.model_validate_json(body) for uid, body in rows}

    def run_items(self, run: str) -> dict[str, Item]:
        """The items that a run has attempts on, by uid."""
        rows = self.query(
            "SELECT uid, body FROM item_records "
            "WHERE uid IN (SELECT item FROM live_attempts WHERE run = ?) ORDER BY tick",
            run,
        )
        return {uid: Item.model_validate_json(body) for uid, body in rows}

    def attempts(self, run: str) -> list[Attempt]:
        """A run's attempts in full. For counting, the views and `Study` are much quicker."""
        rows = self.query("SELECT body FROM live_attempts WHERE run = ? ORDER BY tick", run)
        return [Attempt.model_validate_json(body) for (body,) in rows]

    def attempts_by_uid(self, uids: Sequence[str]) -> dict[str, Attempt]:
        rows = self._bodies("attempt_records", uids)
        return {uid: Attempt.model_validate_json(body) for uid, body in rows}

    def labels(self) -> list[Label]:
        """Every label row ever written, undos included, oldest first."""
        rows = self.query("SELECT body FROM label_records ORDER BY time, tick")
        return [Label.model_validate_json(body) for (body,) in rows]

    def notes(self, topic: Topic[T], /) -> Mapping[str, T]:
        """The latest value of each note on a topic, by name."""
        rows = self.query("SELECT body FROM note_records WHERE topic = ? ORDER BY tick", topic.name)
        notes = (Note.model_validate_json(body) for (body,) in rows)
        return topic.values({note.name: note.value for note in notes})

    def all_notes(self) -> list[Note]:
        rows = self.query("SELECT body FROM note_records ORDER BY tick")
        return [Note.model_validate_json(body) for (body,) in rows]

    def version(self, kind: str) -> int:
        """Rises whenever records of a kind, such as `attempt`, arrive."""
        return self.database.versions.get(kind, 0)

    def _bodies(self, table: str, uids: Sequence[str] | None) -> list[tuple[Any, ...]]:
        select = f"SELECT uid, body FROM {table}"
        if uids is None:
            return self.query(f"{select} ORDER BY tick")
        if len(uids) > 200:
            return self.query(
                f"{select} WHERE uid IN (SELECT unnest(string_split(?, ',')))", ",".join(uids)
            )
        # A list of constants is looked up in the index; a subquery scans the table.
        marks = ", ".join("?" * len(uids))
        return self.query(f"{select} WHERE uid IN ({marks})", *uids) if uids else []

    def _mark(self) -> None:
        """Before a line of this format is written, so that an older release refuses the folder."""
        if self._marked:
            return
        if not (self.folder / MARKER).exists() or _check_format(self.folder) < FORMAT:
            with whole_file(self.folder / MARKER) as file:
                file.write(json.dumps({"format": FORMAT}).encode() + b"\n")
        self._marked = True


def _check_format(folder: Path) -> int:
    """The format of the workspace in `folder`, or 0. A newer Regrade's is refused untouched."""
    if folder.exists() and not folder.is_dir():
        raise RegradeError(f"{folder} is a file. Give --workspace a folder.")
    marker = folder / MARKER
    try:
        found = int(json.loads(marker.read_bytes())["format"])
    except FileNotFoundError:
        return int(any(folder.glob("journal/*.jsonl")))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise RegradeError(
            f'{marker} cannot be read. It should hold {{"format": {FORMAT}}}; restore it.'
        ) from error
    if found > FORMAT:
        raise RegradeError(
            f"{folder} was written by a newer Regrade (format {found}; this one reads up to "
            f"{FORMAT}). Upgrade Regrade. The workspace was not changed."
        )
    return found

"""The DuckDB file: kept level with the journal, and replaced from it when it fails."""

import logging
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar
from weakref import WeakValueDictionary

import duckdb

from annotations.store.ingest import KINDS, ingest
from annotations.store.journal import CHUNK_BYTES, Journal
from annotations.store.migrations import NewerSchemaError, migrate
from core.errors import RegradeError

T = TypeVar("T")
log = logging.getLogger(__name__)

_STORAGE_ERRORS = (
    duckdb.IOException,
    duckdb.FatalException,
    duckdb.InternalException,
    duckdb.SerializationException,
    duckdb.TransactionException,
)
_NOT_DAMAGE = ("lock on file", "another process", "already open", "space", "quota", "too large",
               "permission denied", "read-only")  # fmt: skip

# DuckDB's lock keeps out other processes only; a second opener in this one must be told apart.
_holders: "WeakValueDictionary[Path, Database]" = WeakValueDictionary()


class Database:
    """Uses the file if it is free, else memory. Not thread-safe: the workspace holds the lock."""

    connection: duckdb.DuckDBPyConnection

    def __init__(self, path: Path | None, journal: Journal) -> None:
        self._journal = journal
        self.versions: dict[str, int] = {}
        """For each kind of record, a `batch` that is no earlier than its latest arrival."""
        self._batch = 0
        self._offsets: dict[str, int] = {}
        self._path: Path | None = None
        self._open(path)

    def reopen(self, path: Path | None) -> None:
        self.close()
        self._open(path)

    def close(self) -> None:
        try:
            self.connection.close()
        except duckdb.Error as error:
            log.warning("The database was not saved (%s). The journal has everything.", error)
        if self._path:
            _holders.pop(self._path, None)
            self._path = None

    def catch_up(self) -> None:
        self.use(self._read_journal)

    def use(self, action: Callable[[duckdb.DuckDBPyConnection], T]) -> T:
        """Run `action`. Damage can lie in any block, so any use may be the one to meet it."""
        try:
            return action(self.connection)
        except duckdb.Error as error:
            # A failed checksum has no class of its own.
            storage = isinstance(error, _STORAGE_ERRORS) or type(error) is duckdb.Error
            if (path := self._path) is None or not storage:
                raise
            self.close()
            self._open(path if _set_aside(path, error) else None)
            return action(self.connection)

    def _open(self, path: Path | None) -> None:
        path = path and path.resolve()
        if path and path not in _holders:
            for _ in range(2):
                try:
                    self._connect(str(path))
                except (duckdb.Error, UnicodeDecodeError) as error:
                    if not _set_aside(path, error):
                        break
                except NewerSchemaError:
                    raise RegradeError(
                        f"{path} was written by a newer Regrade. Upgrade Regrade. "
                        "The workspace was not changed."
                    ) from None
                else:
                    self._path = path
                    _holders[path] = self
                    return
        self._connect(":memory:")

    def _connect(self, target: str) -> None:
        spill = Path(tempfile.gettempdir()) / f"regrade-{time.time_ns()}"
        self.connection = duckdb.connect(
            target,
            config={
                "temp_directory": str(spill),
                "autoinstall_known_extensions": False,
                # Each checkpoint rewrites the indexes, which a large import would do over and over.
                "checkpoint_threshold": "256MB",
            },
        )
        try:
            self.connection.execute("SET enable_progress_bar = false")
            migrate(self.connection)
            self._offsets = dict(self.connection.execute("FROM journal_offsets").fetchall())
            self._read_journal(self.connection)
            # The file may hold anything that another process put there, unseen by this one.
            self.versions = dict.fromkeys(KINDS, self._next_batch())
        except BaseException:
            self.connection.close()
            raise

    def _read_journal(self, connection: duckdb.DuckDBPyConnection) -> None:
        chunks: list[bytes] = []
        offsets: dict[str, int] = {}
        size = 0
        for name, offset, chunk in self._journal.unread(self._offsets):
            chunks.append(chunk)
            offsets[name] = offset
            if (size := size + len(chunk)) >= CHUNK_BYTES:
                self._store(connection, b"".join(chunks), offsets)
                chunks, offsets, size = [], {}, 0
        if chunks:
            self._store(connection, b"".join(chunks), offsets)

    def _store(
        self, connection: duckdb.DuckDBPyConnection, chunk: bytes, offsets: dict[str, int]
    ) -> None:
        batch = self._next_batch()
        connection.begin()
        try:
            kinds = ingest(connection, chunk, batch)
            connection.executemany(
                "INSERT OR REPLACE INTO journal_offsets VALUES (?, ?)", list(offsets.items())
            )
        except BaseException:
            connection.rollback()
            raise
        connection.commit()
        self._offsets |= offsets
        self.versions |= dict.fromkeys(kinds, batch)

    def _next_batch(self) -> int:
        self._batch = max(time.time_ns(), self._batch + 1)
        return self._batch


def _set_aside(path: Path, error: Exception) -> bool:
    """Move a damaged file away, so that it can be rebuilt. False if damage isn't the trouble."""
    message = str(error).replace(str(path), "").lower()
    if any(words in message for words in _NOT_DAMAGE):
        return False
    aside = path.with_name(f"{path.name}.damaged-{time.time_ns()}")
    try:
        path.replace(aside)
        if (wal := path.with_name(f"{path.name}.wal")).exists():
            wal.replace(f"{aside}.wal")
    except OSError:
        return False
    log.warning("%s was damaged. It is kept as %s and rebuilt from the journal.", path, aside.name)
    return True

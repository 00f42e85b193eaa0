"""The journal: append-only JSONL files, one for each writer. The database is derived from it."""

import os
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping
from io import FileIO
from pathlib import Path

from core.files import sync_folder, whole_file, write_error
from core.records import Attempt, Item, Record

CHUNK_BYTES = 16 << 20


class Journal:
    """One writer's view of a `journal/` folder. Not thread-safe: the workspace holds the lock."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._file: FileIO | None = None
        self._last_tick = 0

    def append(self, records: Iterable[Record]) -> None:
        """Add records to this writer's file. They are on disk when this returns."""
        data = memoryview(b"".join(self._lines(records)))
        try:
            if self._file is None:
                self.folder.mkdir(parents=True, exist_ok=True)
                self._file = self._new_path().open("ab", buffering=0)
                sync_folder(self.folder)
            while data:
                data = data[self._file.write(data) :]
            os.fsync(self._file.fileno())
        except OSError as error:
            # The file may end in half a line, which readers skip as long as nothing follows it.
            self.close()
            raise write_error(self.folder, error) from error

    def add_whole(self, records: Iterable[Record]) -> None:
        """Add any number of records as a file of their own: all of them, or none."""
        with whole_file(self._new_path()) as file:
            file.writelines(self._lines(records))

    def unread(self, offsets: Mapping[str, int]) -> Iterator[tuple[str, int, bytes]]:
        """Whole lines past `offsets`, in chunks: (file name, offset after the chunk, the chunk)."""
        if not self.folder.is_dir():
            return
        for entry in sorted(os.scandir(self.folder), key=lambda entry: entry.name):
            offset = offsets.get(entry.name, 0)
            if not entry.name.endswith(".jsonl") or entry.stat().st_size <= offset:
                continue
            with Path(entry).open("rb") as file:
                file.seek(offset)
                while chunk := file.read(CHUNK_BYTES):
                    if not chunk.endswith(b"\n"):
                        chunk += file.readline()
                    whole = chunk.rfind(b"\n") + 1
                    if whole:
                        offset += whole
                        yield entry.name, offset, chunk[:whole]
                    if whole < len(chunk):
                        break

    def close(self) -> None:
        if self._file is not None:
            self._file.close()
            self._file = None

    def _new_path(self) -> Path:
        stamp = time.strftime("%Y%m%dT%H%M%S", time.gmtime())
        return self.folder / f"{stamp}-{uuid.uuid4().hex[:12]}.jsonl"

    def _lines(self, records: Iterable[Record]) -> Iterator[bytes]:
        for record in records:
            self._last_tick = max(time.time_ns(), self._last_tick + 1)
            uid = record.uid if isinstance(record, Item | Attempt) else ""
            yield b'{"kind":"%b","uid":"%b","tick":%d,"record":%b}\n' % (
                type(record).__name__.lower().encode(),
                uid.encode(),
                self._last_tick,
                record.__pydantic_serializer__.to_json(record, exclude_defaults=True),
            )

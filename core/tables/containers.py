"""The rows of any table or JSON file. The container is told by content, not by suffix."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from core.errors import RegradeError
from core.tables import limits
from core.tables.archives import Archive
from core.tables.encodings import open_text
from core.tables.grids import csv_rows, xlsx_rows
from core.tables.json_files import json_rows
from core.tables.rows import NotUnderstood, Row, TableOptions, make_row

Container = Literal["csv", "json", "xlsx", "parquet", "zip", "gzip", "eval", "sqlite"]

_PICKLE = "a pickle, which can run code when it is loaded. Use the harness's xlsx or JSON file"
_OLD_EXCEL = "an old or encrypted Excel file. Save it as xlsx or CSV"
_POINTER = "a Git LFS pointer, not the data. Fetch the file with `git lfs pull`"
_REFUSED = {
    **{bytes([0x80, protocol]): _PICKLE for protocol in range(2, 6)},
    b"\xd0\xcf\x11\xe0": _OLD_EXCEL,
    b"version https://git-lfs": _POINTER,
}
_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[\[\]{"\d]|[\[{]\s*\Z)')


def read_rows(path: Path, options: TableOptions | None = None) -> Iterator[Row]:
    """Rows of JSONL, JSON, CSV, TSV, xlsx or Parquet. Cells of CSV and xlsx are always text."""
    options = options or TableOptions()
    container = container_of(path, options)
    readers = {"csv": csv_rows, "json": json_rows, "xlsx": xlsx_rows, "parquet": _parquet_rows}
    if container not in readers:
        raise NotUnderstood(
            f"{path}: an archive or a database, not a table. "
            "Use JSONL, JSON, CSV, TSV, xlsx or Parquet."
        )
    return readers[container](path, options)


def container_of(path: Path, options: TableOptions) -> Container:
    try:
        if path.exists() and not path.is_file():
            raise NotUnderstood(f"{path} is not a file. Name a file.")
        limits.check_size(path, path.stat().st_size, limits.MAX_FILE_BYTES)
        with path.open("rb") as file:
            head = file.read(32)
    except OSError as error:
        raise RegradeError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error
    for start, what in _REFUSED.items():
        if head.startswith(start) or (what is _PICKLE and path.suffix in (".pkl", ".pickle")):
            raise NotUnderstood(f"{path} is {what}.")
    if head.startswith(b"PAR1"):
        return "parquet"
    if head.startswith(b"SQLite format 3"):
        return "sqlite"
    if head.startswith(b"\x1f\x8b"):
        return "gzip"
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _zip_container(path)
    with open_text(path, options) as text:
        is_json = _JSON_START.match(text.read(1 << 16)) or path.suffix in (".json", ".jsonl")
    return "json" if is_json else "csv"


def _zip_container(path: Path) -> Container:
    with Archive(path) as archive:
        if "xl/workbook.xml" in archive.names:
            archive.check_parts()
            return "xlsx"
        if "header.json" in archive.names or "_journal/start.json" in archive.names:
            return "eval"
    return "zip"


def _parquet_rows(path: Path, options: TableOptions) -> Iterator[Row]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    name, number = str(path), 0
    try:
        with pq.ParquetFile(path) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            size = sum(group.total_byte_size for group in groups)
            limits.check_size(f"{path}, unpacked", size, limits.MAX_UNPACKED_BYTES)
            for batch in file.iter_batches(256, use_threads=False):
                for values in batch.to_pylist():
                    number += 1
                    yield make_row(values, name, "row", number)
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise RegradeError(
            f"{path}: the Parquet file is damaged or cut off after row {number}. Copy it again."
        ) from error

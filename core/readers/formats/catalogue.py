"""Tells a file's format from its content, and finds its reader."""

import re
from pathlib import Path
from pkgutil import resolve_name
from typing import cast

from core.media import MediaStore
from core.readers.formats.layouts import layout_name
from core.readers.source import Format, Reader, ReadOptions, Source
from core.tables.columns import LABEL_NAMES, RESULT_NAMES, find_columns
from core.tables.containers import container_of
from core.tables.encodings import open_text
from core.tables.rows import NotUnderstood, Row
from core.tracks import installed

LABELS = "labels"
_INSPECT_START = re.compile(r'\s*\{\s*"version":\s*\d+,\s*"status":\s*"\w+",\s*"eval":')
TABLE_FORMATS = ("plain", "VLMEvalKit", "Video-MME", "NExT-QA", "VSR")
READERS = {
    "Inspect": "core.readers.formats.inspect_logs:read_log",
    "lm-evaluation-harness": "core.readers.formats.lm_eval:read_lm_eval",
    "lmms-eval": "core.readers.formats.lm_eval:read_lmms_eval",
    **dict.fromkeys(TABLE_FORMATS, "core.readers.formats.plain:read_table"),
}
"""Each is imported only when a file needs it."""


def reader_for(format_name: str) -> Reader:
    if format_name in READERS:
        return cast(Reader, resolve_name(READERS[format_name]))
    return next(known.read for known in _of_tracks() if known.name == format_name)


def _of_tracks() -> list[Format]:
    return [resolve_name(part) for track in installed() for part in track.formats]


def holds_labels(path: Path, options: ReadOptions) -> bool:
    """Whether a single file is one of labels or errata, rather than of results."""
    if path.is_dir() or container_of(path, options) in ("zip", "gzip"):
        return False
    return format_of(Source(path, MediaStore(path.parent), options)) == LABELS


def format_of(source: Source) -> str:
    """A name in `READERS`, or `LABELS`."""
    container = container_of(source.path, source.options)
    if container == "eval":
        return "Inspect"
    if container == "sqlite":
        for known in _of_tracks():
            if known.recognises(source):
                return known.name
    if container == "json":
        with open_text(source.path, source.options) as file:
            if _INSPECT_START.match(file.read(4096)):
                return "Inspect"
    first = next(source.rows_ahead(), None) or next(source.rows(), None)
    if first is None:
        raise NotUnderstood(f"{source.path} has no rows. Choose a file that has some.")
    if isinstance(first.get("eval"), dict):
        return "Inspect"
    if "doc_id" in first and "filtered_resps" in first:
        return "lm-evaluation-harness" if _is_lm_eval(first) else "lmms-eval"
    return LABELS if _is_label(first, source) else layout_name(first)


def _is_lm_eval(first: Row) -> bool:
    """lmms-eval is a fork; it drops `filter`, and keeps its scores in objects."""
    scores = [value for name, value in first.items() if name not in ("doc", "arguments")]
    return "filter" in first or ("input" not in first and not any(type(v) is dict for v in scores))


def _is_label(first: Row, source: Source) -> bool:
    if isinstance(first.get("annotations"), list) and isinstance(first.get("data"), dict):
        return True
    if first.keys() >= {"action", "dataset_key"}:
        return True
    header = list(first)
    if source.options.mapping or "response" in find_columns(header, RESULT_NAMES, {}):
        return False
    found = find_columns(header, LABEL_NAMES, {})
    return "cause" in found and bool(
        "cause" in map(str.lower, header) or found.keys() & {"reviewer", "key"}
    )

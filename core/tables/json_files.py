"""JSON and JSON Lines as rows. Lines and large arrays are streamed."""

import codecs
import contextlib
import json
import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, Literal, TextIO

from pydantic_core import from_json

from core.errors import RegradeError
from core.tables import limits
from core.tables.rows import NotUnderstood, Row, TableOptions, make_row
from core.tables.text_files import encoding_of, open_text

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*[\]}}])", re.DOTALL)
_BRACKET = re.compile(rf"{_STRING}|([\[{{])|([\]}}])", re.DOTALL)
_START = re.compile(r'\s*(\{\s*["}]|\[\s*[\[\]{"\d]|[\[{]\s*\Z)')
_WRAPPERS = ("results", "samples", "data", "rows", "items", "questions", "predictions", "labels")
_STREAMED_FROM = 32 << 20


class BrokenJson(RegradeError):
    """Text that is not JSON, as opposed to JSON beyond a limit."""


def parse_json(text: str | bytes, where: str) -> Any:
    """Strict JSON quickly; then trailing commas, raw control characters and half an emoji."""
    try:
        return from_json(text)
    except ValueError:
        pass
    if isinstance(text, bytes):
        text = text.decode("utf-8", "replace")
    _check_nesting(text, where)
    try:
        return _without_surrogates(json.loads(_TRAILING_COMMA.sub(r"\1", text), strict=False))
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if "\n" in text.strip() else ""
        cut = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
        cause = "it is cut off" if cut else error.msg.lower()
        raise BrokenJson(
            f"{where}: not valid JSON at {line}column {error.colno} ({cause}). "
            "Mend it there, or write the file again."
        ) from error
    except ValueError as error:
        raise BrokenJson(f"{where}: a number is too long to read. Write it as text.") from error


def read_document(path: Path, options: TableOptions) -> Any:
    """A file that is one JSON value."""
    way_out = "Write it as JSON Lines, or as one array."
    limits.check_size(path, path.stat().st_size, limits.MAX_DOCUMENT_BYTES, way_out)
    with open_text(path, options) as file:
        return parse_json(file.read(), str(path))


def json_form(path: Path, options: TableOptions) -> Literal["json", "jsonl"] | None:
    """One value, or one on each line; None for other text."""
    with open_text(path, options) as file:
        head = file.read(1 << 16)
    if not _START.match(head) and path.suffix not in (".json", ".jsonl"):
        return None
    if not head.lstrip().startswith("{"):
        return "json"
    with open_text(path, options) as file:
        first = [text for _, text in islice(_lines(file, str(path)), 2)]
    return "jsonl" if _is_one_per_line(first, path.suffix) else "json"


def document_rows(path: Path, options: TableOptions, document: Callable[[], Any]) -> Iterator[Row]:
    """The rows of a file that is one value. `document` gives that value, parsed whole."""
    for number, value in enumerate(_members(path, options, document), 1):
        yield _as_row(value, str(path), "record", number)


def _members(path: Path, options: TableOptions, document: Callable[[], Any]) -> Iterator[Any]:
    """A large array is streamed for as long as it is strict JSON, which Python's NaN is not."""
    streamed = 0
    with open_text(path, options) as text:
        is_array = text.read(1 << 16).lstrip().startswith("[")
    if is_array and path.stat().st_size > _STREAMED_FROM:
        import ijson

        with path.open("rb") as file, contextlib.suppress(ijson.JSONError, UnicodeError):
            as_utf8 = codecs.EncodedFile(file, "utf-8", encoding_of(path, options))
            for value in ijson.items(as_utf8, "item", use_float=True):
                streamed += 1
                yield value
            return
    yield from islice(_records(document(), str(path)), streamed, None)


def line_rows(path: Path, options: TableOptions) -> Iterator[Row]:
    with open_text(path, options) as file:
        yield from _line_rows(_lines(file, str(path)), str(path), options)


def _is_one_per_line(lines: list[str], suffix: str) -> bool:
    if len(lines) == 1:
        return suffix.lower() in (".jsonl", ".ndjson")
    first, second = lines
    return first.rstrip().endswith("}") or (first.strip() != "{" and second.startswith('{"'))


def _lines(file: TextIO, name: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(iter(lambda: file.readline(limits.MAX_ROW_BYTES + 1), ""), 1):
        if len(line) > limits.MAX_ROW_BYTES:
            limits.check_size(f"{name}, line {number}", len(line), limits.MAX_ROW_BYTES)
        if not line.isspace():
            yield number, line


def _line_rows(lines: Iterator[tuple[int, str]], name: str, options: TableOptions) -> Iterator[Row]:
    for number, line in lines:
        try:
            value = from_json(line)
        except ValueError:
            where = f"{name}, line {number}"
            try:
                value = parse_json(line.strip().lstrip("\ufeff"), where)
            except BrokenJson:
                if (line.rstrip().endswith("}") and line.endswith("\n")) or next(lines, None):
                    raise
                options.cut_off(where)
                return
        if len(line) > 2 * limits.MAX_NESTING and line.count("[") + line.count("{") > 100:
            _check_nesting(line, f"{name}, line {number}")
        yield _as_row(value, name, "line", number)


def _as_row(value: Any, name: str, unit: str, number: int) -> Row:
    if not isinstance(value, dict):
        error = NotUnderstood if number == 1 else RegradeError
        raise error(
            f"{name}, {unit} {number}: not a JSON object. "
            'Write each row as {"id": …, "question": …}.'
        )
    return make_row(value, name, unit, number)


def _records(document: Any, name: str) -> list[Any]:
    """The rows of an array, of a wrapper around one, of an object by id, or of pandas' forms."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict) or not document:
        raise NotUnderstood(f"{name}: holds no rows. Use an array of objects, or one per line.")
    columns, data = document.get("columns"), document.get("data")
    if isinstance(columns, list) and isinstance(data, list) and all(map(_is_list, data)):
        return [dict(zip(map(str, columns), cells, strict=False)) for cells in data]
    if "question" in document or "eval" in document or "video_id" in document:
        return _transposed(document) or [document]
    tables = {key: value for key, value in document.items() if _is_table(value)}
    if len(tables) == 1:
        return list(*tables.values())
    if wrapped := [key for key in _WRAPPERS if key in tables]:
        return list(tables[wrapped[0]])
    if all(isinstance(value, dict) for value in document.values()):
        return [value if "id" in value else {"id": key, **value} for key, value in document.items()]
    return [document]


def _transposed(document: dict[str, Any]) -> list[dict[str, Any]]:
    columns = list(document.values())
    if all(map(_is_list, columns)) and len(set(map(len, columns))) == 1:
        return [dict(zip(document, cells, strict=True)) for cells in zip(*columns, strict=True)]
    if all(isinstance(column, dict) for column in columns):
        return [{name: cells.get(key) for name, cells in document.items()} for key in columns[0]]
    return []


def _is_list(value: Any) -> bool:
    return isinstance(value, list)


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _check_nesting(text: str, where: str) -> None:
    depth = 0
    for match in _BRACKET.finditer(text):
        depth += bool(match[1]) - bool(match[2])
        if depth > limits.MAX_NESTING:
            raise RegradeError(
                f"{where}: nested over {limits.MAX_NESTING} levels deep. Flatten that field."
            )


def _without_surrogates(value: Any) -> Any:
    text = json.dumps(value, ensure_ascii=False)
    return json.loads(re.sub("[\ud800-\udfff]", "\ufffd", text))

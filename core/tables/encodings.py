"""Opening a text file whose encoding nobody wrote down."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from core.errors import RegradeError
from core.tables.rows import NotUnderstood, TableOptions

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (b"\x84\x31\x95\x33", "gb18030"),
)
_CHUNK = 1 << 20
_HIGH_RUN = re.compile(rb"[\x80-\xff]+")
_MAC_APOSTROPHE = re.compile(rb"[a-z]\xd5[a-z]")
_GB_FOUR_BYTES = re.compile(rb"[\x81-\x84\x94\x95][0-9][\x81-\xfe][0-9]")


@contextmanager
def open_text(path: Path, options: TableOptions) -> Iterator[TextIO]:
    """The file's text, without a byte order mark, and with every line ending as a line feed."""
    encoding = _checked(options.encoding) if options.encoding else _detect(path, options)
    try:
        with path.open(encoding=encoding, errors="regrade-cut-off") as file:
            if file.read(1) != "\ufeff":
                file.seek(0)
            yield file
    except UnicodeError as error:
        raise RegradeError(
            f"{path}: some of it is not {encoding} text. "
            "Save it as UTF-8, or name its encoding with --encoding."
        ) from error


def _checked(name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, ValueError) as error:
        raise RegradeError(
            f"--encoding {name!r} is unknown. Use a name such as utf-8, cp1252 or gb18030."
        ) from error
    return name


def _detect(path: Path, options: TableOptions) -> str:
    with path.open("rb") as file:
        chunk = file.read(_CHUNK)
        for mark, encoding in _MARKS:
            if chunk.startswith(mark):
                return encoding
        if chunk.count(b"\0", 0, 4096) > 3:
            return _unmarked_utf16(path, chunk[:4096])
        decoder, lines = codecs.getincrementaldecoder("utf-8")(), 1
        while chunk:
            try:
                decoder.decode(chunk)
            except UnicodeDecodeError as error:
                line = lines + chunk.count(b"\n", 0, error.start)
                return _legacy_encoding(f"{path}, line {line}", chunk + file.readline(), options)
            lines += chunk.count(b"\n")
            chunk = file.read(_CHUNK)
    return "utf-8"


def _unmarked_utf16(path: Path, head: bytes) -> str:
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 16 and min(even, odd) < max(even, odd) / 8:
        return "utf-16-be" if even > odd else "utf-16-le"
    raise NotUnderstood(
        f"{path}: not a text file or a table. Use JSONL, JSON, CSV, TSV, xlsx or Parquet."
    )


def _legacy_encoding(where: str, sample: bytes, options: TableOptions) -> str:
    """Western text has lone bytes above 127, and Chinese text has them in pairs."""
    as_utf8 = sample.decode("utf-8", "replace")
    broken = as_utf8.count("\ufffd")
    if len(as_utf8) - len(as_utf8.encode("ascii", "ignore")) - broken > 2 * broken:
        raise RegradeError(
            f"{where}: a UTF-8 file has bytes of another encoding here. Mend the line, "
            "or name one encoding with --encoding."
        )
    runs = [len(run) for run in _HIGH_RUN.findall(_GB_FOUR_BYTES.sub(b"\xff\xff", sample))]
    if sum(length for length in runs if length > 1) > 0.6 * sum(runs):
        if _is_common_chinese(sample):
            return "gb18030"
        if max(runs) > 4:
            return _guess(where, sample, options)
    return "mac_roman" if _MAC_APOSTROPHE.search(sample) else "cp1252"


def _is_common_chinese(sample: bytes) -> bool:
    """Most pairs of bytes decode as GB18030, but other encodings give rare characters."""
    try:
        text = codecs.getincrementaldecoder("gb18030")().decode(sample)
    except UnicodeDecodeError:
        return False
    ideographs = "".join(re.findall("[\u3400-\u9fff]", text))
    return len(ideographs.encode("gb2312", "ignore")) >= 2 * 0.8 * len(ideographs)


def _guess(where: str, sample: bytes, options: TableOptions) -> str:
    from charset_normalizer import from_bytes

    best = from_bytes(sample).best()
    if best is None:
        raise RegradeError(f"{where}: the encoding cannot be told. Name it with --encoding.")
    options.warn(f"{where}: not UTF-8; read as {best.encoding}. If that is wrong, use --encoding.")
    return str(best.encoding)


def _at_the_end(error: UnicodeError) -> tuple[str, int]:
    """Half a character ends a cut-off file; the row's reader reports that better."""
    if isinstance(error, UnicodeDecodeError) and error.reason.startswith(
        ("unexpected end", "truncated", "incomplete")
    ):
        return "\ufffd", error.end
    raise error


codecs.register_error("regrade-cut-off", _at_the_end)

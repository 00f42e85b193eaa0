"""A question's kind and its accepted answers, from a key as a file writes it."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from core.errors import RegradeError
from core.records import LETTERS, Kind
from core.scoring.answers import parse_keys
from core.tables.cells import as_list
from core.tables.rows import as_id, as_text

KeyBase = Literal["0", "1", "text"]
"""What a number is, as a choice's key: a position counted from 0 or from 1, or an option's text."""

KINDS: dict[str, Kind] = {
    **dict.fromkeys(("choice", "multiplechoice", "multichoice", "mcq", "mc"), "choice"),
    **dict.fromkeys(("yesno", "boolean", "bool", "binary", "truefalse"), "yes_no"),
    **dict.fromkeys(("number", "numeric", "integer", "float"), "number"),
    **dict.fromkeys(("text", "open", "freeform", "string"), "text"),
}
YES_NO = frozenset(("yes", "no", "true", "false", "是", "否", "对", "错"))
_NUMBER = re.compile(r"[-+−]?[$€£]?(?:\d[\d,]*(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,3}|/\d+|%)?")
_DECIMAL_COMMA = re.compile(r"-?(?:0,\d+|\d+,(?:\d\d?|\d{4,}))")
_POSITION = re.compile(r"[0-9]{1,2}")
_ENOUGH_KEYS = 2000


def key_texts(value: Any, options: Sequence[str] = ()) -> list[str]:
    """One text for each accepted answer that a cell lists."""
    if isinstance(value, str):
        text = value.strip()
        if not text.startswith(("['", '["')) or text in options:
            return [text] if text else []
    members = as_list(value)
    texts = [as_text(member).strip() for member in ([value] if members is None else members)]
    return [text for text in texts if text]


def infer_kind(keys: Sequence[str], options: Sequence[str]) -> Kind:
    if options:
        return "choice"
    parts = [part.strip() for key in keys for part in key.split("|")]
    if not parts:
        return "text"
    if all(part.lower().rstrip(".") in YES_NO for part in parts):
        return "yes_no"
    if all(len(part) == 1 and part in "ABCDEFGHIJ" for part in parts):
        return "choice"
    return "number" if all(map(_NUMBER.fullmatch, parts)) else "text"


def accepted_keys(texts: Sequence[str], kind: Kind, options: Sequence[str]) -> tuple[str, ...]:
    """A key that can't be read stays as it is, for the gates to flag."""
    if len(texts) == 1:
        if kind == "choice" and len(texts[0]) == 1 and texts[0] in LETTERS[: len(options)]:
            return (texts[0],)
        if kind == "number" and _DECIMAL_COMMA.fullmatch(texts[0]):
            texts = [texts[0].replace(",", ".")]
        return parse_keys(texts[0], kind, options) or (texts[0],)
    keys = [key for text in texts for key in parse_keys(text, kind, options) or (text,)]
    return tuple(dict.fromkeys(keys))


def position_of(text: str) -> int | None:
    return int(number) if _POSITION.fullmatch(number := as_id(text)) else None


def as_letter(text: str, base: KeyBase, options: Sequence[str]) -> str:
    """A position as its option's letter; anything else unchanged."""
    if base == "text" or (position := position_of(text)) is None:
        return text
    index = position - int(base)
    return LETTERS[index] if 0 <= index < len(options) else text


def find_key_base(rows: Iterable[tuple[list[str], Sequence[str]]], where: str) -> KeyBase:
    """What number keys mean in a file, from each row's keys and options."""
    keyed = positions = texts = zeros = tops = 0
    for keys, options in rows:
        for key in keys if options else ():
            keyed += 1
            if (position := position_of(key)) is not None and position <= len(options):
                positions += 1
                texts += key in options or str(position) in options
                zeros += position == 0
                tops += position == len(options)
        if keyed >= _ENOUGH_KEYS and (zeros or tops):
            break
    if positions <= keyed / 2 or texts >= 0.9 * positions:
        return "text"
    if zeros > 10 * tops:
        return "0"
    if tops > 10 * zeros:
        return "1"
    raise RegradeError(
        f"{where}: the keys are numbers, and the file does not show whether they count the "
        "options from 0 or from 1. Pass --key-base 0 or --key-base 1; "
        "or --key-base text if each is an option's text. Or write the keys as letters."
    )

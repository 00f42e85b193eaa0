"""Lists and options, in the forms that tables and prompts give them."""

import ast
import contextlib
import json
import re
import warnings
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from core.records import LETTERS
from core.tables.rows import as_text

_QUOTED = re.compile(r"""\s*('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")\s*,?""", re.DOTALL)
_MARK = r"[(（]?([A-Za-z])(?:[.:]\s|[)）．、：]|\.(?![A-Za-z]\.))\s*"
_MARKED = re.compile(_MARK)
_OPTION_LINE = re.compile(rf"^[ \t]*{_MARK}", re.MULTILINE)
_OPTIONS_HEADING = re.compile(r"\s*(?:options|choices|选项)\s*[:：]?\s*\Z", re.IGNORECASE)
_UNREADABLE = (ValueError, SyntaxError, RecursionError, MemoryError, TypeError)


def as_list(value: Any) -> list[Any] | None:
    """A list, or one written as text by JSON, Python or NumPy; None for anything else."""
    if isinstance(value, list | tuple):
        return list(value)
    if not isinstance(value, str) or (text := value.strip())[:1] + text[-1:] not in ("[]", "()"):
        return None
    inner, position, members = text[1:-1], 0, []
    with contextlib.suppress(*_UNREADABLE):
        if inner.lstrip()[:1] != "'":
            with contextlib.suppress(ValueError):
                return list(json.loads(text, strict=False, parse_float=str, parse_int=str))
        # NumPy leaves out the commas, and Python would join the strings that then touch.
        while match := _QUOTED.match(inner, position):
            members.append(_literal(match[1]) if "\\" in match[1] else match[1][1:-1])
            position = match.end()
        if not inner[position:].strip():
            return members
        if isinstance(parsed := _literal(text), list | tuple):
            return ["None" if member is None else member for member in parsed]
    return None


def as_object(value: Any) -> dict[str, Any] | None:
    """An object, or one written as text by JSON or Python; None for anything else."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        for parse in (_literal, json.loads):
            with contextlib.suppress(*_UNREADABLE):
                return parsed if isinstance(parsed := parse(value.strip()), dict) else None
    return value if isinstance(value, dict) else None


def _literal(text: str) -> Any:
    with warnings.catch_warnings(action="ignore"):
        value = ast.literal_eval(text)
    json.dumps(value, ensure_ascii=False).encode()  # Refuses sets, bytes and half characters.
    return value


def options_in_cell(value: Any) -> tuple[str, ...] | None:
    """Option texts from a list, an object by letter, or lines or `a|b|c`; None if unreadable."""
    if type(value) is list and all(type(member) is str for member in value):
        return without_letters(list(map(str.strip, value)))
    if (named := as_object(value)) is not None:
        value = named
        texts = value.get("text")
        by_letter = all(len(str(name)) == 1 for name in value)
        names = sorted(value, key=str) if by_letter else list(value)
        value = texts if isinstance(texts, list) else [value[name] for name in names]
        while value and value[-1] is None:
            value = value[:-1]
    members = as_list(value)
    if members is None:
        if not (text := as_text(value).strip()):
            return ()
        separator = next((mark for mark in ("\n", "|", ";") if mark in text), None)
        if separator is None or text.startswith("["):
            return None
        members = text.split(separator)
    texts = [_option_text(member).strip() for member in members]
    return without_letters(texts)


def _option_text(member: Any) -> str:
    return as_text(member.get("text", member) if isinstance(member, dict) else member)


def options_in_columns(values: Sequence[Any]) -> tuple[str, ...]:
    """Blank cells at the end are options that this question lacks; one before others is a fault."""
    texts = [as_text(value).strip() for value in values]
    while texts and not texts[-1]:
        texts.pop()
    return without_letters(texts)


def without_letters(texts: Sequence[str]) -> tuple[str, ...]:
    """Drop `A. `, `(B) ` and the like, if every option starts with its own letter."""
    if not texts or not _MARKED.match(texts[0]):
        return tuple(texts)
    bare = []
    for letter, text in zip(LETTERS, texts, strict=False):
        if not (match := _MARKED.match(text)) or match[1].upper() != letter:
            return tuple(texts)
        bare.append(text[match.end() :])
    return tuple(bare) if len(bare) == len(texts) > 1 else tuple(texts)


def split_prompt(prompt: str) -> tuple[str, tuple[str, ...]]:
    """The text before the last run of lines `A. …`, `B. …`, and those options."""
    run: list[re.Match[str]] = []
    for match in _OPTION_LINE.finditer(prompt):
        if match[1] == "A":
            run = [match]
        elif run and match[1] == LETTERS[len(run) : len(run) + 1]:
            run.append(match)
    if len(run) < 2:
        return prompt, ()
    options = [prompt[this.end() : after.start()] for this, after in pairwise(run)]
    options.append(prompt[run[-1].end() :].partition("\n")[0])
    question = _OPTIONS_HEADING.sub("", prompt[: run[0].start()].rstrip())
    return question.strip(), tuple(option.strip() for option in options)

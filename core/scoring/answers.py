"""A model's text -> an answer -> an outcome. Reading never guesses: see docs/answers.md."""

import json
import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple, Protocol

from core.records import LETTERS, Attempt, Item, Kind, Outcome
from core.scoring.choices import Choices
from core.scoring.declarations import (
    declarations,
    is_json,
    json_abstention,
    json_field,
    run_on,
    visible,
)
from core.scoring.numbers import Numbers, bare_quantity, same_number
from core.scoring.quantities import decimal_text
from core.scoring.text import REVISION, Found, cannot_tell, clean
from core.scoring.yes_no import WORDS, YesNo

_WINDOW = 6000
"""Of a longer response, this many characters are read at each end."""

_SHORT = re.compile(
    r"\s*+(?i:(?:final )?answer:|the (?:correct )?answer is:?|答案[:：是])?+\s*+[(*]{0,3}"
    r"(?P<answer>[A-Z]|[Yy]es|[Nn]o|-?[0-9]{1,30}(?:\.[0-9]{1,30})?)[)*]{0,3}[.。]?\s*+"
)
_LABELLED = re.compile(r"\s*+(\(?([A-Z])[.):] ++([^\n]{1,300}?))\.?\s*+")
_KEY_SEPARATOR = re.compile(r"\s*[|,;/、，]\s*|\s+(?:or\s+|and\s+)?")
_FORMULA = re.compile(r"[√π½¼¾⅓⅔]|sqrt|根号|\\(?:pi|[dtc]?frac)")
_PUNCTUATION = re.compile(r"(?<!\d)[.,:/]|[.,:/](?!\d)|-(?!\d)|[!?;\"'`*()\[\]。、“”‘’]")


class Reading(NamedTuple):
    """What a response answers. No answer and no abstention means that it is invalid."""

    answer: str | None
    span: tuple[int, int] | None = None
    """Where in the response the answer or the abstention stands."""
    abstained: bool = False


class _Rules(Protocol):
    def declared(self, start: int, end: int) -> Found | None: ...

    def undeclared(self) -> Found | None: ...


class _FreeText:
    def __init__(self, text: str) -> None:
        self.text = text

    def declared(self, start: int, end: int) -> Found | None:
        part = self.text[start:end]
        if not (words := part.strip()) or (len(words) < 120 and cannot_tell(words.lower())):
            return None
        start += part.index(words)
        return Found(words, start, start + len(words))

    def undeclared(self) -> Found | None:
        return self.declared(0, len(self.text))


def read_answer(response: str, kind: Kind, options: Sequence[str] = ()) -> Reading:
    """The answer that `response` gives: a letter, `yes` or `no`, a decimal number, or text."""
    if reading := _read_short(response, kind, options):
        return reading
    start, end = visible(response)
    if end - start <= 2 * _WINDOW:
        return _shifted(_read(response[start:end], kind, options), start)
    # The middle is unread, so only a declaration near the end or an opening answer can count.
    tail = end - _WINDOW
    reading = _read(response[tail:end], kind, options, prose=False)
    if reading.span:
        return _shifted(reading, tail)
    first_line = response[start : start + _WINDOW].partition("\n")[0]
    return _shifted(_read_short(first_line, kind, options) or Reading(None), start)


def parse_keys(text: str, kind: Kind, options: Sequence[str] = ()) -> tuple[str, ...]:
    """The accepted answers that a key such as `B`, `b|c` or an option's text names; else empty."""
    text = text.strip()
    if kind == "choice":
        if whole := _choice_keys(text, options):
            return whole
        for parts in (text.split("|"), _KEY_SEPARATOR.split(text.strip("[]"))):
            keys = [_choice_keys(part.strip(), options) for part in parts]
            if all(keys):
                return tuple(sorted({key for found in keys for key in found}))
        return ()
    values = [_key(part.strip(), kind) for part in text.split("|")]
    return tuple(dict.fromkeys(filter(None, values))) if all(values) else ()


def is_correct(answer: str | None, keys: Sequence[str], kind: Kind) -> bool:
    if answer is None:
        return False
    if answer in keys:
        return True
    if kind == "number":
        return any(same_number(answer, key) for key in keys)
    return kind == "text" and any(_same_text(answer, key) for key in keys)


def score_response(item: Item, run: str, response: str | None, /, **fields: Any) -> Attempt:
    """Read and score a response; None is a failed call. `fields` are further `Attempt` fields."""
    reading = read_answer(response or "", item.kind, item.options)
    keys = fields.pop("keys", item.accepted)
    outcome: Outcome
    if not keys:
        outcome = "unscored"
    elif response is None:
        outcome = "failed"
    elif reading.answer is None:
        outcome = "abstained" if reading.abstained else "invalid"
    else:
        outcome = "correct" if is_correct(reading.answer, keys, item.kind) else "wrong"
    findings = (*item.findings, *fields.get("findings", ()))
    scored = {
        "run": run,
        "item": fields.get("item") or item.uid,
        "outcome": outcome,
        "response": response or "",
        "span": reading.span,
        "answer": reading.answer,
        "keys": keys,
        "flagged": any(finding.status == "failed" for finding in findings),
    }
    return Attempt(**(scored | fields))


def _read_short(response: str, kind: Kind, options: Sequence[str]) -> Reading | None:
    """The common replies that are nothing but an answer."""
    if match := _SHORT.fullmatch(response):
        word, span = match["answer"], match.span("answer")
        if kind == "choice" and len(word) == 1 and word in _letters(options):
            return Reading(word, span)
        if kind == "yes_no" and word.lower() in WORDS:
            return Reading(WORDS[word.lower()], span)
        if kind == "number" and word[-1].isdigit():
            return Reading(decimal_text(Decimal(word)), span)
    elif kind == "choice" and (match := _LABELLED.fullmatch(response)):
        index = LETTERS.index(match[2])
        if index < len(options) and options[index].rstrip(".") == match[3]:
            return Reading(match[2], match.span(1))
    return None


def _read(text: str, kind: Kind, options: Sequence[str], *, prose: bool = True) -> Reading:
    if kind == "choice" and (letters := _options_reading(text.strip(), options)):
        start = len(text) - len(text.lstrip())
        return Reading(letters[0], (start, len(text.rstrip())))
    if stop := run_on(text):
        own = text[:stop]
        first = _read_short(own, kind, options) or _read(own, kind, options, prose=False)
        if first.answer:
            return first
    if "{" in text:
        if span := json_abstention(text):
            return Reading(None, span, abstained=True)
        field = json_field(text)
        if field and not declarations(clean(text[field.end :].partition("}")[2]).lower()):
            return _shifted(_read_field(text[field.start : field.end], kind, options), field.start)
        if not field and is_json(text) and kind != "text":
            return Reading(None)
    reading = _read_cleaned(clean(text), kind, options, prose)
    if kind == "text" and reading.answer and reading.span:
        return reading._replace(answer=text[slice(*reading.span)])
    return reading


def _read_field(value: str, kind: Kind, options: Sequence[str]) -> Reading:
    """Read a JSON field's value. If it has escapes, the span is all of it."""
    try:
        decoded = json.loads(f'"{value}"') if re.search(r'\\["u\\]', value) else value
    except ValueError:
        decoded = value
    reading = read_answer(decoded, kind, options)
    return reading._replace(span=(0, len(value))) if reading.span and decoded != value else reading


def _read_cleaned(text: str, kind: Kind, options: Sequence[str], prose: bool) -> Reading:
    lower = text.lower()
    rules = _rules(text, kind, options)
    for start, end, firm in declarations(lower):
        if kind == "text" and not firm and "answer" not in lower[max(0, start - 20) : start]:
            continue
        if found := rules.declared(start, end):
            if not found.value:
                return _no_answer(lower)
            return _revised(text, found, kind, options) or Reading(found.value, found[1:])
        if firm and (doubt := cannot_tell(lower[start:end])):
            return Reading(None, (start + doubt.start, start + doubt.end), abstained=True)
    if prose and (found := rules.undeclared()) and found.value:
        return Reading(found.value, found[1:])
    return _no_answer(lower)


def _revised(text: str, found: Found, kind: Kind, options: Sequence[str]) -> Reading | None:
    """The answer that replaces a declared one after a "wait" or an "actually"."""
    revisions = list(REVISION.finditer(text.lower(), found.end))
    if not revisions or kind == "text":
        return None
    start = revisions[-1].end()
    later = _rules(text[start:], kind, options).undeclared()
    if not later or later.value in (None, found.value):
        return None
    return Reading(later.value, (start + later.start, start + later.end))


def _rules(text: str, kind: Kind, options: Sequence[str]) -> _Rules:
    if kind == "choice":
        return Choices(text, options)
    if kind == "yes_no":
        return YesNo(text)
    return Numbers(text) if kind == "number" else _FreeText(text)


def _no_answer(lower: str) -> Reading:
    doubt = cannot_tell(lower)
    return Reading(None, doubt[1:], abstained=True) if doubt else Reading(None)


def _shifted(reading: Reading, offset: int) -> Reading:
    """A reading of part of a response, as a reading of the whole."""
    if not reading.span:
        return reading
    start, end = reading.span[0] + offset, reading.span[1] + offset
    return reading._replace(span=(start, end))


def _letters(options: Sequence[str]) -> str:
    return LETTERS[: len(options)] if options else LETTERS


def _options_reading(text: str, options: Sequence[str]) -> tuple[str, ...]:
    """The options whose whole text is `text`; exactly if any is, else but for case and a stop."""
    if not text or (len(text) == 1 and text in _letters(options)):
        return ()
    pairs = list(zip(LETTERS, options, strict=False))
    if exact := tuple(letter for letter, option in pairs if option.strip() == text):
        return exact
    loose = text.casefold().rstrip(".。")
    return tuple(
        a for a, option in pairs if loose and option.strip().casefold().rstrip(".。") == loose
    )


def _choice_keys(text: str, options: Sequence[str]) -> tuple[str, ...]:
    letters = _letters(options)
    if len(text) == 1 and text in letters:
        return (text,)
    if by_text := _options_reading(text, options):
        return by_text
    text = clean(text).strip()
    match = re.fullmatch(r"(?i:option )?[(\['\"]?([A-Za-z])(?:[.:)\]'\"]{1,2}\s*(.*))?", text, re.S)
    if not match or (letter := match[1].upper()) not in letters:
        return ()
    rest = match[2]
    if rest and (not options or _plain(rest) != _plain(clean(options[letters.index(letter)]))):
        return ()
    return (letter,)


def _key(text: str, kind: Kind) -> str | None:
    if kind == "text":
        return text
    if kind == "yes_no":
        word = clean(text).lower().strip(" .。!")
        return WORDS.get(word) or {"1": "yes", "0": "no", "1.0": "yes", "0.0": "no"}.get(word)
    return read_answer(text, kind).answer


def _same_text(answer: str, key: str) -> bool:
    """A key such as 2√5 makes a text question, but has a value however it is spelt."""
    if _plain(answer) == _plain(key):
        return True
    if not _FORMULA.search(key):
        return False
    given, wanted = _value(answer.rpartition("=")[2]), _value(key)
    return given is not None and wanted is not None and same_number(given, wanted)


def _value(text: str) -> str | None:
    """Of a number with nothing after it: what looks like a unit may be a variable, as in 2πr."""
    value, unit = bare_quantity(clean(text).lower().strip(" .。")) or (None, "")
    return None if unit else value


def _plain(text: str) -> str:
    """Text as it is compared: without case, punctuation or a leading article."""
    words = _PUNCTUATION.sub(" ", unicodedata.normalize("NFKC", text).casefold()).split()
    return (
        " ".join(words[1:] if len(words) > 1 and words[0] in ("a", "an", "the") else words) or text
    )

"""Free text with no model: the key's words in the reply."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from core.records import Item
from core.scoring.quantities import NUMBER_WORDS
from core.scoring.reading import read_answer
from core.scoring.scorers.base import Scored
from core.scoring.text import Found, cannot_tell, clause_before, clean, sentence_end
from core.scoring.words import plain

_TOKEN = re.compile(
    r"[\u3040-\u9fff]|(?:(?<![\w)])-)?\d+(?:[.,:]\d+)*(?:(?:st|nd|rd|th)\b|[a-z]*)"
    r"|[^\W\d_\u3040-\u9fff][^\W_\u3040-\u9fff]*(?:\+\+|#)?"
)
_SMALL = (
    "a an the of in on at to by for from and or with as is are was were be it its s that his her"
)
_FUNCTION_WORDS = frozenset(_SMALL.split())
_SPEECH = re.compile(
    r"\b(?:is|are|was|were|has|have|had|it|he|she|they|i|not|by|did|does|will|can)\b|[是为在了]"
)
_RANKS = "first second third fourth fifth sixth seventh eighth ninth tenth"
_NUMBERS = NUMBER_WORDS | {word: number for number, word in enumerate(_RANKS.split(), 1)}
_DENIED = re.compile(
    r"(?:\b(?:not(?! only)|never|neither|nor|no|unlike|rather than|instead of|other than)|n't)"
    r"(?: +(?!but\b|until\b)[\w'\"]+){0,3}[ \"']*$|(?:不是|并非|而非|不在).{0,3}$"
)
_DENIED_AFTER = re.compile(
    r"[\"')]? *(?:(?:is|was|are|were)(?: not|n't| wrong| incorrect)\b|\?|不是)"
)
_RIVAL = re.compile(r"[\"']?,? or\b|或")
_RIVAL_BEFORE = re.compile(r"(?:\b(?:or|either) +(?:the |an? )?|或者?)[\"']?$")
_SLASH = re.compile(r"(?<!\b\w)/(?!\w\b)|(?<=\d\d\d)/|/(?=\d{3})")
_ONE_NAME = re.compile(r"[A-Z/]+|\w{1,3}/\w{1,3}|[\d/]{3,10}(?<!\d{4}/\d{4})|.*(?://|^/).*")
_MOST_NAME_WORDS = 4


class _Match(NamedTuple):
    share: float
    """Of the key's words, those that the reply has."""
    right: bool
    span: tuple[int, int] | None = None
    doubt: str = ""


class Exact:
    """The answer is a key, but for case, punctuation and a leading article."""

    name = "exact"

    def score(self, item: Item, keys: Sequence[str], response: str, truncated: bool) -> Scored:
        reading = read_answer(response, "text", question=item.question)
        right = bool(reading.answer and self.rescore(reading.answer, keys))
        return Scored.of(reading, right, firm=right)

    def rescore(self, answer: str, keys: Sequence[str]) -> bool | None:
        return plain(answer) in map(plain, keys)


class FreeText:
    """A word or a name must be a key. A sentence must hold a key's words, and not deny them."""

    name = "text"

    def score(self, item: Item, keys: Sequence[str], response: str, truncated: bool) -> Scored:
        reading = read_answer(response, "text", question=item.question)
        if reading.answer is None or reading.span is None:
            return Scored.of(reading, False, firm=False)
        if _is_a_key(reading.answer, keys):
            return Scored.of(reading, True, firm=True)
        match = _best(reading.answer, keys, item.question)
        if not match.right and not reading.declared:
            opening = clean(reading.answer[:400]).lower()
            if doubt := cannot_tell(opening[: sentence_end(opening, 0)]):
                span = reading.span[0] + doubt.start, reading.span[0] + doubt.end
                return Scored("abstained", None, span, doubt=match.doubt)
        if match.span and response.startswith(reading.answer, start := reading.span[0]):
            reading = reading._replace(span=(start + match.span[0], start + match.span[1]))
        return Scored.of(reading, match.right, firm=False, doubt=match.doubt)

    def rescore(self, answer: str, keys: Sequence[str]) -> bool | None:
        if _is_a_key(answer, keys):
            return True
        match = _best(answer, keys, "")
        return None if match.doubt else match.right


def _is_a_key(answer: str, keys: Sequence[str]) -> bool:
    if len(answer) > 2 * max(map(len, keys), default=0) + 20:
        return False
    return plain(answer) in (plain(form) for key in keys for form in (key, *_forms(key)))


@lru_cache(maxsize=4096)
def _forms(key: str) -> tuple[str, ...]:
    """A slash separates accepted answers, except in the likes of AC/DC, km/h and 9/11."""
    if "/" not in key or _ONE_NAME.fullmatch(key):
        return (key,)
    return tuple(part for part in _SLASH.split(key) if part.strip())


def _best(answer: str, keys: Sequence[str], question: str) -> _Match:
    lower = clean(answer).lower()
    words: dict[str, list[Found]] = {}
    for word in _words(lower):
        words.setdefault(word.value or "", []).append(word)
    asked = {word.value for word in _words(clean(question).lower())}
    matches = [_match(lower, words, form, asked) for key in keys for form in _forms(key)]
    best = max(matches, key=lambda m: (m.right, m.right and not m.doubt, m.share), default=None)
    if best is None:
        return _Match(0, False)
    if _is_a_name(answer):
        return _Match(best.share, False, None, "The answer is close to a key." * bool(best.share))
    return best


def _is_a_name(answer: str) -> bool:
    words = answer.split()
    if len(answer) > 80 or _SPEECH.search(answer):
        return False
    if len(words) == 1:
        return len(answer) < 12 or answer.isascii()
    capitals = all(word[0].isupper() or word in _FUNCTION_WORDS for word in words)
    return not any(map(str.isdigit, answer)) and (capitals or len(words) <= _MOST_NAME_WORDS - 1)


def _match(lower: str, words: dict[str, list[Found]], key: str, asked: set[str | None]) -> _Match:
    own = [word.value or "" for word in _words(clean(key).lower())]
    wanted = list(dict.fromkeys([word for word in own if word not in _FUNCTION_WORDS] or own))
    telling = [word for word in wanted if word not in asked] or wanted
    present = [word for word in telling if word in words]
    if not present:
        return _Match(0, False)
    share = len(present) / len(telling)
    span = _tightest([words[word] for word in wanted if word in words], lower)
    if span is None:
        return _Match(share, False, None, "The reply has the key's words, but denies them.")
    whole = share == 1 and span[1] - span[0] <= 2 * len(key) + 12
    if not whole:
        figures = all(word in words for word in telling if word[-1].isdigit())
        right = share >= 0.5 and figures
        return _Match(share, right, span, "The reply has only some of the key's words together.")
    if _RIVAL.match(lower, span[1]) or _RIVAL_BEFORE.search(lower[max(0, span[0] - 16) : span[0]]):
        return _Match(1, True, span, "The reply offers the key beside another answer.")
    if asked.issuperset(wanted):
        return _Match(1, True, span, "The key's words are in the question too.")
    return _Match(1, True, span)


def _tightest(places: list[list[Found]], lower: str) -> tuple[int, int] | None:
    """The shortest stretch that holds each word and is not denied."""
    spans = []
    for anchor in min(places, key=len)[:20]:
        nearest = [min(others, key=lambda f: abs(f.start - anchor.start)) for others in places]
        start, end = min(f.start for f in nearest), max(f.end for f in nearest)
        if not _DENIED.search(clause_before(lower, start)) and not _DENIED_AFTER.match(lower, end):
            spans.append((start, end))
    return min(spans, key=lambda span: span[1] - span[0], default=None)


def _words(lower: str) -> Iterator[Found]:
    for match in _TOKEN.finditer(lower):
        yield Found(_stem(match[0]), *match.span())


@lru_cache(maxsize=65536)
def _stem(word: str) -> str:
    """Without accents or a plural's ending; a number in digits."""
    if word in _NUMBERS:
        return str(_NUMBERS[word])
    if word[0].isdigit():
        return re.sub(r",|(?:st|nd|rd|th)$", "", word)
    if not word.isascii():
        word = "".join(
            c for c in unicodedata.normalize("NFKD", word) if not unicodedata.combining(c)
        )
    if len(word) > 3 and word not in _FUNCTION_WORDS:
        word = re.sub(r"(?:(?<=[sxz])es|(?<=[cs]h)es|(?<!s)s)$", "", re.sub(r"ies$", "y", word))
    return word

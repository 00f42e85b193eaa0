"""Reading which option a response chooses."""

import re
from collections.abc import Sequence
from functools import cache, cached_property, partial
from itertools import pairwise

from core.records import LETTERS
from core.scoring.amounts import Quantity, same_number
from core.scoring.numbers import Numbers
from core.scoring.option_names import ENDS, LETTER, NAMED, SENTENCE_START, STANDS_ALONE, Names
from core.scoring.text import (
    MOST_MENTIONS,
    REVISION,
    UNDECIDED,
    Found,
    are_alternatives,
    between,
    cannot_tell,
    clause_before,
    only,
    stance,
)

_FILLER = re.compile(
    r"""(?:[\s:(\[{"'<>-]|(?:option|choice|letter|clearly|definitely|probably|likely|most"""
    r"|therefore|obviously|actually|indeed|thus|still|then|simply|certainly)\b,?|选项|是|为){0,40}+"
)
_ARTICLE = re.compile(r"(?:(?:an?|the) )?")
_ASSERTED = re.compile(
    r"(?:\b(?:it|that|this)(?: is|'s| must be| has to be| should be)|\b(?:leaves|leaving|matches"
    r"|corresponds? to|corresponding to|which is|i think|i believe|guess is|guess)"
    r"|应该是|认为是|应为|而是|就是|对应)"
    r"\s{0,3}(?:\w+ly\s|us with\s|only\s)?(?:option|choice|选项)?[\s(\[\"']{0,5}$"
)
_CONCLUDED = re.compile(r"(?:\b(?:so|therefore|thus|hence|actually)|所以|因此|故)[\s,:(]{0,5}$")
_PREDICATE = re.compile(r"(?:^|\(|\bis|\bbe|是|为)\s{0,4}$")
_LINE_START = re.compile(r"(?:^|\n)[ (\[•-]{0,8}$")
_LAST = re.compile(r"[\s)\].。!]{0,40}$")
_NEW_CLAUSE = re.compile(r"\)?, ?\(?[a-z]\)?(?:选?项| (?!and\b|or\b)[a-z]{2})")
_ANOTHER_LETTER = re.compile(r"\s{0,3}[,/]\s{0,3}[a-z]\b(?! \w)")
_NEXT_LINE = re.compile(r"[^\n]*\n[ (\[•-]{0,8}")
_RUN_TOGETHER = re.compile(r"(?<![A-Za-z∠△])[A-Z]{2,26}(?![A-Za-z])")
_LETTER_LIST = re.compile(r"[a-z]\b(?:(?:[\s,;&()'\"]|and\b)++[a-z]\b)*+(?=[ .)\]'\"]*(?:$|\n\n))")


class Choices:
    """The choice that a cleaned response makes."""

    def __init__(self, text: str, options: Sequence[str]) -> None:
        self.names = Names(text, options)
        self.text, self.lower = self.names.text, self.names.lower
        self.mentions = self.names.mentions
        self._stance = cache(partial(stance, self.lower))

    def declared(self, start: int, end: int) -> Found | None:
        """The option that the text from `start` to `end` gives as the answer."""
        head = _skip(_FILLER, self.lower, start, end)
        inside = between(self.mentions, start, end)
        if inside and inside[0].start <= _skip(_ARTICLE, self.lower, head, end):
            first = inside[0]
            following = between(self.mentions, first.end, first.end + 30)
            if first.value is None or (following and self._rivals(first, following[0])):
                return UNDECIDED
            return None if self._stance(first) == "rejected" else first
        if (letter := LETTER.match(self.text, head, end)) and ENDS.match(self.text, letter.end()):
            value = letter[0].upper()
            if value not in self.names.letters or _ANOTHER_LETTER.match(self.lower, letter.end()):
                return UNDECIDED
            return Found(value, *letter.span())
        named = only([found for found in inside if self._counts(found)])
        return named or (self._option_worth(self._numbers.declared(start, end)))

    def undeclared(self, unfinished: bool) -> Found | None:
        """The option that a response without a declaration settles on."""
        if len(self.mentions) > MOST_MENTIONS:
            return None
        listed = self._listed()
        paired = {f for pair in pairwise(self.mentions) if self._rivals(*pair) for f in pair}
        live = [found for found in self.mentions if self._stance(found) != "rejected"]
        if live and self._opens(live[0]) and live[0] not in listed | paired:
            if not (revised := REVISION.search(self.lower, live[0].end)):
                return next((f for f in live[1:] if self._overrules(f, live[0])), live[0])
            live = [found for found in live if found.start > revised.start()] or live[:1]
        if unfinished and REVISION.search(self.lower):
            return None
        if chosen := [found for found in live if self._is_chosen(found, listed)]:
            praised = {found.value for found in chosen if self._stance(found) == "chosen"}
            return UNDECIDED if chosen[-1] in paired or len(praised) > 1 else chosen[-1]
        if unfinished or cannot_tell(self.names.without_texts()):
            return None
        rest = [found for found in live if found not in listed and self._counts(found)]
        if paired.intersection(rest):
            return UNDECIDED
        if rest or listed:
            return only(rest)
        return self._option_worth(self._numbers.undeclared(unfinished))

    @cached_property
    def _numbers(self) -> Numbers:
        return Numbers(self.text if self.names.values else "")

    def _option_worth(self, number: Found | None) -> Found | None:
        """The option that has a number's value; never the nearest one."""
        if not number or not number.value:
            return number
        given = Quantity.written(number.value, self.lower[number.start : number.end])
        values = self.names.values
        equal = (letter for letter, option in values.items() if option.value == given.value)
        rounded = (letter for letter, option in values.items() if same_number(given, option))
        letter = next(equal, None) or next(rounded, None)
        return number._replace(value=letter) if letter else UNDECIDED

    def _rivals(self, first: Found, second: Found) -> bool:
        return (
            self.names.is_lettered(first) == self.names.is_lettered(second)
            and are_alternatives(self.lower, first, second)
            and self._stance(second) != "rejected"
            and not _NEW_CLAUSE.match(self.lower, first.end)
        )

    def _overrules(self, later: Found, opening: Found) -> bool:
        named = self.names.is_lettered(later) and later.value != opening.value
        return named and self._stance(later) == "chosen"

    def _listed(self) -> set[Found]:
        """Letters that head a list's entries, as when the options are echoed or gone through."""
        heads = [
            found
            for found in self.mentions
            if self.names.is_lettered(found)
            and (
                found.end > found.start + 1
                or (
                    _LINE_START.search(self.lower, max(0, found.start - 10), found.start)
                    and ENDS.match(self.text, found.end)
                )
            )
        ]
        listed: set[Found] = set()
        for first, second in pairwise(heads):
            letter, following = self.lower[first.start], self.lower[second.start]
            if ord(following) == ord(letter) + 1 and (letter == "a" or first in listed):
                listed |= {first, second}
        return listed

    def _opens(self, found: Found) -> bool:
        """Whether the response begins with this option and nothing else in its clause."""
        labelled = self.names.is_lettered(found) and self.text.startswith(
            (".", ")", ":"), found.start + 1
        )
        return found.start <= _skip(_FILLER, self.lower, 0, found.start) and (
            labelled or bool(STANDS_ALONE.match(self.lower, found.end))
        )

    def _is_chosen(self, found: Found, listed: set[Found]) -> bool:
        view = self._stance(found)
        if view != "mentioned" or found in listed or not self.names.is_lettered(found):
            return view == "chosen"
        before = self.lower[max(0, found.start - 60) : found.start]
        last = _LAST.match(self.lower, found.end)
        return bool(
            (_ASSERTED.search(before) and (last or STANDS_ALONE.match(self.lower, found.end)))
            or (last and (SENTENCE_START.search(before) or _CONCLUDED.search(before)))
        )

    def _counts(self, found: Found) -> bool:
        """Whether a passing mention may be taken for the answer."""
        if self._stance(found) in ("rejected", "weighed"):
            return False
        if not self.names.is_lettered(found) or found.end > found.start + 1:
            return True
        before = clause_before(self.lower, found.start)
        return bool(
            ENDS.match(self.text, found.end) and (NAMED.search(before) or _PREDICATE.search(before))
        )


class Selections(Choices):
    """The options that a cleaned response selects together, as letters joined by commas."""

    def declared(self, start: int, end: int) -> Found | None:
        head = _skip(_FILLER, self.lower, start, end)
        bare = _LETTER_LIST.match(self.lower, head)
        if together := _RUN_TOGETHER.match(self.text, head, end):
            if found := self._selected(together[0], *together.span()):
                return found
        elif bare:
            return self._selected(re.sub(r"and|\W", "", bare[0]).upper(), *bare.span()) or UNDECIDED
        # A list may go on with an option on each line.
        for found in between(self.mentions, end, len(self.text)):
            if not _NEXT_LINE.fullmatch(self.lower, end, found.start):
                break
            end = max(found.end, (self.lower + "\n").index("\n", found.start))
        return self._all_of(between(self.mentions, start, end)) or self._values(start, end)

    def undeclared(self, unfinished: bool) -> Found | None:
        if unfinished or cannot_tell(self.names.without_texts()):
            return None
        chosen = [found for found in self.mentions if self._stance(found) == "chosen"]
        if not chosen or "\n" not in self.text.strip():
            return self.declared(0, len(self.text))
        return self._all_of(chosen)

    def _all_of(self, mentions: Sequence[Found]) -> Found | None:
        live = [found for found in mentions if self._stance(found) in ("mentioned", "chosen")]
        if not live:
            return None
        if " or " in self.lower[live[0].end : live[-1].start] or not all(f.value for f in live):
            return UNDECIDED
        return self._selected("".join(f.value or "" for f in live), live[0].start, live[-1].end)

    def _values(self, start: int, end: int) -> Found | None:
        numbers = between(self._numbers.mentions, start, end)
        return self._all_of([self._option_worth(number) or UNDECIDED for number in numbers])

    def _selected(self, letters: str, start: int, end: int) -> Found | None:
        known = set(letters) <= set(self.names.letters)
        return Found(",".join(sorted(set(letters))), start, end) if known else None


def letters_of(options: Sequence[str]) -> str:
    return LETTERS[: len(options)] if options else LETTERS


def options_reading(text: str, options: Sequence[str]) -> tuple[str, ...]:
    """The options whose whole text is `text`; exactly if any is, else but for case and a stop."""
    if not text or (len(text) == 1 and text in letters_of(options)):
        return ()
    pairs = list(zip(LETTERS, options, strict=False))
    if exact := tuple(letter for letter, option in pairs if option.strip() == text):
        return exact
    loose = text.casefold().rstrip(".。")
    return tuple(
        a for a, option in pairs if loose and option.strip().casefold().rstrip(".。") == loose
    )


def _skip(pattern: re.Pattern[str], text: str, start: int, end: int) -> int:
    match = pattern.match(text, start, end)
    return match.end() if match else start

"""Reading which of a response's numbers is its answer."""

import re
from bisect import bisect_left
from decimal import Decimal, InvalidOperation
from itertools import pairwise

from core.reading.quantities import CHINESE, ENGLISH, chinese_value, english_value, expression_at
from core.reading.text import (
    UNDECIDED,
    Found,
    are_alternatives,
    cannot_tell,
    only,
    sentence_end,
    stance,
)

_START = re.compile(
    rf"(?P<english>(?:(?:minus|negative) )?{ENGLISH})|(?P<chinese>负?{CHINESE})"
    r"|(?<![a-z0-9_^.∠#\\])(?<![_^]\{)(?<![a-z]-)"
    r"(?:(?<![)}])-)?(?:\d|\.\d|\\[dtc]?frac|\\?sqrt|\\pi\b|[√π½¼¾⅓⅔]|根号|\((?=-?[\d√]))"
)
_LABEL = re.compile(
    r"(?:\b(?:step|figure|fig\.|frames?|image|picture|question|problem|table|case|part|row|page"
    r"|option|no\.)|第|图|步骤) ?$"
)
_ORDINAL = re.compile(r"(?:st|nd|rd|th|d)\b|-[a-z]|:\d")
_LIST_NUMBER = re.compile(r"(?m)^ {0,8}\d{1,2}[.)] +\S")
_PRONOUN = re.compile(r"\b(?:the|this|that|which|no|each|every|any|another|\w+est) $")
_PART = re.compile(
    r"[ -](?:half|halves|thirds?|quarters?|fourths?|fifths?|and a half|point)\b|分之|点[零一二三四五六七八九]|半"
)
_MEASURE = re.compile(
    r"[个只条张辆人本位次度件块颗棵把座名种岁米厘倍根支台头匹朵杯瓶]|\s{0,3}(?:$|[。.,!}<\"])"
)
_UNKNOWN = re.compile(
    r"[xyzabnk](?![a-z])|\\(?:sin|cos|tan|log|ln|sqrt|frac)| {0,2}(?:[+*×]|\^(?!\{?\\circ|\{?o)|[/-] ?[a-z]\b)"
)
_AFTER_OPERATOR = re.compile(r"(?:[+*×/^<>≤≥{]|\b[a-z] -|sin|cos|tan|log|ln|sqrt|√)[ (]{0,3}$")
_BOUND = re.compile(r"(?:\b(?:than|least|most|up to|over|under)|至少|至多|超过|大于|小于) {0,3}$")
_WORKING = re.compile(r"[\d\s,.()+*×-]+")
_EQUALS = re.compile(r"=|≈|\\approx|\bequals\b|等于")
_ASIDE = re.compile(
    r"\((?=[^()]*[a-z=])|,\s|\b(?:because|since|as|which|where|out of)\b|因为|,(?!\d)"
)
_CONCLUSION = re.compile(
    r"\b(?:so|therefore|thus|hence|in total|altogether|in all|total(?: of| is|:)?|that makes|making"
    r"|giving|gives|actually|result is)(?![a-z])|所以|因此|故|一共|总共|共有?|综上|可得|解得"
)
_CUT_OFF = re.compile(r"(?:[=+*×/(,:-]|\b(?:is|are|the|so|and|of|to|be|then|we|get)|[是为得])\s*$")
_OPENING = re.compile(r"\s{0,40}")
_ALONE = re.compile(r"[°%]? {0,4}(?:\n|\.\s|[。,(])")


class Numbers:
    """The numbers in a cleaned response."""

    def __init__(self, text: str) -> None:
        self.lower = text.lower()
        self.mentions = self._find()
        self._paired = {
            found
            for pair in pairwise(self.mentions)
            if are_alternatives(self.lower, *pair)
            for found in pair
        }

    def declared(self, start: int, end: int) -> Found | None:
        """The first number from `start` to `end`, or the one after the last equals sign."""
        inside = self._between(start, end)
        if not inside:
            return None
        aside = _ASIDE.search(self.lower, inside[0].end, end)
        stop = aside.start() if aside else end
        if signs := list(_EQUALS.finditer(self.lower, start, stop)):
            exact = [sign for sign in signs if sign[0] not in ("≈", "\\approx")]
            inside = self._between(exact[-1].end() if exact else start, stop)
        live = [found for found in inside if stance(self.lower, found) != "rejected"]
        if not live:
            return UNDECIDED if signs else None
        return UNDECIDED if live[0] in self._paired or live[0].value is None else live[0]

    def undeclared(self) -> Found | None:
        """A lone number, the one a conclusion gives, or the end of a finished calculation."""
        lower = self.lower
        live = [f for f in self.mentions if stance(lower, f) in ("mentioned", "chosen")]
        if not live or cannot_tell(lower):
            return None
        first, last = live[0], live[-1]
        opening = _OPENING.match(lower)
        opens = opening and opening.end() == first.start and _ALONE.match(lower, first.end)
        if _CUT_OFF.search(lower.rstrip()[-12:]) and not opens:
            return None
        cues = list(_CONCLUSION.finditer(lower, max(0, last.start - 200), last.start))
        if cues and (end := sentence_end(lower, cues[-1].end())) >= last.end:
            return self._settle([found for found in live if found.start >= cues[-1].end()], end)
        if opens and first not in self._paired:
            return first
        totals = [
            f
            for f in live
            if re.match(
                r"( \w+){0,2} (in total|in all|altogether|total\b)", lower[f.end : f.end + 50]
            )
        ]
        return self._settle(totals or live, len(lower))

    def _settle(self, live: list[Found], end: int) -> Found | None:
        last = live[-1]
        if last in self._paired:
            return UNDECIDED
        signs = list(_EQUALS.finditer(self.lower, max(0, last.start - 12), last.start))
        if signs and not self.lower[signs[-1].end() : last.start].strip():
            return last
        if (
            len(live) > 1
            and re.search(
                r"(?:\b(?:is|be)|[是为]) {0,4}$", self.lower[max(0, last.start - 8) : last.start]
            )
            and end < len(self.lower)
        ):
            return last
        return only(live)

    def _between(self, start: int, end: int) -> list[Found]:
        first = bisect_left(self.mentions, start, key=lambda found: found.start)
        return self.mentions[first : bisect_left(self.mentions, end, key=lambda f: f.start)]

    def _find(self) -> list[Found]:
        lower, mentions, position = self.lower, [], 0
        numbering = {
            match.start() + len(match[0]) - len(match[0].lstrip())
            for match in _LIST_NUMBER.finditer(lower)
        }
        while match := _START.search(lower, position):
            start, position = match.span()
            before = lower[max(0, start - 16) : start]
            if found := self._words(match, before) if match.lastgroup else self._digits(start):
                position = found.end
                listed = len(numbering) > 1 and start in numbering
                if listed or _LABEL.search(before) or _ORDINAL.match(lower, position):
                    continue
                partial = _AFTER_OPERATOR.search(before) and not before.rstrip().endswith(
                    ("boxed{", "answer>", "|>")
                )
                vague = partial or _BOUND.search(before) or _UNKNOWN.match(lower, position)
                mentions.append(found._replace(value=None) if vague else found)
        return mentions

    def _digits(self, start: int) -> Found | None:
        if not (parsed := expression_at(self.lower, start)):
            return Found(None, start, start + 1) if self.lower[start] != "(" else None
        value, end = parsed
        written = self.lower[start:end]
        # "5-6" is a range and "35 + 20" is unfinished working, but "2 + √3" is a number.
        working = _WORKING.fullmatch(written) and re.search(r"[\d)] *[-+*×]", written)
        return Found(None if working else value, start, end)

    def _words(self, match: re.Match[str], before: str) -> Found | None:
        words, (start, end) = match[0], match.span()
        if _PART.match(self.lower, end):
            return Found(None, start, min(len(self.lower), end + 3))
        if match.lastgroup == "english":
            if words == "one" and (
                _PRONOUN.search(before)
                or re.match(" (?:of|can|could|might|would|must)\\b", self.lower[end : end + 8])
            ):
                return None
            value: int | None = english_value(words)
        elif _MEASURE.match(self.lower, end) and not before.endswith(tuple("这那每同唯统之另哪某")):
            value = chinese_value(words.removeprefix("负"))
        else:
            return None
        if value and words.startswith(("minus", "negative", "负")):
            value = -value
        return Found(None if value is None else str(value), start, end)


def same_number(answer: str, key: str) -> bool:
    """Equal, or one is an endless decimal such as √3 and the other is it correctly rounded."""
    try:
        first, second = Decimal(answer), Decimal(key)
    except InvalidOperation:
        return answer == key
    if not (first.is_finite() and second.is_finite()):
        return answer == key
    if first == second:
        return True
    (places, short), (_, long) = sorted((_places(value), value) for value in (first, second))
    endless = len(long.as_tuple().digits) >= 10 and _places(long) >= 6
    if not endless or abs(first - second) > Decimal(5).scaleb(-places - 1):
        return False
    enough = places >= (1 if short is second else 2) and bool(short)
    return enough or abs(first - second) <= abs(long) * Decimal("1e-9")


def _places(value: Decimal) -> int:
    return max(0, -int(value.as_tuple().exponent))

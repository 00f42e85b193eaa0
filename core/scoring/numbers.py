"""Reading which of a response's numbers is its answer."""

import re
from decimal import Decimal, InvalidOperation
from itertools import pairwise

from core.scoring.quantities import CHINESE, ENGLISH, chinese_value, english_value, expression_at
from core.scoring.text import (
    UNDECIDED,
    Found,
    are_alternatives,
    between,
    cannot_tell,
    clause_before,
    is_cut_off,
    only,
    sentence_end,
    stance,
)

_START = re.compile(
    rf"(?P<english>(?:(?:minus|negative) )?{ENGLISH})|(?P<chinese>负?{CHINESE})"
    r"|(?<![a-z0-9_^.∠#\\])(?<![_^]\{)(?<![a-z]-)"
    r"(?:(?<![)}])-)?(?:\d|\.\d|\\[dtc]?frac|\\?sqrt|\\pi\b|[√π½¼¾⅓⅔]|根号|\((?=-?[\d√]))"
)
_UNIT = re.compile(r" {0,3}(?:[°%]|\^\{?\\circ\}?|[a-z]{1,12}(?:\^?[23²³])?|[\u4e00-\u9fff]{1,3})?")
_LABEL = re.compile(
    r"(?:\b(?:step|figure|fig\.|frames?|image|picture|question|problem|table|case|part|row|page"
    r"|option|error|status|code|no\.)|第|图|角|步骤) ?$"
)
_ORDINAL = re.compile(r"(?:st|nd|rd|th|d)\b|-[a-z]")
_LIST_NUMBER = re.compile(r"(?m)^ {0,8}(\d{1,2})[.)] +\S")
_ONE_AFTER = re.compile(r"\b(?:the|this|that|which|no|each|every|any|another|\w+est) $")
_ONE_BEFORE = re.compile(r" (?:of|can|could|might|would|must)\b")
_PART = re.compile(
    r"[ -](?:half|halves|thirds?|quarters?|fourths?|fifths?|and a half|point)\b"
    r"|分之|点[零一二三四五六七八九]|半"
)
_MEASURE = re.compile(r"[个只条张辆人本位次度件块颗棵把座名种岁米厘倍根支台头匹朵杯瓶]")
_BARE = re.compile(r".? {0,3}(?:$|[。.,!}<\"])")
_UNKNOWN = re.compile(
    r"[xyzabnk](?![a-z])|:\d|\\(?:sin|cos|tan|log|ln|sqrt|frac)"
    r"| {0,2}(?:[+*×]|\^(?!\{?\\circ|\{?o)|[/-] ?[a-z]\b)"
)
_OPERAND = re.compile(
    r"(?:[*×/^≤≥±]|[\w)}°] ?\+|\d:|\\pm|(?<!answer)(?<!\|)>|<|(?<!boxed)\{"
    r"|\b[a-z] -|\b(?:sin|cos|tan|log|ln)"
    r"|sqrt|√|\b(?:than|least|most|up to|over|under)|至少|至多|超过|大于|小于)[ (]{0,3}$"
)
_WORKING = re.compile(r"(?=.*[\d)] *[-+*×])[\d\s,.()+*×-]+")
_EQUALS = re.compile(r"=|\bequals\b|等于")
_RESULT = re.compile(r"(?:=|≈|\\approx|\bequals|等于) {0,4}$")
_COPULA = re.compile(r"(?:\b(?:is|be)|[是为]) {0,4}$")
_SECOND_VALUE = re.compile(r"\S{0,3} {0,3}(?:,|,? ?or|,? ?and|或|和) {0,3}[a-z∠]{1,4} {0,2}= {0,2}")
_SECOND_THING = re.compile(r" [a-z]{2,20} (?:and|or) ")
_GIVEN = re.compile(r"\b(?:given|we know|let|we are told)\b|已知|设|其中|\bof which\b")
_ASIDE = re.compile(r"\((?=[^()]*[a-z=])|,(?!\d)|\b(?:because|since|as|which|where|out of)\b|因为")
_CONCLUSION = re.compile(
    r"\b(?:so|therefore|thus|hence|in total|altogether|in all|total(?: of| is|:)?|that makes"
    r"|making|giving|gives|actually|result is)(?![a-z])|所以|因此|故|一共|总共|共有?|综上|可得|解得"
)
_TOTAL = re.compile(r"(?: \w+){0,2} (?:in total|in all|altogether|total)\b")
_ALONE = re.compile(r"[°%]? {0,4}(?:\n|\.\s|[。,(])")


class Numbers:
    """The numbers in a cleaned response. One inside a formula or a range has no value."""

    def __init__(self, text: str) -> None:
        self.lower = text.lower()
        self.mentions = self._find()
        self._paired = {f for pair in pairwise(self.mentions) if self._rivals(*pair) for f in pair}

    def declared(self, start: int, end: int) -> Found | None:
        """The first number from `start` to `end`, or the one after the last equals sign."""
        if not (inside := between(self.mentions, start, end)):
            return None
        aside = _ASIDE.search(self.lower, inside[0].end, end)
        stop = aside.start() if aside else end
        if signs := list(_EQUALS.finditer(self.lower, start, stop)):
            inside = between(self.mentions, signs[-1].end(), stop)
        live = [found for found in inside if stance(self.lower, found) != "rejected"]
        if not live:
            return UNDECIDED if signs else None
        several = any(_SECOND_THING.fullmatch(self.lower, live[0].end, f.start) for f in live[1:2])
        return UNDECIDED if several or live[0] in self._paired else live[0]

    def undeclared(self) -> Found | None:
        """A lone number, the one a conclusion gives, or the end of a finished calculation."""
        lower = self.lower
        live = [found for found in self.mentions if self._counts(found)]
        if not live or cannot_tell(lower):
            return None
        first, last = live[0], live[-1]
        opens = not lower[: first.start].strip() and _ALONE.match(lower, first.end)
        if is_cut_off(lower) and not opens:
            return None
        cues = list(_CONCLUSION.finditer(lower, max(0, last.start - 200), last.start))
        if cues and sentence_end(lower, cues[-1].end()) >= last.end:
            if last not in self._paired and self._follows(_COPULA, last):
                return last
            return self._settle([found for found in live if found.start >= cues[-1].end()])
        if opens and first not in self._paired:
            return first
        return self._settle([found for found in live if _TOTAL.match(lower, found.end)] or live)

    def _settle(self, live: list[Found]) -> Found | None:
        if live[-1] in self._paired:
            return UNDECIDED
        return live[-1] if self._follows(_RESULT, live[-1]) else only(live)

    def _follows(self, pattern: re.Pattern[str], found: Found) -> bool:
        return bool(pattern.search(self.lower[max(0, found.start - 14) : found.start]))

    def _counts(self, found: Found) -> bool:
        given = _GIVEN.search(clause_before(self.lower, found.start))
        return not given and stance(self.lower, found) in ("mentioned", "chosen")

    def _rivals(self, first: Found, second: Found) -> bool:
        if are_alternatives(self.lower, first, second):
            return True
        joined = _SECOND_VALUE.fullmatch(self.lower, first.end, second.start)
        return bool(joined) and first.value != second.value

    def _find(self) -> list[Found]:
        lower, mentions, position = self.lower, [], 0
        numbering = {match.start(1) for match in _LIST_NUMBER.finditer(lower)}
        while match := _START.search(lower, position):
            start, position = match.span()
            before = lower[max(0, start - 16) : start]
            if found := self._words(match, before) if match.lastgroup else self._digits(start):
                position = found.end
                listed = len(numbering) > 1 and start in numbering
                if listed or _LABEL.search(before) or _ORDINAL.match(lower, position):
                    continue
                vague = _OPERAND.search(before) or _UNKNOWN.match(lower, position)
                mentions.append(found._replace(value=None) if vague else found)
        return mentions

    def _digits(self, start: int) -> Found | None:
        if not (parsed := expression_at(self.lower, start)):
            return Found(None, start, start + 1) if self.lower[start] != "(" else None
        value, end = parsed
        # "5-6" is a range and "35 + 20" is unfinished working, but "2 + √3" is a number.
        return Found(None if _WORKING.fullmatch(self.lower[start:end]) else value, start, end)

    def _words(self, match: re.Match[str], before: str) -> Found | None:
        lower, words, (start, end) = self.lower, match[0], match.span()
        if _PART.match(lower, end):
            return Found(None, start, min(len(lower), end + 3))
        if match.lastgroup == "english":
            if words == "one" and (_ONE_AFTER.search(before) or _ONE_BEFORE.match(lower, end)):
                return None
            value: int | None = english_value(words)
        else:
            measured = _MEASURE.match(lower, end)
            bare = _BARE.match(lower, end if measured else end - 1)
            is_article = words == "一" and not bare and not before.endswith(("有", "共"))
            if not (measured or bare) or is_article or before.endswith(tuple("这那每同唯统之")):
                return None
            value = chinese_value(words.removeprefix("负"))
        if value and words.startswith(("minus", "negative", "负")):
            value = -value
        return Found(None if value is None else str(value), start, end)


def bare_quantity(lower: str) -> tuple[str, str] | None:
    """The value and the unit of a text that is one number with at most a unit."""
    if not _START.match(lower) or not (mentions := Numbers(lower).mentions):
        return None
    value, start, end = mentions[0]
    if value is None or start or not _UNIT.fullmatch(lower, end):
        return None
    return value, lower[end:].strip()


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
    short, long = sorted((first, second), key=_places)
    if len(long.as_tuple().digits) < 10 or _places(long) < 6:
        return False
    gap, places = abs(first - second), _places(short)
    rounded = gap <= Decimal(5).scaleb(-places - 1) and places >= (1 if short is second else 2)
    return rounded or gap <= abs(long) * Decimal("1e-9")


def _places(value: Decimal) -> int:
    return max(0, -int(value.as_tuple().exponent))

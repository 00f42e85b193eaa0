"""Reading yes or no."""

import re
from itertools import pairwise

from core.scoring.text import (
    REVISION,
    UNDECIDED,
    Found,
    are_alternatives,
    between,
    cannot_tell,
    only,
    stance,
)

WORDS = {
    **dict.fromkeys(("yes", "y", "true", "yeah", "yep", "correct"), "yes"),
    **dict.fromkeys(("是", "是的", "对", "对的", "正确", "有", "没错", "真"), "yes"),
    **dict.fromkeys(("no", "n", "false", "nope", "incorrect"), "no"),
    **dict.fromkeys(
        ("否", "不", "不是", "不是的", "不对", "错", "错误", "不正确", "没有", "假"), "no"
    ),
}
_END = (
    r"(?= {0,6}(?:$|[\n.,;:!?)\]}\"'。(</—]|- |(?:or|and|because|since|as|it|the|there|this|i)\b))"
)
_NOT_A_REPLY = re.compile(r"\b(?:there(?: is| are|'s)|has|have|with|says|reads|word)[ \"']{1,3}$")
_WORD = re.compile(
    r"(?<![a-z0-9-])(?:(?P<yes>yes|yeah|yep)(?![a-z0-9-])"
    rf"|(?P<no>no|nope){_END}(?!\. ?\d)"
    rf"|(?P<judged>(?:not )?(?:true|false|correct|incorrect|accurate|inaccurate)){_END})"
    r"|(?<![^\s,.:;!。(\"'/或])"
    r"(?P<chinese>是的|是|对的|对|没错|正确|有|否|不是的|不是|不对|不正确|错误|错|没有|不)"
    r"(?=$|[\s,.;!。)\"'/或])"
    r"|(?:说法|描述|陈述|表述|句话|判断)是?(?P<claim>不正确|不对|错误|正确|对|错)的?(?=$|[\s,.;!。])"
)
_CLAIM = re.compile(
    r"(?:^|[\n.:,!/>{]|\bor|answer is"
    r"|(?:\b(?:statement|claim|caption|description|sentence|assertion)\b[^.\n]{0,100}"
    r"|\b(?:it|this|that))(?: is|'s)(?: \w+ly| therefore| indeed)?)[\s\"'(]{0,6}$"
)
_FILLER = re.compile(
    r"""(?:[\s:(\[{"'<>-]|(?:\w+ly|therefore|indeed|thus|still|most|an?|well|oh)\b,?){0,40}+"""
)
_SHRUG = re.compile(r"[, ]{1,4}(?:i (?:can't|cannot|can not|don't) (?:tell|say|know)|it's unclear)")
_SET_OFF = re.compile(
    r"(?:[\n.:!。—-]|\b(?:so|therefore|thus|hence|actually|wait),?|所以|因此)[\s\"',]{0,6}$"
)


class YesNo:
    """The places where a cleaned response says yes or no."""

    def __init__(self, text: str) -> None:
        self.lower = text.lower()
        self.mentions = [f for match in _WORD.finditer(self.lower) if (f := self._read(match))]
        self._paired = {
            found
            for pair in pairwise(self.mentions)
            if are_alternatives(self.lower, *pair)
            for found in pair
        }

    def declared(self, start: int, end: int) -> Found | None:
        words = self.lower[start:end].strip(" .。\"'\n")
        inside = between(self.mentions, start, end)
        if inside and self._leads(inside[0], start):
            return UNDECIDED if inside[0] in self._paired else inside[0]
        word = words.split(",")[0].strip()
        if value := WORDS.get(word):
            at = self.lower.index(word, start)
            return Found(value, at, at + len(word))
        return only([found for found in inside if self._counts(found)])

    def undeclared(self, unfinished: bool) -> Found | None:
        live = [found for found in self.mentions if self._counts(found)]
        revisions = [match.start() for match in REVISION.finditer(self.lower)]
        if revisions and (later := [found for found in live if found.start > revisions[-1]]):
            return only(later)
        set_off = [
            found
            for found in live
            if _SET_OFF.search(self.lower, max(0, found.start - 20), found.start)
        ]
        if live and self._leads(live[0], 0):
            unsure = _SHRUG.match(self.lower, live[0].end)
            return None if unsure else only([live[0], *set_off[-1:]])
        if unfinished:
            return only(set_off)
        doubt = cannot_tell(self.lower)
        return only([found for found in set_off or live if not doubt or found.start > doubt.end])

    def _read(self, match: re.Match[str]) -> Found | None:
        group = match.lastgroup or ""
        word, (start, end) = match[group], match.span(group)
        before = self.lower[max(0, start - 130) : start]
        if _NOT_A_REPLY.search(before):
            return None
        if group != "judged":
            return Found(WORDS[word], start, end)
        if not _CLAIM.search(before):
            return None
        affirms = word.removeprefix("not ") in ("true", "correct", "accurate")
        return Found("yes" if affirms != word.startswith("not ") else "no", start, end)

    def _leads(self, found: Found, start: int) -> bool:
        filler = _FILLER.match(self.lower, start)
        return bool(filler and found.start <= filler.end())

    def _counts(self, found: Found) -> bool:
        return found not in self._paired and stance(self.lower, found) in ("mentioned", "chosen")

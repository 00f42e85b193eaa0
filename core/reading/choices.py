"""Reading an option's letter, or its text."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise

from core.reading.text import (
    UNDECIDED,
    Found,
    are_alternatives,
    cannot_tell,
    clause_before,
    clean,
    only,
    stance,
)
from core.records import LETTERS

_LETTER = re.compile(
    r"(?<![A-Za-z0-9_\\'°∠△⊙^-])(?<![A-Za-z]\.)[A-Za-z](?![A-Za-z0-9_^+#]|['.-][A-Za-z])"
)
_QUOTED = re.compile(r"(?<![A-Za-z])'([A-Z])'")
_FILLER = re.compile(
    r"""(?:[\s:(\[{"'<>-]|(?:option|choice|letter|clearly|definitely|probably|likely|most|therefore"""
    r"|obviously|actually|indeed|thus|still|then|simply|certainly)\b,?|选项|是|为){0,40}+"
)
_NAMED = re.compile(r"(?:\b(?:option|choice|letter)s?|选项)[\s:(\[\"']{0,5}$")
_ASSERTED = re.compile(
    r"(?:\b(?:it|that|this)(?: is|'s| must be| has to be| should be)|\b(?:leaves|leaving|matches"
    r"|corresponds? to|corresponding to|which is|i think|i believe|guess is|guess)|应该是|应为|而是|就是|对应)"
    r"\s{0,3}(?:\w+ly\s|us with\s|only\s)?(?:option|choice|选项)?[\s(\[\"']{0,5}$"
)
_CONCLUDED = re.compile(r"(?:\b(?:so|therefore|thus|hence|actually)|所以|因此|故)[\s,:(]{0,5}$")
_NAMES_A_THING = re.compile(
    r"(?:\b(?:point|angle|vertex|side|line|circle|triangle|vitamin|plan|type|figure|image|picture"
    r"|part|set|group|grade|class|region|section|label|labell?ed|marked|at|from)s?|点|角|图)\s{0,2}$"
)
_WORD_FOLLOWS = re.compile(
    r" (?!(?:is|was|because|since|as|and|or|but|seems|fits|matches|best|would|does|has|with|for"
    r"|given|based|which|here|then|due)\b)[\w\"]"
)
_PRONOUN = re.compile(r" (?!(?:is|because|since|as|and|or)\b)[a-z]")
_ENDS = re.compile(r"\s{0,6}(?:$|[\n.,;:)\]}\"'。!<(]|- |—)")
_STANDS_ALONE = re.compile(r" {0,6}(?:$|[\n.,:)\]。!(]|- |—|(?:because|since)\b)")
_FORMULA = re.compile(r"\s{0,2}(?:[=<>+*^]\s{0,2}[\w(\\]|点)")
_LINE_START = re.compile(r"(?:^|\n)[ (\[•-]{0,8}$")
_SENTENCE_START = re.compile(r"(?:^|[\n。:]|[.!?]\s)[\s(\[]{0,8}$")
_LAST = re.compile(r"[\s)\].。!]{0,40}$")
_LABEL_GAP = re.compile(r"""[\s.:,)\]("'—-]{1,8}(?:(?:an?|the)\s)?""")
_ARTICLE = re.compile(r"^(?:an?|the) (?=\S\S)")
_REVISION = re.compile(r"\b(?:wait|actually|correction|second (?:look|thought))\b|不对|等等|更正")
_INSIDE_NUMBER = re.compile(r"\d[.,/:]\d|-\d|\d[√π]|√\d")


def _core(option: str) -> str:
    return _ARTICLE.sub("", clean(option).lower().strip().rstrip(".。").strip())


def _joined(left: str, right: str) -> bool:
    return left.isascii() and right.isascii() and left.isalnum() and right.isalnum()


class Choices:
    """The options that a cleaned response names."""

    def __init__(self, text: str, options: Sequence[str]) -> None:
        self.text = _QUOTED.sub(r"(\1)", text)
        self.lower = self.text.lower()
        self.letters = LETTERS[: len(options)] if options else LETTERS
        self.texts = self._find_texts(options)
        self.marks = self._find_letters()
        self.mentions = self._merge()

    def declared(self, start: int, end: int) -> Found | None:
        """The option that the text from `start` to `end` gives as the answer."""
        filler = _FILLER.match(self.lower, start, end)
        head = filler.end() if filler else start
        inside = self._between(self.mentions, start, end)
        if inside and (inside[0].start <= head or _ARTICLE.match(self.lower[head:end] + "  ")):
            first = inside[0]
            if first.start <= head + 4:
                following = self._between(self.mentions, first.end, first.end + 30)
                if following and self._rivals(first, following[0]):
                    return UNDECIDED
                return None if stance(self.lower, first) == "rejected" else first
        if (letter := _LETTER.match(self.text, head, end)) and _ENDS.match(self.text, letter.end()):
            value = letter[0].upper()
            rest = self.lower[letter.end() : end]
            if value not in self.letters or re.match(r"\s*[,/]\s*[a-z]\b(?! \w)", rest):
                return UNDECIDED
            return Found(value, *letter.span())
        return only([found for found in inside if self._counts(found)])

    def undeclared(self) -> Found | None:
        """The option that a response without a declaration settles on."""
        listed = self._listed()
        live = [found for found in self.mentions if stance(self.lower, found) != "rejected"]
        chosen = [found for found in live if self._is_chosen(found, listed)]
        paired = {
            found for pair in pairwise(self.mentions) if self._rivals(*pair) for found in pair
        }
        opening = next((found for found in live[:1] if self._opens(found)), None)
        if opening and opening not in listed and opening not in paired:
            revised = _REVISION.search(self.lower, opening.end)
            if not revised:
                return opening
            live = [found for found in live if found.start > revised.start()] or [opening]
        if chosen:
            last = chosen[-1]
            judged = {f.value for f in chosen if stance(self.lower, f) == "chosen"}
            return UNDECIDED if last in paired or len(judged) > 1 else last
        if cannot_tell(self._without_options()):
            return None
        rest = [found for found in live if found not in listed and self._counts(found)]
        if any(found in paired for found in rest):
            return UNDECIDED
        if len(listed) > len([found for found in live if found in listed]) == 1:
            return None
        return only(rest)

    def _find_texts(self, options: Sequence[str]) -> list[Found]:
        lower, hits = self.lower, []
        for letter, option in zip(LETTERS, options, strict=False):
            core = _core(option)
            if len(core) < 2 and core.isascii() and not core.isdigit():
                continue
            at = lower.find(core)
            while at >= 0:
                end = at + len(core)
                if not (
                    _joined(lower[at - 1 : at], core[0])
                    or _joined(core[-1], lower[end : end + 1])
                    or (core[0].isdigit() and self._splits_number(at))
                    or (core[-1].isdigit() and _INSIDE_NUMBER.match(lower, end - 1))
                ):
                    hits.append(Found(letter, at, end))
                at = lower.find(core, end)
        kept: list[Found] = []
        for hit in sorted(hits, key=lambda found: (found.start, -found.end)):
            if not kept or hit.end > kept[-1].end:
                kept.append(hit)
        self._twins = {
            letter: {other for other, text in zip(LETTERS, options) if _core(text) == _core(option)}
            for letter, option in zip(LETTERS, options, strict=False)
            if any(found.value == letter for found in kept)
        }
        return kept

    def _splits_number(self, at: int) -> bool:
        return any(
            (match := _INSIDE_NUMBER.match(self.lower, start)) and match.end() == at + 1
            for start in (at - 2, at - 1)
            if start >= 0
        )

    def _find_letters(self) -> list[Found]:
        text, marks = self.text, []
        for match in _LETTER.finditer(text):
            letter, (start, end) = match[0], match.span()
            if letter.upper() not in self.letters or _FORMULA.match(text, end):
                continue
            before = self.lower[max(0, start - 24) : start]
            named = bool(_NAMED.search(before))
            index = bisect_right(self.texts, start, key=lambda found: found.start) - 1
            within = index >= 0 and self.texts[index].end >= end
            if (within and not named) or _NAMES_A_THING.search(before):
                continue
            if letter.islower():
                bracketed = text[end : end + 1] == ")" and not before[-2:-1].isalnum()
                leads = not before.strip() and _STANDS_ALONE.match(text, end)
                if not (bracketed or leads or (named and _ENDS.match(text, end))):
                    continue
            elif not named and self._is_a_word(letter, before, end):
                continue
            marks.append(Found(letter.upper(), start, end))
        return marks

    def _is_a_word(self, letter: str, before: str, end: int) -> bool:
        if letter == "I":
            return bool(_PRONOUN.match(self.text, end))
        return letter == "A" and bool(
            _WORD_FOLLOWS.match(self.text, end)
            and self.text[end + 1].isascii()
            and (_SENTENCE_START.search(before) or before.endswith(('"', "  ", ". ")))
        )

    def _merge(self) -> list[Found]:
        """Letters and texts in order; a letter with an option's text behind it is one mention."""
        merged: list[Found] = []
        self._lettered = {found.start for found in self.marks}
        for found in sorted(self.marks + self.texts, key=lambda found: found.start):
            last = merged[-1] if merged else None
            if (
                last
                and last.start in self._lettered
                and last.end == last.start + 1
                and found.start not in self._lettered
                and last.value in self._twins[found.value or ""]
                and _LABEL_GAP.fullmatch(self.lower, last.end, found.start)
            ):
                merged[-1] = last._replace(end=found.end)
            else:
                merged.append(found)
        return merged

    def _between(self, mentions: list[Found], start: int, end: int) -> list[Found]:
        first = bisect_right(mentions, start - 1, key=lambda found: found.start)
        return mentions[first : bisect_right(mentions, end - 1, key=lambda found: found.start)]

    def _rivals(self, first: Found, second: Found) -> bool:
        same_form = (first.start in self._lettered) == (second.start in self._lettered)
        return (
            same_form
            and are_alternatives(self.lower, first, second)
            and stance(self.lower, second) != "rejected"
        )

    def _listed(self) -> set[Found]:
        """Letters that head the entries of a list, as when the options are echoed or gone through."""
        heads = [
            found
            for found in self.mentions
            if found.start in self._lettered
            and (
                found.end > found.start + 1
                or (
                    _LINE_START.search(self.lower, max(0, found.start - 10), found.start)
                    and self.text[found.end : found.end + 1] in (".", ")", ":")
                )
            )
        ]
        runs = [
            pair
            for pair in pairwise(heads)
            if ord(pair[1].value or "") - ord(pair[0].value or "") == 1
        ]
        return (
            {found for pair in runs for found in pair}
            if any(a.value == "A" for a, _ in runs)
            else set()
        )

    def _opens(self, found: Found) -> bool:
        """Whether the response begins with this option and nothing else in its clause."""
        filler = _FILLER.match(self.lower)
        return bool(
            filler
            and found.start <= filler.end()
            and (
                _STANDS_ALONE.match(self.lower, found.end)
                or (found.start in self._lettered and self.text[found.start + 1] in ".):")
            )
        )

    def _is_chosen(self, found: Found, listed: set[Found]) -> bool:
        view = stance(self.lower, found)
        if view != "mentioned" or found in listed or found.start not in self._lettered:
            return view == "chosen"
        before = self.lower[max(0, found.start - 60) : found.start]
        ends = bool(_LAST.match(self.lower, found.end))
        return bool(
            (_ASSERTED.search(before) and (ends or _STANDS_ALONE.match(self.lower, found.end)))
            or (ends and (_SENTENCE_START.search(before) or _CONCLUDED.search(before)))
        )

    def _counts(self, found: Found) -> bool:
        """Whether a passing mention may be taken for the answer."""
        if stance(self.lower, found) in ("rejected", "weighed"):
            return False
        if found.start not in self._lettered or found.end > found.start + 1:
            return True
        before = clause_before(self.lower, found.start)
        return bool(_ENDS.match(self.text, found.end)) and bool(
            _NAMED.search(before) or re.search(r"(?:^|\(|\bis|\bbe|是|为)\s{0,4}$", before)
        )

    def _without_options(self) -> str:
        """The response without options' texts, since one may read "cannot be determined"."""
        edges = [0, *(edge for found in self.texts for edge in found[1:]), len(self.lower)]
        return " … ".join(self.lower[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))

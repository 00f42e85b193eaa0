"""The sentence of a tree that best supports an option, found by its words alone."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from core.video.claims import as_number, asks_for_absence, numbers_in
from core.video.trees.moments import without_times
from core.video.trees.tree import Node, Span, Tree, in_time
from core.video.words import sentences, stem, terms, words

_FILLERS = frozenset({"a", "an", "the", "is", "are", "was", "were", "it", "s"})
_NEGATION = re.compile(
    r"\b(?:no|not|never|without|nor)\b|n['’]t\b|没有|并非|不是|从未", re.IGNORECASE
)
_CLAUSE_END = re.compile(r"[;；，]|,? \b(?:and|but|while|whereas)\b|, (?=the|with|an?\b)")
_ABOUT_THE_VIDEO = frozenset(
    terms("video clip frame image scene shown show appear seen happen following many")
    + terms("color colour kind type 视频 画面 什么 颜色")
)
_RELATIONS = frozenset(terms("left right front behind above below under beside inside outside"))
_SELF_EVIDENT_TERMS, _SUBJECT_SHARE = 3, 0.4
"""A shorter option, such as "red", is stated only by a clause about the question's subject
that has any relation which the question asks for."""


@dataclass(frozen=True)
class Support:
    node: Node
    field: str
    sentence: str
    share: float
    """How many of the option's words the sentence has, from 0 to 1."""
    verbatim: bool
    """Whether it states the option word for word, and does not deny it."""


class Sentences:
    """Every sentence of a tree's cards and subtitles, indexed by its words."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._all = [
            (node, field, sentence)
            for node in in_time(tree.nodes.values())
            for field, text in node.fields.items()
            for sentence in sentences(text)
        ]
        self._holding: dict[str | float, list[int]] = defaultdict(list)
        for at, (_, _, sentence) in enumerate(self._all):
            for term in set(terms(sentence)) | numbers_in(sentence):
                self._holding[term].append(at)

    def supports(self, question: str, option: str) -> list[Support]:
        """The sentences that share words with the option, best first."""
        number = as_number(option)
        wanted: set[str | float] = set(terms(option)) if number is None else {number}
        subject = set(terms(without_times(question))) - _ABOUT_THE_VIDEO - wanted
        if asks_for_absence(question):
            subject = set()
        counts: dict[int, int] = defaultdict(int)
        for term in wanted:
            for at in self._holding.get(term, ()):
                counts[at] += 1
        on_subject = [set(self._holding.get(term, ())) for term in subject]
        ranked = []
        for at, count in counts.items():
            node, field, sentence = self._all[at]
            share = count / len(wanted)
            verbatim = share == 1 and _states(sentence, option, subject)
            near = sum(at in holders for holders in on_subject) / (len(subject) or 1)
            rank = (not verbatim, -share - near / 2, -node.level, at)
            ranked.append((rank, Support(node, field, sentence, share, verbatim)))
        return [support for _, support in sorted(ranked, key=lambda pair: pair[0])]


def _phrase(text: str) -> str:
    return " ".join(["", *(stem(word) for word in words(text) if word not in _FILLERS), ""])


def _states(sentence: str, option: str, subject: set[str]) -> bool:
    number = as_number(option)
    short = number is not None or len(terms(option)) < _SELF_EVIDENT_TERMS
    whole = len(_CLAUSE_END.split(option)) > 1
    for clause in [sentence] if whole else _CLAUSE_END.split(sentence):
        says = (
            _phrase(option) in _phrase(clause) if number is None else number in numbers_in(clause)
        )
        denies = _NEGATION.search(clause) and not _NEGATION.search(option)
        shared = subject.intersection(terms(clause))
        on_subject = len(shared) >= _SUBJECT_SHARE * len(subject) and subject & _RELATIONS <= shared
        if says and not denies and (on_subject or not short):
            return True
    return False


def lies_in(node: Node, spans: Sequence[Span]) -> bool:
    """Whether a node tells of those times. A long scene that merely includes them does not."""
    shared = sum(max(0.0, min(node.end, end) - max(node.start, start)) for start, end in spans)
    touches = any(node.overlaps(span) for span in spans)
    return touches and (not node.children or 2 * shared >= node.end - node.start)

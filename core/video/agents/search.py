"""Searching a tree by words, by meaning and by the times that the query names."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from core.video.embedding import Embed, Vectors
from core.video.trees.moments import stated_parts, stated_spans, without_times
from core.video.trees.tree import Node, Tree, in_time
from core.video.words import sentences, terms

Scores = NDArray[np.float64]

_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75
"""BM25's usual k1 and b."""
_PASSAGE_CHARACTERS = 1000
"""About as much as the embedder reads of one text."""
_NEIGHBOUR_SECONDS, _NEIGHBOUR_SHARE = 3.0, 0.7
"""One second's caption is noisy, so a node also takes the scores of those near it in time."""
_PART_WIDTH, _PART_BONUS = 0.15, 5.0
"""The bonus, in standard deviations, for lying at "the end" when the query says so."""
_SPAN_BONUS = 100.0


@dataclass(frozen=True)
class Hit:
    node: Node
    score: float


class Searcher:
    """Without `embed` it searches by words and times alone."""

    def __init__(self, tree: Tree, embed: Embed | None = None) -> None:
        self.tree = tree
        self._embed = embed
        self.nodes = in_time(tree.nodes.values())
        self._levels = np.array([node.level for node in self.nodes])
        self._starts = np.array([node.start for node in self.nodes])
        self._ends = np.array([node.end for node in self.nodes])
        self._lengths = np.zeros(len(self.nodes))
        self._postings: dict[str, dict[int, int]] = defaultdict(dict)
        for at, node in enumerate(self.nodes):
            for term, count in Counter(terms(node.text)).items():
                self._postings[term][at] = count
                self._lengths[at] += count

    def search(self, query: str, limit: int = 5, *, level: int | None = None) -> list[Hit]:
        """The best nodes, of one level or of all. Among equals the deeper, then the earlier."""
        among = np.flatnonzero(self._levels == level if level else self._adds_to_its_children)
        if not among.size:
            return []
        wording = without_times(query)
        signals = [self.by_words(wording, among)]
        if self._embed:
            signals.append(self.by_meaning(wording, among))
        own = np.mean([_standard(signal) for signal in signals], axis=0)
        scores = (1 - _NEIGHBOUR_SHARE) * own + _NEIGHBOUR_SHARE * self._nearby(own, among)
        scores += self._by_time(query, among)
        order = np.lexsort((-self._levels[among], -scores.round(9)))[:limit]
        return [Hit(self.nodes[among[at]], float(scores[at])) for at in order]

    def by_words(self, query: str, among: NDArray[np.intp]) -> Scores:
        """BM25 of the nodes at those positions in `nodes`."""
        lengths = self._lengths[among]
        damping = 1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * lengths / max(lengths.mean(), 1)
        scores = np.zeros(len(among))
        for term in sorted(self._postings.keys() & terms(query)):
            everywhere = np.zeros(len(self.nodes))
            everywhere[list(self._postings[term])] = list(self._postings[term].values())
            counts = everywhere[among]
            having = np.count_nonzero(counts)
            rarity = np.log1p((len(among) - having + 0.5) / (having + 0.5))
            scores += rarity * counts * (_SATURATION + 1) / (counts + _SATURATION * damping)
        return scores

    def by_meaning(self, query: str, among: NDArray[np.intp]) -> Scores:
        """The cosine of each of those nodes' nearest passage."""
        scores = np.zeros(len(self.nodes))
        owners, vectors = self._passages
        if self._embed and owners:
            np.maximum.at(scores, owners, vectors @ self._embed([query])[0])
        return scores[among]

    @cached_property
    def _adds_to_its_children(self) -> NDArray[np.bool_]:
        """A node that only repeats its one child would take a second place among the hits."""
        below = ([child.text for child in self.tree.children(node)] for node in self.nodes)
        return np.array([[n.text] != texts for n, texts in zip(self.nodes, below, strict=True)])

    @cached_property
    def _passages(self) -> tuple[list[int], Vectors]:
        owned = [(at, text) for at, node in enumerate(self.nodes) for text in _passages_of(node)]
        texts = [text for _, text in owned]
        vectors = self._embed(texts) if self._embed and texts else np.zeros((0, 0), np.float32)
        return [at for at, _ in owned], vectors

    def _nearby(self, scores: Scores, among: NDArray[np.intp]) -> Scores:
        """Each score averaged with those of its level's nodes, by nearness in time."""
        middles = (self._starts[among] + self._ends[among]) / 2
        averaged = np.empty_like(scores)
        reach = 4 * _NEIGHBOUR_SECONDS
        for level in np.unique(self._levels[among]):
            row = np.flatnonzero(self._levels[among] == level)
            row = row[np.argsort(middles[row], kind="stable")]
            times = middles[row]
            firsts, lasts = times.searchsorted(times - reach), times.searchsorted(times + reach)
            for at, first, last in zip(row, firsts, lasts, strict=True):
                weights = _bell(times[first:last] - middles[at], _NEIGHBOUR_SECONDS)
                averaged[at] = weights @ scores[row[first:last]] / weights.sum()
        return averaged

    def _by_time(self, query: str, among: NDArray[np.intp]) -> Scores:
        starts, ends = self._starts[among], self._ends[among]
        bonus = np.zeros(len(among))
        if spans := stated_spans(query, self.tree.duration):
            for start, end in spans:
                # A clock time is rounded, so a node that only grazes the span is not meant.
                shared = np.minimum(ends, end) - np.maximum(starts, start)
                bonus[shared >= np.minimum(ends - starts, end - start) / 2] = _SPAN_BONUS
            return bonus
        length = self.tree.duration or 1
        for part in stated_parts(query):
            nearest = np.clip(part, starts / length, ends / length)
            bonus = np.maximum(bonus, _PART_BONUS * _bell(nearest - part, _PART_WIDTH))
        return bonus


def _passages_of(node: Node) -> Iterator[str]:
    for text in node.fields.values():
        passage = ""
        for sentence in sentences(text) if len(text) > _PASSAGE_CHARACTERS else [text]:
            if passage and len(passage) + len(sentence) > _PASSAGE_CHARACTERS:
                yield passage
                passage = ""
            passage = f"{passage} {sentence}".strip()
        yield passage


def _bell(distances: Scores, width: float) -> Scores:
    return np.exp(-0.5 * (distances / width) ** 2)


def _standard(scores: Scores) -> Scores:
    spread = scores.std()
    return (scores - scores.mean()) / spread if spread > 1e-6 else np.zeros_like(scores)

"""What a question is verified against: the text and frames at its anchor, and all the rest."""

import math
import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pydantic import BaseModel, ValidationError

from core.records import LETTERS, Item, Media
from core.video.embedding import Embed
from core.video.trees.moments import stated_spans
from core.video.trees.tree import Node, Span, Tree, clock_span, in_time, strings_in
from core.video.video_item import anchor_of, source_nodes
from core.video.words import sentences, terms

PASSAGE_CHARACTERS = 600
MOST_FRAMES = 4
THEN = ", then "
"""Joins the parts of an option that has one part for each probe."""


@dataclass(frozen=True)
class Passage:
    name: str
    """For people: "the event at 01:05–01:20"."""
    text: str


@dataclass(frozen=True)
class Frame:
    name: str
    picture: Media


class Probe(BaseModel, frozen=True, extra="forbid"):
    """A question about one frame. A key that spans frames is the sum or the list of the answers."""

    node: str
    ask: str
    subject: str = ""
    """What the question takes to be in the frame."""


@dataclass(frozen=True)
class Material:
    cards: tuple[Passage, ...] = ()
    """All the text that an agent can read."""
    anchored: tuple[Passage, ...] = ()
    """The text that should show the key."""
    frames: tuple[Frame, ...] = ()
    probes: tuple[Probe, ...] = ()
    """If not empty, what to ask of each frame in turn."""

    @property
    def everything(self) -> tuple[Passage, ...]:
        return tuple(dict.fromkeys(self.anchored + self.cards))

    @property
    def exceeds_cards(self) -> bool:
        """Whether there is evidence that the cards leave out, and so a reason to look."""
        return bool(self.frames) or not set(self.anchored) <= set(self.cards)


def key_index(item: Item) -> int | None:
    """The place of the item's key, if it has exactly one and that is an option."""
    letters = list(LETTERS[: len(item.options)])
    keys = item.accepted
    return letters.index(keys[0]) if len(keys) == 1 and keys[0] in letters else None


def passages(name: str, text: str) -> list[Passage]:
    """`text` in pieces that a small judge can take in, cut between sentences where possible."""
    pieces = [""]
    for sentence in sentences(text):
        for part in textwrap.wrap(sentence, PASSAGE_CHARACTERS):
            if len(pieces[-1]) + len(part) > PASSAGE_CHARACTERS:
                pieces.append("")
            pieces[-1] = f"{pieces[-1]} {part}".strip()
    return [Passage(name, piece) for piece in pieces if piece]


def node_passages(nodes: Iterable[Node]) -> tuple[Passage, ...]:
    return tuple(
        passage
        for node in nodes
        for passage in passages(f"the L{node.level} card at {clock_span(node.span)}", node.text)
    )


def text_material(item: Item) -> Material:
    """The material of a question that comes with its `source_text` and no tree."""
    text = "\n".join(strings_in(item.provenance.get("source_text")))
    found = tuple(passages("the source text", text))
    return Material(cards=found, anchored=found)


def tree_material(item: Item, tree: Tree) -> Material:
    """With no anchor, source nodes or time in its stem, a question's scope is the whole video."""
    nodes = in_time(tree.nodes.values())
    stated = stated_spans(item.question, tree.duration) or [(0, tree.duration)]
    span: Span = anchor_of(item, tree) or (min(stated)[0], max(end for _, end in stated))
    sources = source_nodes(item, tree)
    inside = [node for node in nodes if node.overlaps(span) and _is_in_scope(node, span)]
    probes = [(tree.find(probe.node), probe) for probe in probes_of(item)]
    if probes and all(node and node.frame for node, _ in probes):
        pictured = [node for node, _ in probes if node]
    else:
        probes = []
        leaves = [leaf for node in sources for leaf in tree.leaves(node)] or inside
        pictured = evenly([leaf for leaf in leaves if leaf.frame], MOST_FRAMES)
    return Material(
        cards=node_passages(nodes),
        anchored=node_passages({node.id: node for node in (*sources, *inside)}.values()),
        frames=tuple(
            Frame(f"the frame at {clock_span((moment(node),) * 2)}", node.frame)
            for node in pictured
            if node.frame
        ),
        probes=tuple(probe for _, probe in probes),
    )


def _is_in_scope(node: Node, span: Span) -> bool:
    """A scene's card speaks for a part of the scene only if that is most of it."""
    shared = min(node.end, span[1]) - max(node.start, span[0])
    return not node.children or shared >= (node.end - node.start) / 2


def moment(node: Node) -> float:
    """When a frame is on screen."""
    return node.start if node.frame_time is None else node.frame_time


def probes_of(item: Item) -> list[Probe]:
    try:
        return [Probe.model_validate(probe) for probe in item.provenance.get("probes", ())]
    except (ValidationError, TypeError):
        return []  # Another tool's field of the same name.


def evenly(nodes: Sequence[Node], most: int) -> list[Node]:
    if len(nodes) <= most:
        return list(nodes)
    return [nodes[(2 * place + 1) * len(nodes) // (2 * most)] for place in range(most)]


def shortlist(
    found: Sequence[Passage], option: str, claim: str, most: int, embed: Embed | None
) -> list[Passage]:
    """The passages most likely to bear a claim out: by the option's rare words, and by meaning."""
    distinct = list({passage.text: passage for passage in reversed(found)}.values())[::-1]
    if len(distinct) <= most:
        return distinct
    held = [set(terms(passage.text)) for passage in distinct]
    counts = Counter(term for words in held for term in words)
    scores = [0.0] * len(distinct)
    for text in (option, claim):
        weights = {term: math.log(1 + len(held) / (1 + counts[term])) for term in terms(text)}
        total = sum(weights.values()) or 1
        for place, words in enumerate(held):
            scores[place] += sum(weights[term] for term in weights if term in words) / total / 2
    if embed:
        query, *rows = embed([claim, *(passage.text for passage in distinct)])
        scores = [score + float(row @ query) for score, row in zip(scores, rows, strict=True)]
    best = sorted(range(len(distinct)), key=lambda place: -scores[place])[:most]
    return [distinct[place] for place in sorted(best)]

"""What a question is verified against: the text and frames at its anchor, and all the rest."""

import math
import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from pydantic import BaseModel, ValidationError

from core.boxes import Corners
from core.records import LETTERS, Item, Media, fingerprint
from core.video.claims import asks_for_absence
from core.video.embedding import Embed
from core.video.tasks import task_of
from core.video.trees.moments import beyond, stated_spans
from core.video.trees.tree import (
    LEVEL_NAMES,
    Node,
    Span,
    Tree,
    clock,
    clock_span,
    in_time,
    spread,
    strings_in,
)
from core.video.video_item import anchor_of, source_nodes
from core.video.words import sentences, terms

PASSAGE_CHARACTERS = 600
MOST_FRAMES = 16
FRAMES_ELSEWHERE = 4
MOST_PASSAGES = 60
_QUOTED_CHARACTERS = 240


@dataclass(frozen=True)
class Passage:
    name: str
    """For people and judges: "the event card at 01:05–01:20"."""
    text: str

    @property
    def quote(self) -> str:
        text = self.text[:_QUOTED_CHARACTERS] + "…" * (len(self.text) > _QUOTED_CHARACTERS)
        return f'{self.name} ("{text}")'


@dataclass(frozen=True)
class Frame:
    name: str
    picture: Media
    time: float = 0.0
    remark: str = ""
    """Tells a judge what time the picture stands for."""

    @property
    def quote(self) -> str:
        return self.name

    @classmethod
    def of(cls, node: Node) -> "Frame":
        assert node.frame
        remark = f", which stands for {clock_span(node.span)}"
        return cls(f"the frame at {clock(node.moment)}", node.frame, node.moment, remark)


class Probe(BaseModel, frozen=True, extra="forbid"):
    """A question on one frame that is simple enough for a small model."""

    node: str
    ask: str
    replies: dict[str, str]
    """The reply that each option implies: Yes, No or a digit. It may imply none."""
    crop: Corners | None = None
    """The part of the frame to show, in shares of its width and height."""


@dataclass(frozen=True)
class Material:
    cards: tuple[Passage, ...] = ()
    """All the text that an agent can read, in order of time."""
    anchored: tuple[Passage, ...] = ()
    """The text that should show the key. For a synopsis, the scenes' cards."""
    frames: tuple[Frame, ...] = ()
    """Those at the anchor, in order."""
    frames_left_out: int = 0
    frames_elsewhere: tuple[Frame, ...] = ()
    probes: Sequence[tuple[Frame, Probe]] = ()
    is_timed: bool = False
    """Whether the stem names its time, so that other times cannot answer it."""
    is_synopsis: bool = False

    @property
    def everything(self) -> tuple[Passage, ...]:
        return tuple(dict.fromkeys(self.cards + self.anchored))

    @property
    def all_frames(self) -> list[Frame]:
        return sorted(self.frames + self.frames_elsewhere, key=lambda frame: frame.time)

    @property
    def exceeds_cards(self) -> bool:
        """Whether there is evidence that the cards leave out, and so a reason to look."""
        return bool(self.frames) or not set(self.anchored) <= set(self.cards)

    def in_time(self, found: Sequence[Passage]) -> Sequence[Passage]:
        """Those passages that can bear on the stem, for a reader who does not heed times."""
        anchored = set(self.anchored)
        return [passage for passage in found if passage in anchored] if self.is_timed else found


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
    names = ((f"the {LEVEL_NAMES[n.level]} card at {clock_span(n.span)}", n.text) for n in nodes)
    return tuple(passage for name, text in names for passage in passages(name, text))


def text_material(item: Item) -> Material:
    """The material of a question that comes with its `source_text` and no tree."""
    text = "\n".join(strings_in(item.provenance.get("source_text")))
    found = tuple(passages("the source text", text))
    return Material(cards=found, anchored=found)


def tree_material(item: Item, tree: Tree) -> Material:
    """A question's scope is its anchor and the times in its stem; with neither, the whole video."""
    stated, anchor = stated_spans(item.question, tree.duration), anchor_of(item, tree)
    task = task_of(item)
    is_synopsis = bool(task and task.is_synopsis)
    if not stated and (not anchor or is_synopsis or asks_for_absence(item.question)):
        spans = [(0.0, tree.duration)]
    elif anchor:
        spans = [anchor, *beyond(anchor, stated)]
    else:
        spans = [(min(stated)[0], max(end for _, end in stated))]
    found = span_material(tree, spans, source_nodes(item, tree), is_synopsis=is_synopsis)
    return replace(found, is_timed=bool(stated), probes=_probes(item, tree))


def span_material(
    tree: Tree, spans: Sequence[Span], sources: Sequence[Node], *, is_synopsis: bool
) -> Material:
    nodes = in_time(tree.nodes.values())
    named = {node.id for source in sources for node in (source, *tree.leaves(source))}
    inside = [n for n in nodes if n.id in named or any(_is_in_scope(n, span) for span in spans)]
    pictured = [node for node in inside if node.frame]
    within = {node.id for node in inside}
    others = [node for node in nodes if node.frame and node.id not in within]
    scenes = [scene for scene in tree.roots if scene.id in within and scene.text]
    return Material(
        cards=node_passages(nodes),
        anchored=node_passages(scenes if is_synopsis and scenes else inside),
        frames=tuple(map(Frame.of, spread(pictured, MOST_FRAMES))),
        frames_left_out=max(0, len(pictured) - MOST_FRAMES),
        frames_elsewhere=tuple(map(Frame.of, spread(others, FRAMES_ELSEWHERE))),
        is_synopsis=is_synopsis,
    )


def _is_in_scope(node: Node, span: Span) -> bool:
    """A scene's card speaks for a part of it only if that is most of it. A sliver is not enough."""
    shared = min(node.end, span[1]) - max(node.start, span[0])
    half = (node.end - node.start) / 2
    least = half if node.children else min(half, (span[1] - span[0]) / 2, 1)
    return node.overlaps(span) and shared >= least


def _probes(item: Item, tree: Tree) -> list[tuple[Frame, Probe]]:
    """A template's probes, for as long as the question is worded as they assume."""
    if item.provenance.get("probed") != wording_mark(item):
        return []
    try:
        probes = [Probe.model_validate(probe) for probe in item.provenance.get("probes", ())]
    except (ValidationError, TypeError):
        return []
    nodes = [node for probe in probes if (node := tree.find(probe.node)) and node.frame]
    return list(zip(map(Frame.of, nodes), probes, strict=True)) if len(nodes) == len(probes) else []


def wording_mark(item: Item) -> str:
    return "w" + fingerprint(item.question, sorted(item.options))[:8]


def within_reach(
    found: Sequence[Passage], material: Material, about: str, embed: Embed | None
) -> list[Passage]:
    """What fits in one prompt, in order: the anchored passages, and the nearest of the others."""
    anchored = set(material.anchored)
    near, far = [p for p in found if p in anchored], [p for p in found if p not in anchored]
    if not material.is_synopsis and len(near) > MOST_PASSAGES:
        near = shortlist(near, about, about, MOST_PASSAGES, embed)
    if len(far) > MOST_PASSAGES:
        far = shortlist(far, about, about, MOST_PASSAGES, embed)
    kept = {*near, *far}
    return [passage for passage in found if passage in kept]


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

"""What a detector is sure of in a video's frames, and in the seconds around them."""

import asyncio
import functools
import itertools
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml

from core.boxes import Box, Size
from core.media import MediaStore
from core.models.detector import Detector, detect
from core.records import Media
from core.video.trees.decode import decode, frames_at
from core.video.trees.index import store_picture
from core.video.trees.segment import EVENTS, picture_changes
from core.video.trees.tree import Node, Tree

SURE = 0.2
"""The score from which a box is taken for a thing."""
TRACE = 0.1
"""A noun with no box that scores as much is absent."""
RIVAL = 0.6
"""A further box with this share of the weakest sure one's score leaves the count in doubt."""
_SAME_THING = 0.5
_AREAS = (0.005, 0.7)
"""The shares of a picture between which a box can be checked, and is no backdrop."""


@functools.cache
def plurals() -> Mapping[str, str]:
    """Every noun that is looked for."""
    return dict(yaml.safe_load(Path(__file__).with_name("things.yaml").read_text(encoding="utf-8")))


@dataclass(frozen=True)
class Census:
    """One picture's things. A noun that is left out is in doubt; one with no box is absent."""

    size: Size
    things: Mapping[str, Sequence[Box]]
    likely: frozenset[str]
    """The nouns with any sure box, however many there may be."""

    def count(self, noun: str) -> int | None:
        return len(self.things[noun]) if noun in self.things else None

    @property
    def lone(self) -> dict[str, Box]:
        """The things of which there is exactly one."""
        return {noun: boxes[0] for noun, boxes in self.things.items() if len(boxes) == 1}


def take_census(candidates: Mapping[str, Sequence[Box]], size: Size) -> Census:
    traces = {noun: [b for b in boxes if b.score >= TRACE] for noun, boxes in candidates.items()}
    everything = [box for boxes in traces.values() for box in boxes]
    things, likely = {}, set()
    for noun, boxes in traces.items():
        distinct = [box for box in boxes if _is_best(box, boxes)]
        sure = [box for box in distinct if box.score >= SURE and _is_best(box, everything)]
        likely |= {noun} if sure else set()
        bar = RIVAL * min((box.score for box in sure), default=0)
        rivals = [box for box in distinct if box not in sure and box.score >= bar]
        fit = all(_AREAS[0] <= box.area / (size[0] * size[1]) <= _AREAS[1] for box in sure)
        nested = any(a.share_in(b) > _SAME_THING for a, b in itertools.permutations(sure, 2))
        if fit and not rivals and not nested:
            things[noun] = sure
    return Census(size, things, frozenset(likely))


def _is_best(box: Box, others: Sequence[Box]) -> bool:
    return not any(o.score > box.score and o.overlap(box) > _SAME_THING for o in others)


class Sightings:
    """The detector's boxes are cached, so a picture is looked at once."""

    def __init__(self, detector: Detector, media: MediaStore, cache_dir: Path) -> None:
        self.name, self._detector = detector.name, detector
        self._media, self._cache_dir = media, cache_dir
        self._stills = MediaStore(cache_dir / "stills")
        self._lock = threading.Lock()
        self._known: dict[object, Census] = {}

    async def of(self, node: Node) -> Census:
        if node.frame not in self._known:
            assert node.frame
            self._known[node.frame] = await asyncio.to_thread(self._look, node.frame, self._media)
        return self._known[node.frame]

    async def at(self, tree: Tree, node: Node, second: int) -> Census:
        """The clip at a whole second. In a tree without its clip, `node` stands for it."""
        if not tree.clip:
            return await self.of(node)
        if (tree.clip, second) not in self._known:
            self._known[tree.clip, second] = await asyncio.to_thread(self._still, tree.clip, second)
        return self._known[tree.clip, second]

    async def is_one_shot(self, tree: Tree, first: int, last: int) -> bool:
        """Whether the clip runs without a cut between two seconds."""

        def sudden(clip: Media) -> Sequence[float]:
            frames = decode(self._media.path(clip), first)
            shown = itertools.takewhile(lambda frame: frame.time <= last, frames)
            return picture_changes(frame for frame in shown if frame.time >= first).sudden

        changes = await asyncio.to_thread(sudden, tree.clip) if tree.clip else ()
        return bool(changes) and max(changes) < EVENTS.clear_change

    def _still(self, clip: Media, second: int) -> Census:
        [frame] = frames_at(self._media.path(clip), [second], max(0, second - 1))
        return self._look(store_picture(frame.image(), self._stills), self._stills)

    def _look(self, picture: Media, media: MediaStore) -> Census:
        with self._lock:
            found = detect(self._detector, picture, list(plurals()), media, self._cache_dir)
        return take_census(found, media.image(picture).size)

"""Cutting a video into scenes, events and frames at the places where it changes most."""

import bisect
import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.video.trees.decode import Frame
from core.video.trees.tree import Level, Node, Span

_LOOKS_PER_SECOND = 4
_SETTING_SECONDS = 5.0
"""A scene ends where this much time before a cut looks unlike this much time after it."""


@dataclass(frozen=True)
class Pace:
    """A piece is never cut under `shortest`, always over `longest`, and else at a clear change."""

    shortest: float
    longest: float
    clear_change: float


SCENES = Pace(shortest=12, longest=120, clear_change=0.45)
EVENTS = Pace(shortest=3, longest=12, clear_change=0.2)


@dataclass(frozen=True)
class Changes:
    """The times at which a cut may fall, with how much changes there, from 0 to 1."""

    duration: float
    times: Sequence[float]
    sudden: Sequence[float]
    lasting: Sequence[float]


def picture_changes(frames: Iterable[Frame]) -> Changes:
    """Compare thumbnails a few times a second, keeping only their colour histograms."""
    times: list[float] = []
    sudden: list[float] = []
    colours: list[NDArray[np.float32]] = []
    before: NDArray[np.float32] | None = None
    duration = 0.0
    for frame in frames:
        duration = frame.end
        if times and frame.time < times[-1] + 1 / _LOOKS_PER_SECOND:
            continue
        pixels = np.asarray(frame.image(64).resize((16, 16)))
        bins = (pixels // 64 * (16, 4, 1)).sum(axis=2).ravel()
        colours.append((np.bincount(bins, minlength=64) / bins.size).astype(np.float32))
        now = (pixels / 255).astype(np.float32)
        moved = 0.0 if before is None else min(1.0, 2 * float(np.abs(now - before).mean()))
        sudden.append((moved + _distance(colours[-2:][:1], colours[-1:])) / 2)
        times.append(frame.time)
        before = now
    lasting = []
    for at, time in enumerate(times):
        first = min(bisect.bisect_left(times, time - _SETTING_SECONDS), max(0, at - 1))
        last = bisect.bisect_left(times, time + _SETTING_SECONDS)
        change = _distance(colours[first:at], colours[at:last]) if at else 0.0
        lasting.append((2 * change + sudden[at]) / 3)
    return Changes(round(duration, 2), times, sudden, lasting)


def _distance(one: Sequence[NDArray[np.float32]], other: Sequence[NDArray[np.float32]]) -> float:
    return float(np.abs(np.mean(one, axis=0) - np.mean(other, axis=0)).sum() / 2)


def cut(span: Span, times: Sequence[float], change: Sequence[float], pace: Pace) -> list[Span]:
    """Split `span` again and again at its greatest change; among equals, nearest the middle."""
    done, waiting = [], [span]
    while waiting:
        start, end = waiting.pop()
        allowed = range(
            bisect.bisect_left(times, start + pace.shortest),
            bisect.bisect_right(times, end - pace.shortest),
        )
        middle = (start + end) / 2
        best = max(
            allowed, key=lambda at: (round(change[at], 2), -abs(times[at] - middle)), default=None
        )
        if best is not None and (change[best] >= pace.clear_change or end - start > pace.longest):
            waiting += [(times[best], end), (start, times[best])]
        else:
            done.append((start, end))
    return done


def scenes_and_events(changes: Changes) -> list[list[Span]]:
    """Each scene's events. Together they cover the video with no gap."""
    scenes = cut((0.0, changes.duration), changes.times, changes.lasting, SCENES)
    return [cut(scene, changes.times, changes.sudden, EVENTS) for scene in scenes]


def frame_slots(event: Span, fps: float) -> list[Span]:
    """Equal parts of an event, about `fps` to a second and at least one."""
    start, end = event
    count = max(1, math.floor((end - start) * fps + 0.5))
    edges = [start + (end - start) * at / count for at in range(count + 1)]
    return list(itertools.pairwise(edges))


def blank_nodes(video_id: str, scenes: Sequence[Mapping[Span, Sequence[Span]]]) -> dict[str, Node]:
    """Nodes without cards, parents first, from each scene's events with their frames' slots."""
    nodes: dict[str, Node] = {}

    def add(name: str, level: Level, span: Span, children: int) -> tuple[str, ...]:
        names = tuple(f"{name}_L{level + 1}_{at:03}" for at in range(children))
        start, end = round(span[0], 3), round(span[1], 3)
        nodes[name] = Node(id=name, level=level, start=start, end=end, children=names)
        return names

    for at, events in enumerate(scenes):
        whole = min(start for start, _ in events), max(end for _, end in events)
        names = add(f"{video_id}_L1_{at:03}", 1, whole, len(events))
        for event_name, (event, slots) in zip(names, events.items(), strict=True):
            for name, slot in zip(add(event_name, 2, event, len(slots)), slots, strict=True):
                add(name, 3, slot, 0)
    return nodes

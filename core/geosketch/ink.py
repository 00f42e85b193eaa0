"""Which stretches of a line a figure already draws."""

import math
from collections.abc import Iterator

from core.geosketch import plane
from core.geosketch.graph import Graph
from core.geosketch.parts import Stroke

SAME_STROKE = 0.015
"""Strokes nearer to each other than this share of the figure look like one."""


def strokes(graph: Graph) -> Iterator[tuple[Stroke, float, float]]:
    """Every straight stroke, with how far it runs in units of its own two points."""
    yield from ((stroke, 0.0, 1.0) for stroke in graph.segments)
    yield from ((stroke, 0.0, math.inf) for stroke in graph.rays)
    yield from ((stroke, -math.inf, math.inf) for stroke in graph.lines)


def undrawn(graph: Graph, segment: plane.Line, *, by_source: bool = False) -> list[plane.Line]:
    """The parts of `segment` that no stroke covers; with `by_source`, no stroke of the source."""
    a, b = segment
    if a == b:
        return []
    slack = SAME_STROKE * graph.scale
    covered = []
    for stroke, low, high in strokes(graph):
        line = graph.line(stroke.points)
        if (by_source and stroke.is_new) or line[0] == line[1] or plane.sine(line, segment) > 0.15:
            continue
        ends = [plane.project(end, line, low, high) for end in segment]
        if all(plane.distance(end, segment) <= slack for end in ends):
            covered.append(sorted(plane.along(end, segment) for end in ends))
    gaps, reached, least = [], 0.0, min(slack / abs(b - a), 0.5)
    for start, stop in [*sorted(covered), [1.0, 1.0]]:
        if min(start, 1.0) - reached > least:
            gaps.append((a + (b - a) * reached, a + (b - a) * min(start, 1.0)))
        reached = max(reached, stop)
    return gaps

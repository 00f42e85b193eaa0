"""Where strokes end and cross: the figure's points."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from core.geosketch import plane
from core.geosketch.perception.ink import along_circle, along_segment, sample, spots_of, spread
from core.geosketch.perception.shapes import Line, Ring, Shape
from core.geosketch.perception.sheet import Sheet

_SHALLOWEST = 0.07
_STUB = 24


@dataclass(frozen=True)
class Node:
    at: complex
    weight: float
    """How exactly the strokes fix it: 1 for a right angle, more for a dot."""
    drawn: bool = True


def reach(sheet: Sheet) -> float:
    """How far apart two places can be and still be one point."""
    return 5 + 0.8 * sheet.pen


def crossings(a: Shape, b: Shape, slack: float) -> Iterator[Node]:
    """Where two shapes cross or touch, taking lines as endless."""
    if isinstance(a, Line) and isinstance(b, Line):
        if (sine := plane.sine(a.ends, b.ends)) > _SHALLOWEST:
            yield Node(plane.meet(a.ends, b.ends), sine)
    elif isinstance(a, Line) and isinstance(b, Ring):
        yield from _line_meets_ring(a, b, slack)
    elif isinstance(b, Line):
        yield from crossings(b, a, slack)
    elif isinstance(a, Ring) and abs(a.center - b.center) > 2 * slack:
        for at in plane.circles_meet(a.center, a.radius, b.center, b.radius, slack):
            yield Node(at, max(0.1, plane.sine((a.center, at), (b.center, at))))


def _line_meets_ring(line: Line, ring: Ring, slack: float) -> Iterator[Node]:
    def radius_toward(spot: complex) -> float:
        return ring.radius + (ring.oval.conjugate() * plane.unit(spot - ring.center) ** 2).real

    radius = radius_toward(plane.project(ring.center, line.ends))
    for rough in plane.line_meets_circle(line.ends, ring.center, radius, slack):
        exact = plane.line_meets_circle(line.ends, ring.center, radius_toward(rough), slack)
        at = min(exact, key=lambda spot: abs(spot - rough), default=rough)
        yield Node(at, max(0.05, abs(plane.dot(line.direction, plane.unit(at - ring.center)))))


def touch_slack(sheet: Sheet) -> float:
    return 1.2 + 0.45 * sheet.pen


def find_dots(sheet: Sheet, shapes: Sequence[Shape]) -> list[Node]:
    """Round, solid marks that are wider than the strokes through them."""
    depth = np.minimum(sheet.depth * 10, 255).astype(np.uint8)
    peaks = spots_of((depth == spread(depth, 9)) & (sheet.depth > 0.62 * sheet.pen + 1.3))
    dots: list[Node] = []
    for peak in peaks[:200].tolist():
        radius = float(sheet.depth[int(peak.imag), int(peak.real)])
        if any(abs(dot.at - peak) < 2 * radius for dot in dots):
            continue
        around = peak + (np.arange(-2, 3) + 1j * np.arange(-2, 3)[:, None]).ravel()
        peak = complex(around[sample(sheet.depth, around) > radius - 0.8].mean())
        through = [shape for shape in shapes if shape.gap(peak) < radius]
        widths = [shape.width for shape in through if isinstance(shape, Line)]
        rim = along_circle(peak, 1.25 * radius + 1.2, 32)
        stray = sample(sheet.ink, rim) > 0
        for shape in through:
            stray &= shape.gaps(rim) > max(widths, default=sheet.pen) / 2 + 1
        wide = 2 * radius > 1.25 * max(widths, default=0) + 2
        if wide and stray.sum() <= bool(through) and not _is_a_merger(peak, radius, through):
            dots.append(Node(peak, 3))
    return dots


def _is_a_merger(peak: complex, radius: float, through: Sequence[Shape]) -> bool:
    """Whether the ink is thick because strokes run together, or because it is an arrowhead."""
    lines = [shape for shape in through if isinstance(shape, Line)]
    if len(through) == 1 and lines:
        return any(1.7 * radius + 1 < abs(end - peak) < 4.5 * radius for end in lines[0].ends)
    return len(through) > 1


def trim(sheet: Sheet, line: Line, others: Sequence[Shape], dots: Sequence[Node]) -> Line:
    """Ends a line where it meets another shape: its ink alone runs on through theirs."""
    meetings = [
        node
        for other in others
        for node in crossings(line, other, touch_slack(sheet))
        if other.gap(node.at) < reach(sheet) * (2.5 if _is_dashed(other) else 1)
    ]
    meetings += [dot for dot in dots if plane.distance(dot.at, line.ends) < reach(sheet) / 2]
    path = along_segment(*line.ends)
    own = np.ones(len(path), dtype=bool)
    for other in others:
        width = other.width if isinstance(other, Line) else sheet.pen
        own &= other.gaps(path) > width / 2 + 2
    if line.dashes:
        own = np.abs(path[:, None] - np.array(line.dashes)).min(axis=1) < 5
    if not own.any():
        return line
    first, last = path[own][[0, -1]].tolist()
    start = _end(sheet, line.reversed(), first, meetings)
    return replace(line, start=start, end=_end(sheet, line, last, meetings))


def _is_dashed(shape: Shape) -> bool:
    return isinstance(shape, Line) and shape.dashed


def _end(sheet: Sheet, line: Line, last_own: complex, meetings: Sequence[Node]) -> complex:
    def beyond(spot: complex) -> float:
        return plane.dot(spot - line.end, line.direction)

    slack = reach(sheet) * (2.2 if line.dashed else 1)
    low = beyond(last_own) - reach(sheet)
    near = [node for node in meetings if low - 2 * (node.weight > 1) <= beyond(node.at) <= slack]
    if not near:
        # A stub this short is a letter that touches the line, or a line that stops just short.
        near = [
            node
            for node in meetings
            if -_STUB < beyond(node.at) < (1.6 + (node.weight > 1)) * slack
        ]
    if not near:
        return line.end - line.direction * min(line.width / 2, line.length / 4)

    def agreement(node: Node) -> float:
        return sum(n.weight for n in near if abs(n.at - node.at) < 4) + beyond(node.at) / 200

    return plane.project(max(near, key=agreement).at, line.ends)


def find_nodes(
    sheet: Sheet, lines: Sequence[Line], rings: Sequence[Ring], dots: Sequence[Node]
) -> list[Node]:
    near = reach(sheet)
    shapes: list[Shape] = [*lines, *rings]
    found = [*dots]
    for a, b in combinations(shapes, 2):
        for node in crossings(a, b, touch_slack(sheet)):
            if a.gap(node.at) < near / 2 and b.gap(node.at) < near / 2:
                found.append(node)
    found += [Node(end, 0.3) for line in lines for end in line.ends]
    for ring in rings:
        if not any(abs(dot.at - ring.center) < 0.08 * ring.radius for dot in dots):
            found.append(Node(ring.center, 0.5, drawn=False))
    found += [Node(end, 0.04) for r in rings if not r.is_whole for end in r.ends]
    nodes: list[Node] = []
    for node in sorted(found, key=lambda node: -node.weight):
        # A shallow crossing is poorly fixed, so it joins a better point from further away.
        radius = max(near, min(3.5 * near, 0.7 * sheet.pen / node.weight))
        index = min(range(len(nodes)), key=lambda i: abs(nodes[i].at - node.at), default=None)
        if index is None or abs(nodes[index].at - node.at) > radius:
            nodes.append(node)
        else:
            kept = nodes[index]
            at = kept.at + (node.at - kept.at) * node.weight**2 / (kept.weight + node.weight) ** 2
            nodes[index] = Node(at, kept.weight + node.weight, kept.drawn or node.drawn)
    return nodes

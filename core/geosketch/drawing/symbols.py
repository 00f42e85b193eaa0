"""The textbook's signs for relations: squares, ticks, arrows and arcs. All sizes are pixels."""

import cmath
import itertools
from collections.abc import Iterator, Sequence

from core.geosketch import ink, plane
from core.geosketch import relations as rel
from core.geosketch.drawing.shapes import arc_points
from core.geosketch.graph import Graph

Path = tuple[complex, ...]
Names = tuple[str, ...]

_PLACES = {
    ("tick", False): (0.5, 0.38, 0.62),
    ("tick", True): (0.5, 0.38, 0.62),
    ("arrow", False): (0.62, 0.72, 0.38),
    ("arrow", True): (0.3, 0.2, 0.8),
}
"""Where along a stroke a sign may go, by whether an action made it. Lengths sit in the middle."""


def symbols(graph: Graph, relation: rel.BaseRelation, em: float) -> list[Path]:
    """The signs for one relation, where the strokes that they would sit on are drawn."""
    if isinstance(relation, rel.Foot):
        return _square(graph, (relation.point, relation.foot), relation.line, em)
    if isinstance(relation, rel.Perpendicular):
        return _square(graph, *relation.lines, em)
    sign, members = _members(relation)
    if not members or not all(_is_drawn(graph, names) for names in members):
        return []
    count = _count(graph, sign, members[0])
    if sign == "arc":
        return [
            angle_arc(
                graph.at(a), graph.at(vertex), graph.at(b), em * (1.25 + 0.25 * ring + 0.15 * index)
            )
            for index, (a, vertex, b) in enumerate(members)
            for ring in range(count)
        ]
    lines = [(graph.at(a), graph.at(b)) for a, b in members]
    heading = lines[0][1] - lines[0][0]
    if plane.dot(heading, 1 - 0.3j) < 0:  # Arrows point right, or up.
        heading = -heading
    shares = _PLACES[sign, relation.is_new]
    return [
        path for line in lines for path in _along(graph, line, heading, shares, sign, count, em)
    ]


def angle_arc(a: complex, vertex: complex, b: complex, radius: float) -> Path:
    sweep = cmath.phase(plane.unit(b - vertex) * plane.unit(a - vertex).conjugate())
    radius = min(radius, 0.6 * abs(a - vertex), 0.6 * abs(b - vertex))
    return arc_points(vertex, radius, cmath.phase(a - vertex), sweep)


def _members(relation: rel.BaseRelation) -> tuple[str, Sequence[Names]]:
    if isinstance(relation, rel.Parallel):
        return "arrow", relation.lines
    if isinstance(relation, rel.EqualLength):
        return "tick", relation.segments
    if isinstance(relation, rel.Midpoint):
        return "tick", [(end, relation.point) for end in relation.segment]
    if isinstance(relation, rel.EqualAngle):
        return "arc", relation.angles
    return "", ()


def _count(graph: Graph, sign: str, member: Names) -> int:
    """How many signs `member` gets: one number for each class of equal or parallel things."""
    classes: list[set[Names]] = []
    for relation in graph.relations:
        kind, members = _members(relation)
        if kind == sign and relation.source not in ("perceived", "derived"):
            joined = {min(names, names[::-1]) for names in members}
            touching = [known for known in classes if known & joined]
            if touching:
                touching[0].update(joined, *touching[1:])
                classes = [known for known in classes if all(known is not t for t in touching[1:])]
            else:
                classes.append(joined)
    key = min(member, member[::-1])
    return next((number for number, known in enumerate(classes, 1) if key in known), 1)


def _is_drawn(graph: Graph, names: Names) -> bool:
    lines = [graph.line(pair) for pair in itertools.pairwise(names)]
    return all(a != b and not ink.undrawn(graph, (a, b)) for a, b in lines)


def _along(
    graph: Graph,
    line: plane.Line,
    heading: complex,
    shares: Sequence[float],
    sign: str,
    count: int,
    em: float,
) -> Iterator[Path]:
    a, b = line
    way = plane.unit(b - a if plane.dot(b - a, heading) >= 0 else a - b) * em
    spots = [a + (b - a) * share for share in shares]
    clear = (s for s in spots if all(abs(s - graph.at(name)) > em * 0.7 for name in graph.points))
    middle = next(clear, spots[0])
    for index in range(count):
        at = middle + way * 0.28 * (index - (count - 1) / 2)
        if sign == "tick":
            yield at + way * 0.36j, at - way * 0.36j
        else:
            yield at + way * (-0.3 + 0.28j), at + way * 0.1, at + way * (-0.3 - 0.28j)


def _square(graph: Graph, first: tuple[str, str], second: tuple[str, str], em: float) -> list[Path]:
    lines = graph.line(first), graph.line(second)
    if plane.sine(*lines) < 0.7:
        return []
    corner = plane.meet(*lines)
    arms = []
    for line in lines:
        farther = max(line, key=lambda end: abs(end - corner)) - corner
        probes = [plane.unit(farther) * em * 0.6 * sign for sign in (1, -1)]
        drawn = [arm for arm in probes if not ink.undrawn(graph, (corner, corner + arm))]
        if not drawn:
            return []
        arms.append(drawn[0] * min(1.0, abs(farther) / em))
    return [(corner + arms[0], corner + arms[0] + arms[1], corner + arms[1])]

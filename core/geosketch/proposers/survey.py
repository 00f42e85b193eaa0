"""What a geometer sees in a figure before drawing: its polygons, chords and parallels."""

import itertools
import string
from collections.abc import Iterator
from functools import cached_property

from core.geosketch import ink, plane
from core.geosketch.graph import Graph
from core.geosketch.parts import Circle, Pair
from core.geosketch.relations import BaseRelation, OnCircle, OnLine, Perpendicular
from core.geosketch.validator import CLOSE

MOST_POINTS = 16
"""Polygons are looked for among this many points, the goal's first."""


def fresh_names(graph: Graph, count: int, avoid: str = "") -> list[str]:
    """Letters that neither the figure nor the text `avoid` uses."""
    letters = "HMNKPQTEFG" + string.ascii_uppercase.replace("I", "").replace("O", "")
    numbered = (f"H{number}" for number in itertools.count(1))
    free = (
        name
        for name in itertools.chain(dict.fromkeys(letters), numbered)
        if name not in graph.points and name not in avoid
    )
    return list(itertools.islice(free, count))


class Survey:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.goal = graph.goal.points if graph.goal else ()
        self.asks = graph.goal.kind if graph.goal else "other"
        self._slack = CLOSE["distance"] * graph.scale
        drawn = [name for name, point in graph.points.items() if point.drawn]
        self.points = sorted(drawn, key=lambda name: name not in self.goal)[:MOST_POINTS]

    def holds(self, relation: BaseRelation) -> bool:
        return relation.residual(self.graph) <= CLOSE[relation.unit]

    def is_open(self, a: str, b: str) -> bool:
        """Whether most of a segment is still to be drawn."""
        start, end = self.graph.line((a, b))
        gaps = ink.undrawn(self.graph, (start, end))
        return sum(abs(q - p) for p, q in gaps) > max(0.6 * abs(end - start), 4 * self._slack)

    @cached_property
    def joined(self) -> dict[str, list[str]]:
        """For each point, those that an unbroken stroke leads to."""
        found: dict[str, list[str]] = {name: [] for name in self.points}
        for a, b in itertools.combinations(self.points, 2):
            line = self.graph.line((a, b))
            if abs(line[1] - line[0]) > 3 * self._slack and not ink.undrawn(self.graph, line):
                found[a].append(b)
                found[b].append(a)
        return found

    @cached_property
    def sides(self) -> list[Pair]:
        return [(a, b) for a, others in self.joined.items() for b in others if a < b]

    def bends(self, a: str, vertex: str, b: str) -> bool:
        return plane.sine(self.graph.line((vertex, a)), self.graph.line((vertex, b))) > 0.15

    def triangles(self) -> Iterator[tuple[str, str, str]]:
        """Each drawn triangle three times: an apex, then its base."""
        for apex, others in self.joined.items():
            for a, b in itertools.combinations(others, 2):
                if b in self.joined[a] and self.bends(a, apex, b) and self.bends(apex, a, b):
                    yield apex, a, b

    @cached_property
    def quadrilaterals(self) -> list[tuple[str, str, str, str]]:
        """Each drawn convex quadrilateral, once from each of its corners."""
        return [
            (a, b, c, d)
            for a, others in self.joined.items()
            for b, d in itertools.permutations(others, 2)
            for c in self.joined[b]
            if c != a and c in self.joined[d] and self._turns_one_way((a, b, c, d))
        ]

    def _turns_one_way(self, names: tuple[str, ...]) -> bool:
        corners = [self.graph.at(name) for name in names]
        ways = [plane.unit(corner - corners[i - 1]) for i, corner in enumerate(corners)]
        return all(plane.cross(ways[i - 1], way) > 0.15 for i, way in enumerate(ways))

    def on(self, circle: Circle) -> list[str]:
        return [p for p in self.points if self.holds(OnCircle(point=p, circle=circle.id))]

    def between(self, point: str, segment: Pair) -> bool:
        return self.holds(OnLine(type="on_segment", point=point, line=segment))

    def drop(self, point: str, line: Pair) -> float | None:
        """Where along `line` a perpendicular from `point` lands; None if it would show nothing."""
        start, ends = self.graph.at(point), self.graph.line(line)
        foot = plane.project(start, ends)
        crowded = any(abs(foot - self.graph.at(name)) < 4 * self._slack for name in self.points)
        gaps = ink.undrawn(self.graph, (start, foot))
        if crowded or sum(abs(q - p) for p, q in gaps) < max(
            0.9 * abs(foot - start), 5 * self._slack
        ):
            return None
        return plane.along(foot, ends)

    def has_height(self, *sides: Pair) -> bool:
        """Whether a perpendicular to one of a polygon's sides is drawn already."""
        return any(
            self.holds(Perpendicular(lines=(side, drawn)))
            for side in sides
            for drawn in self.sides
            if {*drawn} & {name for corner in sides for name in corner}
        )

    def tidiness(self, lines: list[plane.Line]) -> float:
        """1 for clean new lines; less if they graze or cross strokes, or crowd a measure."""
        graph, worth = self.graph, 1.0
        drawn = [graph.line(side) for side in self.sides]
        angles = [m.points for m in graph.measures if m.kind == "angle"]
        for start, end in (ends for a, b in lines for ends in ((a, b), (b, a))):
            arms = [q for a, b in drawn for p, q in ((a, b), (b, a)) if p == start]
            if any(0.01 < plane.angle(end, start, arm) < 0.2 for arm in arms):
                worth *= 0.3
            for a, vertex, b in (map(graph.at, names) for names in angles):
                parts = plane.angle(a, start, end), plane.angle(end, start, b)
                inside = sum(parts) < plane.angle(a, vertex, b) + 0.01 and min(parts) > 0.05
                worth *= 0.7 if vertex == start and inside else 1
        labelled = [sum(map(graph.at, m.points)) / 2 for m in graph.measures if m.kind == "length"]
        for line in lines:
            # A length's label stands beside its middle, and would seem to be the new line's.
            beside = (at for at in labelled if 0.1 < plane.along(at, line) < 0.9)
            worth *= (
                0.8 if any(plane.distance(at, line) < 0.2 * graph.scale for at in beside) else 1
            )
            spots = [(plane.meet(line, s), s) for s in drawn if plane.sine(line, s) > 0.05]
            crossings = {
                round(plane.along(spot, line), 1)
                for spot, side in spots
                if all(0.05 < plane.along(spot, ends) < 0.95 for ends in (line, side))
            }
            worth *= 0.75 ** len(crossings)
        return worth

"""Tells the figure's lines from marks on it: ticks, right angles, leaders and dimension lines."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from core.geosketch import plane
from core.geosketch.perception.junctions import Node, reach, trim
from core.geosketch.perception.shapes import Line, Ring, Shape
from core.geosketch.perception.sheet import SIZE, Sheet

_SHORT = 0.11 * SIZE
_LONG = 0.45 * SIZE


def figure_lines(
    sheet: Sheet, lines: Sequence[Line], rings: Sequence[Ring], dots: Sequence[Node]
) -> list[Line]:
    """The lines that belong to the figure, each ending where it meets the others."""
    kept = list(lines)
    while True:
        trimmed = [trim(sheet, a, [*(b for b in kept if b is not a), *rings], dots) for a in kept]
        marks = _Judge(sheet, trimmed, rings, dots).marks()
        if not marks:
            return trimmed
        kept = [line for index, line in enumerate(kept) if index not in marks]


def figure_rings(sheet: Sheet, lines: Sequence[Line], rings: Sequence[Ring]) -> list[Ring]:
    """Without the short arcs that are leaders or mark angles: the figure's end on its strokes."""

    shapes: list[Shape] = [*lines, *rings]

    def is_tied(ring: Ring, end: complex) -> bool:
        return any(s.gap(end) < 1.5 * reach(sheet) for s in shapes if s is not ring)

    return [
        ring
        for ring in rings
        if ring.sweep > np.radians(170)
        or (ring.radius > 0.14 * SIZE and all(is_tied(ring, end) for end in ring.ends))
    ]


class _Judge:
    def __init__(
        self, sheet: Sheet, lines: Sequence[Line], rings: Sequence[Ring], dots: Sequence[Node]
    ) -> None:
        self._lines, self._rings, self._dots = lines, rings, dots
        self._near = reach(sheet)
        self._shapes: list[Shape] = [*lines, *rings]
        solid = [line for line in lines if not line.dashed]
        longest = sorted(solid, key=lambda line: -line.length)[:5]
        self._main = max(longest, key=lambda line: line.length * line.width, default=None)

    def marks(self) -> set[int]:
        found = {index for index, line in enumerate(self._lines) if self._is_a_mark(line)}
        small = [(i, line) for i, line in enumerate(self._lines) if line.length < 0.17 * SIZE]
        for (i, a), (j, b) in combinations(small, 2):
            if self._mark_a_right_angle(a, b):
                found |= {i, j}
        return found | self._radicals()

    def _radicals(self) -> set[int]:
        """Two short lines that only touch each other, beside a larger figure, are a root sign."""
        touching = {
            index: [s for s in self._shapes if s is not line and s.gaps(line.path()).min() < 3]
            for index, line in enumerate(self._lines)
            if line.length < 0.25 * SIZE
        }
        pairs = [
            (i, j)
            for i, j in combinations(touching, 2)
            if touching[i] == [self._lines[j]] and touching[j] == [self._lines[i]]
        ]
        found = {index for pair in pairs for index in pair}
        return found if len(found) < len(self._shapes) else set()

    def _others_at(self, spot: complex, *own: Line) -> list[Shape]:
        return [s for s in self._shapes if s not in own and s.gap(spot) < self._near * 0.7]

    def _hold(self, line: Line, end: complex) -> int:
        """How firmly an end is tied: 0 if free, 1 if on a stroke, 2 if at a point of the figure."""
        places = [*(dot.at for dot in self._dots), *(ring.center for ring in self._rings)]
        if any(abs(place - end) < self._near for place in places):
            return 2
        others = self._others_at(end, line)
        large = [s for s in others if s.length > _SHORT]
        ending = [
            s
            for s in large
            if isinstance(s, Line) and min(abs(e - end) for e in s.ends) < self._near
        ]
        return 2 if len(large) > 1 or ending else min(1, len(others))

    def _is_foreign(self, line: Line) -> bool:
        """Whether it was drawn with another pen than the figure's main stroke."""
        if self._main is None or line.dashed:
            return False
        return self._is_thin(line) or float(np.dot(line.colour, self._main.colour)) < 0.93

    def _is_thin(self, line: Line) -> bool:
        return self._main is not None and line.width < 0.66 * self._main.width

    def _crossed(self, line: Line) -> int:
        """How many long strokes it meets."""
        others = [s for s in self._shapes if s is not line and s.length > _SHORT]
        return sum(bool(other.gaps(line.path()).min() < 2) for other in others)

    def _is_a_mark(self, line: Line) -> bool:
        weak, firm = sorted(self._hold(line, end) for end in line.ends)
        foreign = self._is_foreign(line)
        if line.length < 1.5 * self._near:
            return True
        if line.length < _SHORT and not line.dashed:
            if weak == 0 and firm == 2 and not foreign and line.length > 0.7 * _SHORT:
                return False
            return weak + firm < 3 or (foreign and weak < 2)
        if foreign and (firm < 2 or weak == 0 or (weak == 1 and self._is_thin(line))):
            return line.length < _LONG or self._crossed(line) < 2
        if firm == 0 and line.length < _LONG:
            return len(self._shapes) > 2 and (not self._crossed(line) or line.length < 1.5 * _SHORT)
        return False

    def _mark_a_right_angle(self, a: Line, b: Line) -> bool:
        """Whether two short lines close a small square in the corner between two longer ones."""
        if plane.sine(a.ends, b.ends) < 0.95 or not 0.7 < a.length / (b.length or 1) < 1.43:
            return False
        corner = plane.meet(a.ends, b.ends)
        if len([s for s in self._others_at(corner, a, b) if s.length > 1.3 * a.length]) > 1:
            return False
        for line, other in ((a, b), (b, a)):
            near, far = sorted(line.ends, key=lambda end: abs(end - corner))
            sides = [s for s in self._others_at(far, a, b) if isinstance(s, Line)]
            if abs(near - corner) > self._near or not any(
                plane.sine(side.ends, other.ends) < 0.2 and side.length > 1.3 * other.length
                for side in sides
            ):
                return False
        return True

"""Givens as residuals over a figure's coordinates, its radii, its scale and the unknowns.

Every function here takes many states at once, one a column, so that one call gives a Jacobian.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from statistics import median
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.geosketch import plane
from core.geosketch.givens import Given
from core.geosketch.givens.expressions import (
    Expression,
    Operation,
    Quantity,
    is_angle,
    is_measured,
    quantities,
)
from core.geosketch.givens.layout import Layout, sides
from core.geosketch.givens.sentences import Equation, Fact
from core.geosketch.relations import Midpoint, OnCircle, OnLine, Parallel, Perpendicular, Tangent

Array = NDArray[Any]
DEGREES = 180 / math.pi
OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": lambda *terms: reduce(np.add, terms),
    "*": lambda *factors: reduce(np.multiply, factors),
    "-": np.subtract,
    "/": np.divide,
    "^": np.power,
    "√": np.sqrt,
    "sin": lambda angle: np.sin(angle / DEGREES),
    "cos": lambda angle: np.cos(angle / DEGREES),
    "tan": lambda angle: np.tan(angle / DEGREES),
    "cot": lambda angle: 1 / np.tan(angle / DEGREES),
}


class State(NamedTuple):
    at: dict[str, Array]
    radius: dict[str, Array]
    unknown: dict[str, Array]
    scale: Array
    """The problem's units in one of the coordinates'."""


Term = Callable[[State], Any]


class Row(NamedTuple):
    """One residual. It is in radians or is a share of a length, so no figure's size counts."""

    given: Given
    term: Term
    rounded: bool = False
    """Whether it holds a number, which its source may have rounded."""


class System:
    """A state is x and y of each point, the logs of the radii and the scale, and the unknowns."""

    def __init__(self, givens: Sequence[Given], layout: Layout) -> None:
        """`layout` places every point of the givens. It says which way round each angle lies."""
        self.layout, self.points = layout, list(layout.at)
        self._facts = [fact for given in givens for fact in given.facts]
        self.circles = sorted({*layout.circles, *(c for given in givens for c in given.circles)})
        measured = [quantity for given in givens for quantity in given.quantities]
        self.unknowns = sorted({q.name for q in measured if q.kind == "unknown"})
        self.scale_index = 2 * len(self.points) + len(self.circles)
        self.rows = [Row(given, *row) for given in givens for row in self._residuals(given)]

    def vector(self, at: Mapping[str, complex]) -> Array:
        spots = np.array([at[name] for name in self.points])
        radii = np.log([self._radius(circle, at) for circle in self.circles])
        return np.concatenate([spots.real, spots.imag, radii, [0.0], np.ones(len(self.unknowns))])

    def _radius(self, circle: str, at: Mapping[str, complex]) -> float:
        if circle in self.layout.circles:
            return self.layout.circles[circle][1]
        center = at[self.layout.center(circle)]
        rim = [f.point for f in self._facts if isinstance(f, OnCircle) and f.circle == circle]
        return median([abs(at[name] - center) for name in rim] or [0]) or self.layout.size / 3

    def spots(self, states: Array) -> Array:
        count = len(self.points)
        return states[:count] + 1j * states[count : 2 * count]

    def state(self, states: Array) -> State:
        logs = np.exp(states[2 * len(self.points) : self.scale_index + 1])
        return State(
            dict(zip(self.points, self.spots(states), strict=True)),
            dict(zip(self.circles, logs, strict=False)),
            dict(zip(self.unknowns, states[self.scale_index + 1 :], strict=True)),
            logs[-1],
        )

    def _residuals(self, given: Given) -> Iterator[tuple[Term, bool]]:
        for quantity in given.quantities:
            for name in quantity.points if quantity.kind == "arc" else ():
                if (end := OnCircle(point=name, circle=quantity.name)) not in self._facts:
                    yield from ((term, False) for term in self._terms(end))
        for fact in given.facts:
            rounded = isinstance(fact, Equation) and not any(quantities(fact.right))
            yield from ((term, rounded) for term in self._terms(fact))

    def _terms(self, fact: Fact) -> Iterator[Term]:
        match fact:
            case Equation(left, right):
                yield self._difference(left, right)
            case OnLine(point=p, line=(a, b)):
                yield lambda s: ((s.at[p] - s.at[a]) / (s.at[b] - s.at[a])).imag
            case Midpoint(point=p, segment=(a, b)):
                yield lambda s: ((s.at[p] - s.at[a]) / (s.at[b] - s.at[a])).imag
                yield lambda s: ((s.at[p] - s.at[a]) / (s.at[b] - s.at[a])).real * 2 - 1
            case Parallel(lines=((a, b), (c, d))) | Perpendicular(lines=((a, b), (c, d))):
                sign = 1 if isinstance(fact, Parallel) else -1
                yield (
                    lambda s: np.angle(sign * ((s.at[a] - s.at[b]) / (s.at[c] - s.at[d])) ** 2) / 2
                )
            case OnCircle(point=p, circle=circle):
                center = self.layout.center(circle)
                yield lambda s: np.log(abs(s.at[p] - s.at[center]) / s.radius[circle])
            case Tangent(line=line, circle=circle):
                center = self.layout.center(circle)
                # Through a point of the circle, the line's distance has no slope to follow.
                if touch := self._touching(fact):
                    yield from self._terms(OnLine(point=touch, line=line))
                    yield from self._terms(OnCircle(point=touch, circle=circle))
                    yield from self._terms(Perpendicular(lines=((center, touch), line)))
                else:
                    radius = Quantity("radius", name=circle)
                    yield self._difference(radius, Quantity("distance", (center, *line)))

    def _touching(self, tangent: Tangent) -> str | None:
        layout, circle = self.layout, tangent.circle
        center = layout.at[layout.center(circle)]
        foot = plane.project(center, layout.line(tangent.line))
        name = min(layout.row_of(tangent.line), key=lambda name: abs(layout.at[name] - foot))
        is_on = OnCircle(point=name, circle=circle) in self._facts
        is_on |= circle in layout.circles and name in layout.rim(circle)
        is_near = abs(layout.at[name] - foot) < (0.6 if is_on else 0.15) * abs(foot - center)
        return name if is_near else None

    def _difference(self, left: Expression, right: Expression) -> Term:
        if isinstance(left, Operation) and left.sign == "-" and right == 0:
            left, right = left.operands
        if is_measured(right) and not is_measured(left):
            left, right = right, left
        first, second = self.term(left), self.term(right)
        if is_angle(left):
            return lambda s: (first(s) - second(s)) / DEGREES
        if not is_measured(left):
            size = abs(right) if isinstance(right, float) and right else 1.0
            return lambda s: (first(s) - second(s)) / size
        if not is_measured(right):
            return lambda s: 1 - second(s) / first(s)

        def share(state: State) -> Any:
            a, b = first(state), second(state)
            return (a - b) / np.sqrt(abs(a * b))

        return share

    def term(self, expression: Expression) -> Term:
        """An expression's value in the problem's units, with angles in degrees."""
        match expression:
            case Operation(sign, operands):
                operation, terms = OPERATIONS[sign], [self.term(part) for part in operands]
                return lambda s: operation(*[term(s) for term in terms])
            case Quantity("unknown", _, name):
                return lambda s: s.unknown[name]
            case Quantity("radius", _, circle):
                return lambda s: s.radius[circle] * s.scale
            case Quantity("length", (a, b)):
                return lambda s: abs(s.at[a] - s.at[b]) * s.scale
            case Quantity("distance", (p, a, b)):
                return lambda s: (
                    s.scale
                    * abs((s.at[b] - s.at[a]) * ((s.at[p] - s.at[a]) / (s.at[b] - s.at[a])).imag)
                )
            case Quantity("area", corners):
                edges, add = sides(corners), OPERATIONS["+"]
                return lambda s: (
                    abs(add(*[s.at[a].conj() * s.at[b] for a, b in edges]).imag) / 2 * s.scale**2
                )
            case Quantity("angle", (a, vertex, b)):
                return self._sweep(a, vertex, b, None)
            case Quantity("arc", (a, *via, b), circle):
                return self._sweep(a, self.layout.center(circle), b, via[0] if via else None)
        return lambda s: expression

    def _sweep(self, a: str, vertex: str, b: str, via: str | None) -> Term:
        """Signed as in the drawing, so that the mirror image of an angle does not pass for it."""
        at = self.layout.at
        drawn = plane.turn(at[vertex], at[a], at[b])
        if plane.turn(at[vertex], at[a], at[via]) > drawn if via else drawn > math.pi:
            a, b, drawn = b, a, math.tau - drawn
        back = np.exp(-1j * drawn)
        return lambda s: (
            DEGREES * (drawn + np.angle((s.at[b] - s.at[vertex]) / (s.at[a] - s.at[vertex]) * back))
        )

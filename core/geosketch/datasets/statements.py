"""What logic forms say about a figure: its relations, the measures written on it, and the goal."""

import cmath
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Literal

from core.geosketch import plane
from core.geosketch.datasets.logic_forms import POINT_NAME, Form, names_in, plain_math
from core.geosketch.parts import Goal, Measure, Pair, Triple
from core.geosketch.relations import (
    EqualAngle,
    EqualLength,
    Intersection,
    Midpoint,
    OnCircle,
    OnLine,
    Parallel,
    Perpendicular,
    Relation,
    Tangent,
)

Quantity = tuple[Literal["length", "angle", "arc"], tuple[str, ...]]
_SAME_DIRECTION = 0.1
"""Radians within which two strokes from a vertex are one side of its angle."""


def _pair(form: Form) -> Pair | None:
    names = names_in(form)
    if isinstance(form, tuple) and form[0] == "Line" and len(set(names)) == len(names) == 2:
        return names[0], names[1]
    return None


def circle_id(center: str, radius: Form) -> str:
    """`radius_2_0` is the first circle about a centre, and `radius_2_1` the second."""
    later = re.fullmatch(r"radius_\d+_([1-9])", str(radius))
    return f"{center}_{int(later[1]) + 1}" if later else center


def _circle(form: Form) -> str | None:
    match form:
        case ("Circle", str(center), *radius) if POINT_NAME.fullmatch(center):
            return circle_id(center, radius[0] if radius else "")
    return None


class Statements:
    """Reads forms against a figure's positions and strokes. Unknown predicates say nothing."""

    def __init__(
        self, points: Mapping[str, complex], segments: Sequence[Pair], forms: Sequence[Form]
    ) -> None:
        self._points, self._segments = points, segments
        self._numbered: dict[str, Triple] = {}
        for form in forms:
            match form:
                case (
                    "Equals",
                    ("MeasureOf", ("Angle", str(a), str(vertex), str(b))),
                    ("MeasureOf", ("Angle", str(number))),
                ) if number.isdigit():
                    self._numbered[number] = (a, vertex, b)

    def relations(self, form: Form) -> Iterator[Relation]:
        match form:
            case ("PointLiesOnLine", str(point), line) if pair := _pair(line):
                if POINT_NAME.fullmatch(point) and point not in pair:
                    yield OnLine(point=point, line=pair)
            case ("IsMidpointOf", ("Point", str(point)), line) if pair := _pair(line):
                yield Midpoint(point=point, segment=pair)
            case ("Parallel", u, v) if (first := _pair(u)) and (second := _pair(v)):
                yield Parallel(lines=(first, second))
            case ("Perpendicular", u, v) if (first := _pair(u)) and (second := _pair(v)):
                yield Perpendicular(lines=(first, second))
            case ("IntersectAt", u, v, ("Point", str(point))):
                if (first := _pair(u)) and (second := _pair(v)):
                    yield Intersection(point=point, lines=(first, second))
            case ("Equals", left, right):
                yield from self._equality(left, right)
            case ("BisectsAngle", line, angle) if pair := _pair(line):
                match self._quantity(angle):
                    case ("angle", (a, vertex, b)) if vertex in pair:
                        end = pair[pair[0] == vertex]
                        yield EqualAngle(angles=((a, vertex, end), (end, vertex, b)))
            case (str(predicate), subject, target) if circle := _circle(target):
                yield from self._about_a_circle(predicate, subject, circle)
            case ("IsMedianOf" | "IsAltitudeOf" as kind, line, ("Triangle", *_) as triangle):
                yield from _cevian(kind, _pair(line), names_in(triangle))
            case (str(shape), *_):
                yield from self._polygon(shape, names_in(form))

    def _equality(self, left: Form, right: Form) -> Iterator[Relation]:
        first, second = self._quantity(left), self._quantity(right)
        if first == second:
            return
        match first, second:
            case ("length", (a, b)), ("length", (c, d)):
                yield EqualLength(segments=((a, b), (c, d)))
            case ("angle", (a, b, c)), ("angle", (d, e, f)):
                yield EqualAngle(angles=((a, b, c), (d, e, f)))

    def _about_a_circle(self, predicate: str, subject: Form, circle: str) -> Iterator[Relation]:
        pair = _pair(subject)
        if predicate == "Tangent" and pair:
            yield Tangent(line=pair, circle=circle)
        if predicate == "IsDiameterOf" and pair and circle not in pair:
            yield Midpoint(point=circle, segment=pair)
        on = ("PointLiesOnCircle", "IsChordOf", "IsRadiusOf", "IsDiameterOf", "InscribedIn")
        if predicate in on and not _circle(subject):
            for name in names_in(subject):
                if name != circle:
                    yield OnCircle(point=name, circle=circle)

    def _polygon(self, shape: str, names: list[str]) -> Iterator[Relation]:
        if len(set(names)) < max(3, len(names)) or not all(n in self._points for n in names):
            return
        # The source does not always list a polygon's corners in order.
        middle = sum(self._points[name] for name in names) / len(names)
        names = sorted(names, key=lambda name: cmath.phase(self._points[name] - middle))
        sides = list(pairwise([*names, names[0]]))
        if len(sides) == 4 and shape in ("Parallelogram", "Rectangle", "Rhombus", "Square"):
            yield Parallel(lines=(sides[0], sides[2]))
            yield Parallel(lines=(sides[1], sides[3]))
        if shape in ("Rectangle", "Square"):
            yield Perpendicular(lines=(sides[0], sides[1]))
        if shape in ("Rhombus", "Square", "Equilateral", "Regular"):
            yield from (EqualLength(segments=two) for two in pairwise(sides))

    def _quantity(self, form: Form) -> Quantity | None:
        match form:
            case ("LengthOf" | "MeasureOf" | "Minor" | "Major", inner):
                return self._quantity(inner)
            case ("Line", *_) if pair := _pair(form):
                return "length", pair
            case ("Angle", str(name)) if corner := self._numbered.get(name) or self._corner(name):
                return "angle", corner
            case ("Angle", _, _, _) if len(names := names_in(form)) == 3:
                return "angle", tuple(names)
            case ("Arc", *_) if len(names := names_in(form)) in (2, 3):
                return "arc", tuple(names)
        return None

    def _corner(self, vertex: str) -> Triple | None:
        """The angle that one letter names, if just two sides leave that point."""
        at = self._points
        ends: list[str] = []
        for pair in self._segments:
            if vertex in pair and all(name in at for name in pair):
                end = pair[pair[0] == vertex]
                if all(plane.angle(at[end], at[vertex], at[e]) > _SAME_DIRECTION for e in ends):
                    ends.append(end)
        return (ends[0], vertex, ends[1]) if len(ends) == 2 else None

    def measure(self, form: Form) -> Measure | None:
        match form:
            case ("Equals", left, right) if quantity := self._quantity(left):
                kind, points = quantity
                match right:
                    case ("MeasureOf", ("Angle", str(number))) if number.isdigit():
                        return Measure(kind=kind, points=points, text=f"∠{number}"[:200])
                    case str(value) if text := plain_math(value)[:190]:
                        if kind != "length" and "LengthOf" not in left and "°" not in text:
                            text = f"{text}°" if re.fullmatch(r"[\w.]+", text) else f"({text})°"
                        return Measure(kind=kind, points=points, text=text)
        return None

    def goal(self, forms: Sequence[Form], text: str) -> Goal | None:
        for form in forms:
            match form:
                case ("Find", str(unknown)):
                    return self._unknown(unknown, forms, text)
                case ("Find", ("AreaOf", shape)):
                    return Goal(kind="area", points=tuple(names_in(shape)), text=text)
                case ("Find", ("PerimeterOf" | "CircumferenceOf", shape)):
                    return Goal(kind="perimeter", points=tuple(names_in(shape)), text=text)
                case ("Find", target):
                    if quantity := self._quantity(target):
                        return Goal(kind=quantity[0], points=quantity[1], text=text)
                    return Goal(points=tuple(names_in(target)), text=text)
        return None

    def _unknown(self, letter: str, forms: Sequence[Form], text: str) -> Goal:
        """To find x is about the simplest measure that x appears in."""
        pattern = re.compile(rf"(?<![a-z]){re.escape(letter)}(?![a-z])")
        found = [m for form in forms if (m := self.measure(form)) and pattern.search(m.text)]
        if not found:
            return Goal(text=text)
        simplest = min(found, key=lambda measure: len(measure.text))
        return Goal(kind=simplest.kind, points=simplest.points, text=text)


def _cevian(kind: str, line: Pair | None, corners: list[str]) -> Iterator[Relation]:
    base = [name for name in corners if line and name not in line]
    if line and len(corners) == 3 and len(base) == 2:
        if kind == "IsMedianOf":
            yield Midpoint(point=line[line[0] in corners], segment=(base[0], base[1]))
        else:
            yield Perpendicular(lines=(line, (base[0], base[1])))

"""Relations between points: each holds its fields, its wording and its numerical residual."""

import math
from abc import abstractmethod
from collections.abc import Iterable
from typing import Annotated, ClassVar, Literal, Protocol

from pydantic import Field

from core.geosketch import plane
from core.geosketch.parts import Name, Pair, Part, Triple

Unit = Literal["angle", "distance", "radius", "length"]
"""A residual is the sine of an angle, or a share of the figure, a radius or the longer length."""


class Figure(Protocol):
    @property
    def scale(self) -> float: ...

    def at(self, name: str) -> complex: ...

    def line(self, pair: Pair) -> plane.Line: ...

    def disc(self, circle: str) -> tuple[complex, float]: ...


class BaseRelation(Part, frozen=True):
    unit: ClassVar[Unit] = "distance"

    @abstractmethod
    def residual(self, figure: Figure) -> float:
        """How far the figure is from it: 0 if it holds exactly, at any size and rotation."""

    @abstractmethod
    def describe(self) -> str: ...

    def names(self) -> list[str]:
        """The points that it is about."""
        return names_in(
            [value for name, value in self if name not in ("type", "circle", *Part.model_fields)]
        )


def names_in(value: object) -> list[str]:
    if isinstance(value, list | tuple):
        return [name for part in value for name in names_in(part)]
    return [value] if isinstance(value, str) else []


def spell(names: tuple[str, ...]) -> str:
    return "".join(names)


def _collapsed(*lines: plane.Line) -> bool:
    return any(a == b for a, b in lines)


class Parallel(BaseRelation, frozen=True):
    type: Literal["parallel"] = "parallel"
    lines: tuple[Pair, Pair]
    unit = "angle"

    def residual(self, figure: Figure) -> float:
        first, second = map(figure.line, self.lines)
        return 1.0 if _collapsed(first, second) else plane.sine(first, second)

    def describe(self) -> str:
        return " ∥ ".join(map(spell, self.lines))


class Perpendicular(BaseRelation, frozen=True):
    type: Literal["perpendicular"] = "perpendicular"
    lines: tuple[Pair, Pair]
    unit = "angle"

    def residual(self, figure: Figure) -> float:
        (a, b), (c, d) = map(figure.line, self.lines)
        if _collapsed((a, b), (c, d)):
            return 1.0
        return abs(plane.dot(plane.unit(b - a), plane.unit(d - c)))

    def describe(self) -> str:
        return " ⊥ ".join(map(spell, self.lines))


class EqualLength(BaseRelation, frozen=True):
    type: Literal["equal_length"] = "equal_length"
    segments: tuple[Pair, Pair]
    unit = "length"

    def residual(self, figure: Figure) -> float:
        short, long = sorted(abs(b - a) for a, b in map(figure.line, self.segments))
        return 1 - short / long if long else 0.0

    def describe(self) -> str:
        return " = ".join(map(spell, self.segments))


class EqualAngle(BaseRelation, frozen=True):
    type: Literal["equal_angle"] = "equal_angle"
    angles: tuple[Triple, Triple]
    unit = "angle"

    def residual(self, figure: Figure) -> float:
        corners = [[figure.at(name) for name in names] for names in self.angles]
        if any(_collapsed((a, vertex), (b, vertex)) for a, vertex, b in corners):
            return 1.0
        first, second = (plane.angle(*corner) for corner in corners)
        return math.sin(min(abs(first - second), math.pi / 2))

    def describe(self) -> str:
        return " = ".join(f"∠{spell(names)}" for names in self.angles)


class Midpoint(BaseRelation, frozen=True):
    type: Literal["midpoint"] = "midpoint"
    point: Name
    segment: Pair

    def residual(self, figure: Figure) -> float:
        return abs(figure.at(self.point) - sum(figure.line(self.segment)) / 2) / figure.scale

    def describe(self) -> str:
        return f"{self.point} is the midpoint of {spell(self.segment)}"


class Intersection(BaseRelation, frozen=True):
    type: Literal["intersection"] = "intersection"
    point: Name
    lines: tuple[Pair, Pair]

    def residual(self, figure: Figure) -> float:
        point = figure.at(self.point)
        return max(plane.distance(point, figure.line(line)) for line in self.lines) / figure.scale

    def describe(self) -> str:
        return f"{' and '.join(map(spell, self.lines))} meet at {self.point}"


class Foot(BaseRelation, frozen=True):
    """`foot` is the foot of the perpendicular from `point` to `line`."""

    type: Literal["foot"] = "foot"
    foot: Name
    point: Name
    line: Pair

    def residual(self, figure: Figure) -> float:
        true_foot = plane.project(figure.at(self.point), figure.line(self.line))
        return abs(figure.at(self.foot) - true_foot) / figure.scale

    def describe(self) -> str:
        return f"{self.point}{self.foot} ⊥ {spell(self.line)} at {self.foot}"


class Collinear(BaseRelation, frozen=True):
    type: Literal["collinear"] = "collinear"
    points: tuple[Name, ...] = Field(min_length=3, max_length=26)

    def residual(self, figure: Figure) -> float:
        points = [figure.at(name) for name in self.points]
        ends = max(((a, b) for a in points for b in points), key=lambda e: abs(e[1] - e[0]))
        return max(plane.distance(point, ends) for point in points) / figure.scale

    def describe(self) -> str:
        return f"{', '.join(self.points)} are collinear"


class OnLine(BaseRelation, frozen=True):
    """A point on a line, on a segment, or on the ray from the first point through the second."""

    type: Literal["on_line", "on_segment", "on_ray"] = "on_line"
    point: Name
    line: Pair

    def residual(self, figure: Figure) -> float:
        low = -math.inf if self.type == "on_line" else 0.0
        high = 1.0 if self.type == "on_segment" else math.inf
        gap = plane.distance(figure.at(self.point), figure.line(self.line), low, high)
        return gap / figure.scale

    def describe(self) -> str:
        return f"{self.point} is on {self.type.removeprefix('on_')} {spell(self.line)}"


class OnCircle(BaseRelation, frozen=True):
    type: Literal["on_circle"] = "on_circle"
    point: Name
    circle: Name
    unit = "radius"

    def residual(self, figure: Figure) -> float:
        center, radius = figure.disc(self.circle)
        return abs(abs(figure.at(self.point) - center) - radius) / radius

    def describe(self) -> str:
        return f"{self.point} is on circle {self.circle}"


class Tangent(BaseRelation, frozen=True):
    type: Literal["tangent"] = "tangent"
    line: Pair
    circle: Name
    unit = "radius"

    def residual(self, figure: Figure) -> float:
        center, radius = figure.disc(self.circle)
        line = figure.line(self.line)
        return 1.0 if _collapsed(line) else abs(plane.distance(center, line) - radius) / radius

    def describe(self) -> str:
        return f"{spell(self.line)} is tangent to circle {self.circle}"


Relation = Annotated[
    Parallel
    | Perpendicular
    | EqualLength
    | EqualAngle
    | Midpoint
    | Intersection
    | Foot
    | Collinear
    | OnLine
    | OnCircle
    | Tangent,
    Field(discriminator="type"),
]


def collinear_rows(relations: Iterable[object]) -> list[set[str]]:
    """The largest sets of points that are stated to lie on one line."""
    rows: list[set[str]] = []
    for relation in relations:
        match relation:
            case OnLine(point=point, line=line) | Midpoint(point=point, segment=line):
                stated = [{point, *line}]
            case Intersection(point=point, lines=lines):
                stated = [{point, *line} for line in lines]
            case _:
                stated = []
        for row in stated:
            while shared := [other for other in rows if len(other & row) > 1]:
                rows = [other for other in rows if other not in shared]
                row = row.union(*shared)
            rows.append(row)
    return rows

"""Constructions with circles."""

import cmath
import math
from typing import Literal

from pydantic import Field

from core.geosketch import plane
from core.geosketch.actions.base import BaseAction, LineAction, toward_figure
from core.geosketch.draft import Draft, RefusalError
from core.geosketch.parts import Circle, Name, Pair, Triple
from core.geosketch.relations import (
    OnCircle,
    OnLine,
    Perpendicular,
    spell,
)

Side = Literal["minor", "major"]


class CircleAction(BaseAction, frozen=True):
    circle: Name | None = Field(
        default=None, description="An id or a centre. May be left out if only one circle fits."
    )

    @property
    def called(self) -> str:
        return f"circle {self.circle}" if self.circle else "the circle"


class Center(CircleAction, frozen=True):
    """Name the centre of a circle."""

    type: Literal["center"]
    name: Name

    def apply(self, draft: Draft) -> None:
        circle = draft.circle(self.circle)
        draft.place(self.name, draft.graph.disc(circle.id)[0])

    def describe(self) -> str:
        return f"Let {self.name} be the centre of {self.called}."


class Radius(CircleAction, frozen=True):
    """Draw the radius to a point of a circle."""

    type: Literal["radius"]
    point: Name

    def apply(self, draft: Draft) -> None:
        circle = draft.circle(self.circle, [self.point])
        draft.require_on(circle, self.point)
        draft.show((circle.center, self.point))

    def describe(self) -> str:
        return f"Draw the radius of {self.called} to {self.point}."


class Chord(CircleAction, frozen=True):
    """Draw the chord between two points of a circle."""

    type: Literal["chord"]
    points: Pair

    def apply(self, draft: Draft) -> None:
        draft.require_on(draft.circle(self.circle, self.points), *self.points)
        draft.show(self.points)

    def describe(self) -> str:
        return f"Draw chord {spell(self.points)}."


class Diameter(CircleAction, frozen=True):
    """Draw the diameter from a point of a circle, and name its other end."""

    type: Literal["diameter"]
    point: Name
    name: Name

    def apply(self, draft: Draft) -> None:
        circle = draft.circle(self.circle, [self.point])
        draft.require_on(circle, self.point)
        center, radius = draft.graph.disc(circle.id)
        draft.place(self.name, center + plane.unit(center - draft.at(self.point)) * radius)
        ends = (self.point, self.name)
        draft.connect(*ends)
        draft.claim(
            OnCircle(point=self.name, circle=circle.id),
            OnLine(type="on_segment", point=circle.center, line=ends),
        )

    def describe(self) -> str:
        return f"Draw diameter {self.point}{self.name}."


class TangentAt(CircleAction, LineAction, frozen=True):
    """Draw the tangent at a point of a circle."""

    type: Literal["tangent_at"]
    point: Name

    def apply(self, draft: Draft) -> None:
        circle = draft.circle(self.circle, [self.point])
        draft.require_on(circle, self.point)
        center, start = draft.line((circle.center, self.point))
        direction = toward_figure(draft, start, (start - center) * 1j)
        self.draw(draft, self.point, direction, f"The tangent at {self.point}")
        # The point was accepted as on the circle, so a right angle at it is tangency.
        draft.claim(Perpendicular(lines=((circle.center, self.point), (self.point, self.name))))

    def describe(self) -> str:
        return f"Draw the tangent {self.point}{self.name} at {self.point}{self.ending}"


class Circumcircle(BaseAction, frozen=True):
    """Draw the circle through three points."""

    type: Literal["circumcircle"]
    points: Triple
    name: Name = Field(description="The centre.")
    circle: Name | None = Field(default=None, description="The new circle's id; else `name`.")

    def apply(self, draft: Draft) -> None:
        first, second, third = self.points
        sides = [draft.line(pair) for pair in ((first, second), (second, third), (third, first))]
        if all(draft.are_parallel(side, sides[index - 1]) for index, side in enumerate(sides)):
            raise RefusalError(
                f"{', '.join(self.points)} are collinear, so no circle passes through them."
            )
        draft.place(self.name, plane.circumcenter(*(start for start, _ in sides)))
        circle = _add_circle(draft, self.circle, self.name, first)
        draft.claim(*(OnCircle(point=point, circle=circle) for point in self.points))

    def describe(self) -> str:
        return f"Draw the circle through {', '.join(self.points)}, with centre {self.name}."


class DrawCircle(BaseAction, frozen=True):
    """Draw the circle about one point through another."""

    type: Literal["draw_circle"]
    center: Name
    through: Name
    circle: Name | None = Field(default=None, description="The new circle's id; else `center`.")

    def apply(self, draft: Draft) -> None:
        draft.line((self.center, self.through))
        circle = _add_circle(draft, self.circle, self.center, self.through)
        draft.claim(OnCircle(point=self.through, circle=circle))

    def describe(self) -> str:
        return f"Draw the circle about {self.center} through {self.through}."


class PointOnArc(CircleAction, frozen=True):
    """Take a point on an arc. Of two half circles the clockwise one counts as minor."""

    type: Literal["point_on_arc"]
    arc: Pair
    name: Name
    side: Side = "minor"
    fraction: float = Field(default=0.5, gt=0, lt=1, strict=True)

    def apply(self, draft: Draft) -> None:
        circle = draft.circle(self.circle, self.arc)
        draft.require_on(circle, *self.arc)
        start, end = draft.line(self.arc)
        center, radius = draft.graph.disc(circle.id)
        sweep = plane.turn(center, start, end)
        if (sweep <= math.pi + 1e-6) != (self.side == "minor"):
            sweep -= math.tau
        out = plane.unit(start - center) * cmath.rect(radius, sweep * self.fraction)
        draft.place(self.name, center + out)
        draft.claim(OnCircle(point=self.name, circle=circle.id))

    def describe(self) -> str:
        where = "the midpoint of" if self.fraction == 0.5 else "a point on"
        return f"Let {self.name} be {where} {self.side} arc {spell(self.arc)}."


class InscribedAngle(CircleAction, frozen=True):
    """Draw the inscribed angle on an arc. A new `vertex` is put on the major arc."""

    type: Literal["inscribed_angle"]
    arc: Pair
    vertex: Name

    def apply(self, draft: Draft) -> None:
        circle = draft.circle(self.circle, [*self.arc, self.vertex])
        if self.vertex in draft.graph.points:
            draft.require_on(circle, *self.arc, self.vertex)
            draft.line(self.arc)
        else:
            on_arc = PointOnArc(
                id=self.id,
                type="point_on_arc",
                circle=circle.id,
                arc=self.arc,
                name=self.vertex,
                side="major",
                fraction=0.42,  # Off the middle, lest the triangle look isosceles.
            )
            on_arc.apply(draft)
        for end in self.arc:
            draft.line((self.vertex, end))
            draft.connect(self.vertex, end)
        draft.add("highlights", (self.arc[0], self.vertex, self.arc[1]))

    def describe(self) -> str:
        return f"Draw the inscribed angle ∠{self.arc[0]}{self.vertex}{self.arc[1]}."


def _add_circle(draft: Draft, wanted: str | None, center: str, through: str) -> str:
    taken = {circle.id for circle in draft.graph.circles}
    if wanted in taken:
        raise RefusalError(f"{wanted} is already another circle. Choose a new id.")
    free = (f"{center[:20]}{number if number > 1 else ''}" for number in range(1, len(taken) + 2))
    name = wanted or next(name for name in free if name not in taken)
    draft.add("circles", Circle(id=name, center=center, through=through, source="constructed"))
    return name

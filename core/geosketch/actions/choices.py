"""Constructions with two solutions, of which the program says which it means."""

import cmath
import math
from typing import Literal, Self

from pydantic import Field, model_validator

from core.geosketch import plane
from core.geosketch.actions.base import BaseAction
from core.geosketch.actions.circles import CircleAction
from core.geosketch.draft import SAME_POINT, Draft, RefusalError
from core.geosketch.parts import Name, Pair
from core.geosketch.relations import OnCircle, OnLine, Tangent, spell
from core.geosketch.validator import LOOSE


class Choice(BaseAction, frozen=True):
    """Makes a point that may have two solutions."""

    name: Name
    other_than: Name | None = Field(default=None, description="The solution that is not this one.")
    nearest: Name | None = None
    farthest: Name | None = None
    which: Literal["first", "second"] | None = Field(
        default=None,
        description="In the line's direction; else left, then right, looking at the (last) centre.",
    )

    @model_validator(mode="after")
    def _chooses_once(self) -> Self:
        if sum(map(bool, (self.other_than, self.nearest, self.farthest, self.which))) > 1:
            raise ValueError("give only one of `other_than`, `nearest`, `farthest` and `which`")
        return self

    def choose(self, draft: Draft, solutions: list[complex], radius: float) -> complex:
        draft.aimed_at.extend(solutions)
        reference = self.other_than or self.nearest or self.farthest
        if reference is None:
            if len(solutions) > 1 and self.which is None:
                raise RefusalError(
                    "There are two solutions. Say which with `other_than`, `nearest`, "
                    "`farthest` or `which`."
                )
            return solutions[-1 if self.which == "second" else 0]
        point = draft.at(reference)
        ranked = sorted(solutions, key=lambda solution: abs(solution - point))
        near, far = ranked[0], ranked[-1]
        is_one = abs(near - point) <= LOOSE["radius"] * radius
        if len(solutions) == 1:
            if self.other_than and is_one:
                raise RefusalError(f"They only touch at {reference}; there is no other point.")
            return near
        if self.other_than and not is_one:
            raise RefusalError(
                f"{reference} is neither of the two solutions. Use `nearest` or `farthest`."
            )
        if abs(far - point) - abs(near - point) <= SAME_POINT * draft.scale:
            raise RefusalError(f"Both solutions are as far from {reference}. Use `which`.")
        return near if self.nearest else far

    @property
    def chosen(self) -> str:
        if self.other_than:
            return f" (not {self.other_than})"
        if self.nearest:
            return f" (nearer to {self.nearest})"
        return f" (farther from {self.farthest})" if self.farthest else ""


class TangentFrom(CircleAction, Choice, frozen=True):
    """Draw a tangent from a point outside a circle, and name where it touches."""

    type: Literal["tangent_from"]
    point: Name

    def apply(self, draft: Draft) -> None:
        circle, start = draft.circle(self.circle), draft.at(self.point)
        center, radius = draft.graph.disc(circle.id)
        if (apart := abs(start - center)) <= radius * (1 + 1e-6):
            raise RefusalError(
                f"{self.point} is not outside circle {circle.id}. "
                "For a point on it use `tangent_at`."
            )
        opening, out = math.acos(radius / apart), plane.unit(start - center) * radius
        touching = [center + out * cmath.rect(1, sign * opening) for sign in (1, -1)]
        draft.place(self.name, self.choose(draft, touching, radius))
        draft.connect(self.point, self.name)
        draft.claim(
            OnCircle(point=self.name, circle=circle.id),
            Tangent(line=(self.point, self.name), circle=circle.id),
        )

    def describe(self) -> str:
        return f"Draw a tangent from {self.point} to {self.called} at {self.name}{self.chosen}."


class IntersectCircle(CircleAction, Choice, frozen=True):
    """Name a point where a line meets a circle."""

    type: Literal["intersect_circle"]
    line: Pair

    def apply(self, draft: Draft) -> None:
        line = draft.line(self.line)
        circle = draft.circle(self.circle, [self.other_than] if self.other_than else [])
        center, radius = draft.graph.disc(circle.id)
        solutions = plane.line_meets_circle(line, center, radius, SAME_POINT * radius)
        if not solutions:
            raise RefusalError(f"Line {spell(self.line)} does not meet circle {circle.id}.")
        draft.place(self.name, self.choose(draft, solutions, radius))
        draft.reach(self.line, self.name)
        draft.claim(
            OnLine(point=self.name, line=self.line), OnCircle(point=self.name, circle=circle.id)
        )

    def describe(self) -> str:
        return f"Let line {spell(self.line)} meet {self.called} at {self.name}{self.chosen}."


class IntersectCircles(Choice, frozen=True):
    """Name a point where two circles meet."""

    type: Literal["intersect_circles"]
    circles: Pair

    def apply(self, draft: Draft) -> None:
        ids = [draft.circle(circle).id for circle in self.circles]
        (p, r), (q, s) = map(draft.graph.disc, ids)
        both = f"Circles {' and '.join(ids)}"
        if draft.same(p, q):
            raise RefusalError(f"{both} have the same centre, so they do not cross.")
        if not (solutions := plane.circles_meet(p, r, q, s, SAME_POINT * min(r, s))):
            raise RefusalError(f"{both} do not meet.")
        draft.place(self.name, self.choose(draft, solutions, min(r, s)))
        draft.claim(*(OnCircle(point=self.name, circle=circle) for circle in ids))

    def describe(self) -> str:
        return f"Let circles {' and '.join(self.circles)} meet at {self.name}{self.chosen}."

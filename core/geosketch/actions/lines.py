"""Constructions with straight lines."""

from typing import Literal, Self

from pydantic import Field, model_validator

from core.geosketch import plane, relations
from core.geosketch.actions.base import BaseAction, LineAction, toward_figure
from core.geosketch.draft import Draft, RefusalError
from core.geosketch.parts import Name, Pair, Triple
from core.geosketch.relations import EqualAngle, EqualLength, OnLine, spell


class Midpoint(BaseAction, frozen=True):
    """Name the midpoint of a segment."""

    type: Literal["midpoint"]
    segment: Pair
    name: Name

    def apply(self, draft: Draft) -> None:
        draft.place(self.name, sum(draft.line(self.segment)) / 2)
        draft.connect(*self.segment)
        draft.claim(relations.Midpoint(point=self.name, segment=self.segment))

    def describe(self) -> str:
        return f"Let {self.name} be the midpoint of {spell(self.segment)}."


class Intersection(BaseAction, frozen=True):
    """Name the point where two lines meet, extending them if need be."""

    type: Literal["intersection"]
    lines: tuple[Pair, Pair]
    name: Name

    def apply(self, draft: Draft) -> None:
        first, second = self.lines
        draft.place(self.name, draft.crossing(draft.line(first), spell(first), second))
        for pair in self.lines:
            draft.reach(pair, self.name)
        draft.claim(relations.Intersection(point=self.name, lines=self.lines))

    def describe(self) -> str:
        return f"Let lines {' and '.join(map(spell, self.lines))} meet at {self.name}."


class Foot(BaseAction, frozen=True):
    """Drop the perpendicular from a point to a line, and name its foot."""

    type: Literal["foot"]
    point: Name
    line: Pair
    name: Name

    def apply(self, draft: Draft) -> None:
        draft.place(self.name, plane.project(draft.at(self.point), draft.line(self.line)))
        draft.connect(self.point, self.name)
        draft.reach(self.line, self.name)
        draft.claim(relations.Foot(foot=self.name, point=self.point, line=self.line))

    def describe(self) -> str:
        return f"Draw {self.point}{self.name} ⊥ {spell(self.line)}, with its foot at {self.name}."


class Parallel(LineAction, frozen=True):
    """Draw the parallel to a line through a point."""

    type: Literal["parallel"]
    point: Name
    line: Pair

    def apply(self, draft: Draft) -> None:
        start, (a, b) = draft.at(self.point), draft.line(self.line)
        if (draft.near if draft.graph.frame else draft.same)(start, plane.project(start, (a, b))):
            raise RefusalError(f"{self.point} is on {spell(self.line)}. Choose a point off it.")
        direction = toward_figure(draft, start, b - a)
        self.draw(draft, self.point, direction, f"The parallel through {self.point}")
        draft.connect(*self.line)
        draft.claim(relations.Parallel(lines=((self.point, self.name), self.line)))

    def describe(self) -> str:
        return f"Draw {self.point}{self.name} ∥ {spell(self.line)}{self.ending}"


class Perpendicular(LineAction, frozen=True):
    """Draw the perpendicular to a line through a point on it or off it."""

    type: Literal["perpendicular"]
    point: Name
    line: Pair

    def apply(self, draft: Draft) -> None:
        start, (a, b) = draft.at(self.point), draft.line(self.line)
        foot = plane.project(start, (a, b))
        called = f"The perpendicular through {self.point}"
        if draft.near(start, foot):
            self.draw(draft, self.point, toward_figure(draft, start, (b - a) * 1j), called)
        elif self.meets:
            self.draw(draft, self.point, foot - start, called)
        else:
            draft.place(self.name, foot)
            draft.connect(self.point, self.name)
            draft.reach(self.line, self.name)
        draft.claim(relations.Perpendicular(lines=((self.point, self.name), self.line)))

    def describe(self) -> str:
        return f"Draw {self.point}{self.name} ⊥ {spell(self.line)}{self.ending}"


class CopyLength(BaseAction, frozen=True):
    """Lay off a length along a ray, from the ray's first point."""

    type: Literal["copy_length"]
    ray: Pair
    length: Pair
    name: Name

    def apply(self, draft: Draft) -> None:
        (start, through), (a, b) = draft.line(self.ray), draft.line(self.length)
        draft.place(self.name, start + plane.unit(through - start) * abs(b - a))
        draft.connect(self.ray[0], self.name)
        draft.claim(
            OnLine(type="on_ray", point=self.name, line=self.ray),
            EqualLength(segments=((self.ray[0], self.name), self.length)),
        )

    def describe(self) -> str:
        equal = f"{self.ray[0]}{self.name} = {spell(self.length)}"
        return f"Take {self.name} on ray {spell(self.ray)} so that {equal}."


class Extend(BaseAction, frozen=True):
    """Extend a segment beyond its second point: by `length`, up to `meets`, or else by itself."""

    type: Literal["extend"]
    segment: Pair
    name: Name
    length: Pair | None = None
    meets: Pair | None = None

    @model_validator(mode="after")
    def _has_one_end(self) -> Self:
        if self.length and self.meets:
            raise ValueError("give `length` or `meets`, not both")
        return self

    def apply(self, draft: Draft) -> None:
        (a, b), end = draft.line(self.segment), self.segment[1]
        if self.meets:
            at = draft.crossing((a, b), spell(self.segment), self.meets)
            if plane.along(at, (a, b)) <= 1 or draft.same(at, b):
                draft.aimed_at.append(at)
                raise RefusalError(
                    f"{spell(self.segment)} does not meet {spell(self.meets)} beyond {end}. "
                    "Extend it the other way, or use `intersection`."
                )
            draft.place(self.name, at)
            draft.reach(self.meets, self.name)
            draft.claim(OnLine(point=self.name, line=self.meets))
        else:
            c, d = draft.line(self.length or self.segment)
            draft.place(self.name, b + plane.unit(b - a) * abs(d - c))
            draft.claim(EqualLength(segments=((end, self.name), self.length or self.segment)))
        draft.reach(self.segment, self.name)
        draft.claim(OnLine(type="on_segment", point=end, line=(self.segment[0], self.name)))

    def describe(self) -> str:
        if self.meets:
            return f"Extend {spell(self.segment)} to meet {spell(self.meets)} at {self.name}."
        equal = f"{self.segment[1]}{self.name} = {spell(self.length or self.segment)}"
        return f"Extend {spell(self.segment)} to {self.name} so that {equal}."


class AngleBisector(LineAction, frozen=True):
    """Bisect an angle, as far as `meets` or else the side opposite."""

    type: Literal["angle_bisector"]
    angle: Triple

    def apply(self, draft: Draft) -> None:
        first, corner, last = self.angle
        (vertex, a), (_, b) = draft.line((corner, first)), draft.line((corner, last))
        if draft.are_parallel((vertex, a), (vertex, b)):
            raise RefusalError(
                f"{', '.join(self.angle)} are collinear. For a straight angle use `perpendicular`."
            )
        direction = plane.unit(a - vertex) + plane.unit(b - vertex)
        called = f"The bisector of ∠{spell(self.angle)}"
        self._bounded().draw(draft, corner, direction, called)
        if plane.dot(draft.graph.at(self.name) - vertex, direction) < 0:
            raise RefusalError(f"{called} points away from that line. Name another in `meets`.")
        draft.connect(corner, first)
        draft.connect(corner, last)
        draft.claim(EqualAngle(angles=((first, corner, self.name), (self.name, corner, last))))

    def _bounded(self) -> Self:
        return self.model_copy(update={"meets": self.meets or (self.angle[0], self.angle[2])})

    def describe(self) -> str:
        return f"Draw the bisector of ∠{spell(self.angle)}{self._bounded().ending}"


class PerpendicularBisector(BaseAction, frozen=True):
    """Draw the perpendicular bisector of a segment."""

    type: Literal["perpendicular_bisector"]
    segment: Pair
    name: Name = Field(description="The midpoint.")
    end: Name | None = Field(default=None, description="A second point on it; else `name` primed.")
    meets: Pair | None = Field(default=None, description="`end` is where it meets this line.")

    def apply(self, draft: Draft) -> None:
        Midpoint(id=self.id, type="midpoint", segment=self.segment, name=self.name).apply(draft)
        end = self.end or f"{self.name[:23]}'"
        upright = Perpendicular(
            id=self.id,
            type="perpendicular",
            point=self.name,
            line=self.segment,
            name=end,
            meets=self.meets,
        )
        upright.apply(draft)

    def describe(self) -> str:
        end = self.end or f"{self.name}'"
        ending = f", meeting {spell(self.meets)} at {end}" if self.meets else ""
        return f"Draw the perpendicular bisector {self.name}{end} of {spell(self.segment)}{ending}."


class Reflect(BaseAction, frozen=True):
    """Reflect a point in a line or in another point."""

    type: Literal["reflect"]
    point: Name
    name: Name
    line: Pair | None = None
    center: Name | None = None

    @model_validator(mode="after")
    def _has_one_mirror(self) -> Self:
        if (self.line is None) == (self.center is None):
            raise ValueError("give either `line` or `center`")
        return self

    def apply(self, draft: Draft) -> None:
        start, pair = draft.at(self.point), (self.point, self.name)
        if self.line:
            middle = plane.project(start, draft.line(self.line))
        else:
            middle = draft.at(self.center or "")
        if draft.same(start, middle):
            raise RefusalError(f"{self.point} is on the mirror, so it is its own image.")
        draft.place(self.name, 2 * middle - start)
        draft.connect(*pair)
        if self.line:
            draft.connect(*self.line)
            draft.claim(
                relations.Perpendicular(lines=(pair, self.line)),
                *(EqualLength(segments=((on, self.point), (on, self.name))) for on in self.line),
            )
        else:
            draft.claim(relations.Midpoint(point=self.center or "", segment=pair))

    def describe(self) -> str:
        mirror = spell(self.line) if self.line else self.center
        return f"Let {self.name} be the reflection of {self.point} in {mirror}."

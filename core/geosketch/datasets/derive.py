"""Places a point that has no position, where the stated relations leave it only one."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from statistics import median

from core.geosketch import plane
from core.geosketch.parts import Pair
from core.geosketch.relations import (
    Midpoint,
    OnCircle,
    Parallel,
    Perpendicular,
    Relation,
    collinear_rows,
)

Positions = Mapping[str, complex]
_LEAST_SINE = 0.17
"""Lines closer than 10° to parallel do not fix a point."""


def derive_points(
    missing: Sequence[str], known: Positions, relations: Sequence[Relation]
) -> dict[str, complex]:
    """Positions for those of `missing` that the relations fix, each helping with the next."""
    rows = collinear_rows(relations)
    found: dict[str, complex] = {}
    for _ in missing:
        before = len(found)
        for name in missing:
            if name not in found:
                position = _place(name, {**known, **found}, relations, rows)
                if position is not None:
                    found[name] = position
        if len(found) == before:
            break
    return found


def _place(
    name: str, known: Positions, relations: Sequence[Relation], rows: list[set[str]]
) -> complex | None:
    for relation in relations:
        if isinstance(relation, Midpoint) and set(relation.names()) - known.keys() == {name}:
            a, b = relation.segment
            if relation.point == name:
                return (known[a] + known[b]) / 2
            return 2 * known[relation.point] - known[b if a == name else a]
    loci = list(_loci(name, known, relations, rows))
    crossing = max(combinations(loci, 2), key=lambda two: plane.sine(*two), default=None)
    if crossing and plane.sine(*crossing) > _LEAST_SINE:
        return plane.meet(*crossing)
    on = [relation for relation in relations if isinstance(relation, OnCircle)]
    for circle in (r.circle for r in on if r.point == name and r.circle in known):
        rim = [known[r.point] for r in on if r.circle == circle and r.point in known]
        for line in loci if rim else ():
            radius = median(abs(point - known[circle]) for point in rim)
            meets = plane.line_meets_circle(line, known[circle], radius, radius / 50)
            free = [p for p in meets if all(abs(p - q) > radius / 5 for q in rim)]
            if len(free) == 1:
                return free[0]
    return _center([known[r.point] for r in on if r.circle == name and r.point in known])


def _center(rim: list[complex]) -> complex | None:
    def spread(three: tuple[complex, complex, complex]) -> float:
        return abs(plane.cross(three[1] - three[0], three[2] - three[0]))

    best = max(combinations(rim, 3), key=spread, default=None)
    if best and plane.sine(best[:2], best[1:]) > _LEAST_SINE:
        return plane.circumcenter(*best)
    return None


def _loci(
    name: str, known: Positions, relations: Sequence[Relation], rows: list[set[str]]
) -> Iterator[plane.Line]:
    """The lines that the point must lie on."""

    def row_of(pair: Pair) -> set[str]:
        return next((row for row in rows if row.issuperset(pair)), set(pair))

    def placed(row: set[str]) -> list[complex]:
        return [known[point] for point in sorted(row) if point in known]

    def line_of(row: set[str]) -> plane.Line | None:
        ends = max(combinations(placed(row), 2), key=lambda e: abs(e[1] - e[0]), default=None)
        return ends if ends and ends[0] != ends[1] else None

    yield from (line for row in rows if name in row and (line := line_of(row)))
    for relation in relations:
        if isinstance(relation, Parallel | Perpendicular):
            turn = 1 if isinstance(relation, Parallel) else 1j
            for own, other in (relation.lines, relation.lines[::-1]):
                anchors, guide = placed(row_of(own)), line_of(row_of(other))
                if name in row_of(own) and len(anchors) == 1 and guide:
                    yield anchors[0], anchors[0] + (guide[1] - guide[0]) * turn

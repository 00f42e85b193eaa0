"""What a drawing shows before anything is measured: its rows of points, corners and polygons."""

import cmath
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import combinations, pairwise

import shapely

from core.errors import RegradeError
from core.geosketch import plane
from core.geosketch.graph import Graph
from core.geosketch.parts import Pair, Triple

Names = tuple[str, ...]

_STRAIGHT = math.radians(7)
"""A bend that is smaller than this is no corner."""
_BESIDE = 0.025
"""A point this near to a stroke, as a share of the figure, is drawn on it."""
_OFF_RIM = 0.08
_MOST_POLYGONS = 2000


class UnreadableError(RegradeError):
    """Why a given cannot be used, in words for the person who typed it."""


def sides(corners: Sequence[str]) -> list[Pair]:
    return list(pairwise([*corners, corners[0]]))


def turned(corners: Sequence[str]) -> list[Names]:
    """The polygon, begun at each corner in turn."""
    return [(*corners[start:], *corners[:start]) for start in range(len(corners))]


class Layout:
    def __init__(
        self,
        at: Mapping[str, complex],
        segments: Iterable[Pair],
        circles: Mapping[str, tuple[str, float]],
    ) -> None:
        """`circles` gives each id's centre and radius."""
        self.at, self.circles = at, circles
        self.segments = [pair for pair in segments if self.has(pair) and self.length(pair)]
        self.size = max([plane.width(tuple(at.values())), *(2 * r for _, r in circles.values())])

    @classmethod
    def of(cls, graph: Graph) -> "Layout":
        return cls(
            {name: graph.at(name) for name in graph.points},
            [stroke.points for stroke in (*graph.segments, *graph.lines, *graph.rays)],
            {circle.id: (circle.center, graph.disc(circle.id)[1]) for circle in graph.circles},
        )

    def has(self, names: Iterable[str]) -> bool:
        return all(name in self.at for name in names)

    def require(self, names: Iterable[str]) -> None:
        if missing := [name for name in names if name not in self.at]:
            raise UnreadableError(f"The figure has no point {missing[0]}.")

    def line(self, pair: Pair) -> plane.Line:
        return self.at[pair[0]], self.at[pair[1]]

    def length(self, pair: Pair) -> float:
        return abs(self.at[pair[0]] - self.at[pair[1]])

    def angle(self, names: Sequence[str]) -> float:
        return plane.angle(*(self.at[name] for name in names))

    def is_between(self, a: str, point: str, b: str) -> bool:
        gap = plane.distance(self.at[point], self.line((a, b)))
        return self.angle((a, point, b)) > math.pi - _STRAIGHT and gap < _BESIDE * self.size

    @cached_property
    def rows(self) -> list[Names]:
        """The points along each straight stroke, in order; strokes that run on are one."""
        rows: list[set[str]] = []
        for a, b in sorted(self.segments, key=self.length, reverse=True):
            row = {a, b, *(name for name in self.at if self.is_between(a, name, b))}
            while joined := next((r for r in rows if r & row and self._is_row(r | row)), None):
                rows.remove(joined)
                row |= joined
            rows.append(row)
        return sorted(map(self._along, rows))

    def _along(self, names: Iterable[str]) -> Names:
        line = self.line(max(combinations(sorted(names), 2), key=self.length))
        return tuple(sorted(sorted(names), key=lambda name: plane.along(self.at[name], line)))

    def _is_row(self, names: set[str]) -> bool:
        first, *inner, last = self._along(names)
        return all(self.is_between(first, name, last) for name in inner)

    def row_of(self, pair: Pair) -> Names:
        return next((row for row in self.rows if set(pair) <= set(row)), pair)

    def arms(self, vertex: str) -> list[str]:
        """The next point in each direction that a stroke leaves `vertex` in."""
        return [
            pair[pair[0] == vertex] for row in self.rows for pair in pairwise(row) if vertex in pair
        ]

    def corner(self, vertex: str) -> Triple:
        """The angle that one letter names: between the outermost strokes, or else a polygon's."""
        self.require([vertex])
        ends = [end for row in self.rows if vertex in row for end in (row[0], row[-1])]
        corners = [(a, vertex, b) for a, b in combinations(ends, 2) if vertex not in (a, b)]
        bent = [corner for corner in corners if self.angle(corner) < math.pi - _STRAIGHT]
        if bent != corners:
            inner = [p for polygon in self.outlines for p in turned(polygon) if p[1] == vertex]
            bent = [(a, vertex, b) for a, _, b, *_ in inner]
        if not bent:
            raise UnreadableError(f"Which angle is ∠{vertex}? Name it by three points.")
        return max(bent, key=self.angle)

    def circle(self, name: str) -> str:
        """The id of the circle that is called so, or else has that centre."""
        about = (id for id, (center, _) in self.circles.items() if center == name)
        return name if name in self.circles else next(about, name)

    def center(self, circle: str) -> str:
        """A circle that is not drawn is known by its id alone: `O_2` is the second about O."""
        return self.circles[circle][0] if circle in self.circles else circle.partition("_")[0]

    def rim(self, circle: str) -> list[str]:
        """The points that are drawn on a circle."""
        return [name for name in self.at if self.off_rim(name, circle) < _OFF_RIM]

    def off_rim(self, name: str, circle: str) -> float:
        center, radius = self.circles[circle]
        return abs(self.length((name, center)) / radius - 1)

    def circle_through(self, names: Sequence[str]) -> str:
        if not self.circles:
            raise UnreadableError("The figure has no circle.")
        placed = [name for name in names if name in self.at]
        if not placed and len(self.circles) > 1:
            raise UnreadableError(f"Say which circle: {', '.join(self.circles)}.")
        return min(self.circles, key=lambda c: sum(self.off_rim(name, c) for name in placed))

    def shape(self, corners: Sequence[str]) -> shapely.Polygon:
        return shapely.Polygon([(self.at[name].real, self.at[name].imag) for name in corners])

    def around(self, corners: Sequence[str]) -> Names:
        """A polygon's corners in order, since sources do not always list them so."""
        if not self.has(corners) or self.shape(corners).is_valid:
            return tuple(corners)
        middle = sum(self.at[name] for name in corners) / len(corners)
        ordered = sorted(corners, key=lambda name: cmath.phase(self.at[name] - middle))
        return next(found for found in turned(ordered) if found[0] == corners[0])

    def nearest_side(self, name: str, corners: Sequence[str]) -> Pair:
        return min(sides(corners), key=lambda s: plane.distance(self.at[name], self.line(s), 0, 1))

    def polygons(self, count: int) -> list[Names]:
        """The drawn polygons of three or four corners, largest first."""
        found = (polygon for polygon in self._closed_paths(count) if self.shape(polygon).is_valid)
        return sorted(found, key=lambda polygon: -self.shape(polygon).area)

    def _closed_paths(self, count: int) -> Iterator[Names]:
        paths: list[Names] = [(name,) for name in sorted(self.at)]
        for _ in range(count - 1):
            paths = [
                (*path, name)
                for path in paths[:_MOST_POLYGONS]
                for row in self.rows
                if path[-1] in row and not (path[1:] and path[-2] in row)
                for name in row
                if name > path[0] and name not in path
            ]
        for path in paths:
            closing = next((row for row in self.rows if path[0] in row and path[-1] in row), None)
            if closing and path[1] < path[-1] and not {path[1], path[-2]} & set(closing):
                yield path

    @cached_property
    def outlines(self) -> list[Names]:
        """The corners of each separate closed figure, from left to right."""
        named = {(at.real, at.imag): name for name, at in self.at.items()}
        strokes = [[(self.at[n].real, self.at[n].imag) for n in row] for row in self.rows]
        faces = shapely.polygonize([shapely.union_all(list(map(shapely.LineString, strokes)))])
        outlines = []
        for part in sorted(shapely.get_parts(shapely.union_all(faces)), key=lambda p: p.bounds):
            ring = [named.get(spot, "") for spot in part.exterior.coords[:-1]]
            if len(ring) > 2 and all(ring):
                bent = [p[1] for p in turned(ring) if not self.is_between(*p[:3])]
                outlines += [min(turned(bent) + turned(bent[::-1]))] if len(bent) > 2 else []
        return outlines
